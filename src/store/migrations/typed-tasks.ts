import type { StoredTask } from '../datasets.ts';
import { updateRows } from '../repository.ts';
import type { Database } from '../tables.ts';
import { TaskOutlines } from '../task-outlines.ts';

const PAGE = 500;

const parsed = (json: string | undefined): unknown => json && JSON.parse(json);
const unlessEmpty = (fields: object): object | undefined => (JSON.stringify(fields) === '{}' ? undefined : fields);

function typed(metadata: string): string {
  const strings = JSON.parse(metadata) as Record<string, string | undefined>;
  const { subject, level, options, messages, tools, gold, row, workspace, checks, ...columns } = strings;
  return JSON.stringify({
    subject,
    level,
    options: parsed(options),
    messages: parsed(messages),
    tools: parsed(tools),
    answerIsReply: gold === 'reply' || undefined,
    columns: unlessEmpty(columns),
    folders: unlessEmpty({ row, workspace, checks }),
  });
}

/** Format 1 kept a task's optional fields as one map of strings, some of which were JSON. Hashes do not change. */
export async function typeTasks(db: Database): Promise<void> {
  for (const { dataset } of await db.selectFrom('tasks').select('dataset').distinct().execute()) {
    const tasks = db.selectFrom('tasks').select(['rank', 'id', 'metadata']).where('dataset', '=', dataset);
    for (let last: number | undefined = -1; last !== undefined;) {
      const page: { rank: number; id: string; metadata: string }[] = await tasks
        .where('rank', '>', last)
        .orderBy('rank')
        .limit(PAGE)
        .execute();
      const outlined: StoredTask[] = [];
      for (const { rank, id, metadata: before } of page) {
        const metadata = typed(before);
        if (metadata !== before) await updateRows(db, 'tasks', { dataset, rank }, { metadata });
        outlined.push({ ...(JSON.parse(metadata) as StoredTask), rank, id });
      }
      if (page.length > 0) await new TaskOutlines(db).add(dataset, outlined);
      last = page.at(-1)?.rank;
    }
  }
}
