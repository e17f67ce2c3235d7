import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { markdownTable } from 'markdown-table';
import { z } from 'zod';
import { BadInput } from '../errors.ts';
import { writeText } from './files.ts';
import { markdownText } from './markdown.ts';
import { shortScore } from './tables.ts';

const [START, END] = ['<!-- agent0 promote: index start -->', '<!-- agent0 promote: index end -->'];
const HEADING = '# Promoted results\n\n`agent0 promote ID` adds a completed run to this table.\n';

const scored = z.object({ score: z.number().nullable(), ci95: z.tuple([z.number(), z.number()]).nullable() });

/** As little as the index needs, so that summaries written by other versions stay readable. */
const entry = z.object({
  runId: z.string(),
  model: z.string(),
  createdAt: z.string(),
  note: z.string().nullish(),
  toy: z.boolean().optional(),
  ablation: z.string().nullish(),
  baseline: scored.nullish(),
  heldOut: z.object({ seed: scored, gainShown: z.boolean() }).nullish(),
  averages: z.array(scored.extend({ name: z.string() })),
  results: z.array(
    scored.extend({
      benchmark: z.string(),
      tasks: z.number(),
      totalTasks: z.number(),
      judgeOnly: z.boolean(),
      judge: scored.optional(),
    }),
  ),
});

type Entry = z.infer<typeof entry> & { folder: string };

function readEntry(reports: string, folder: string): Entry[] {
  const file = join(reports, folder, 'summary.json');
  if (!existsSync(file)) return [];
  try {
    return [{ ...entry.parse(JSON.parse(readFileSync(file, 'utf8'))), folder }];
  } catch {
    throw new BadInput(`${file} is not a promoted summary. Restore or move it, and promote again to update the index.`);
  }
}

function rowsOf({
  folder,
  runId,
  model,
  createdAt,
  note,
  toy,
  ablation,
  baseline,
  heldOut,
  results,
  averages,
}: Entry): string[][] {
  const searched =
    heldOut && `harness search from ${heldOut.seed.score?.toFixed(1)}%, ${heldOut.gainShown ? 'a' : 'no'} gain shown`;
  const notes = [
    searched,
    toy && 'toy task',
    baseline && `co-evolved from ${baseline.score?.toFixed(1)}%`,
    ablation,
    note,
  ]
    .filter(Boolean)
    .join('; ');
  const link = `[${markdownText(runId)}](${encodeURIComponent(folder)}/summary.md)`;
  const row = (name: string, score: string, scope: string): string[] => [
    createdAt.slice(0, 10),
    link,
    ...[model, name, score, scope, notes].map(markdownText),
  ];
  const anySubset = results.some(({ tasks, totalTasks }) => tasks < totalTasks);
  return [
    ...results.map(({ benchmark, tasks, totalTasks, judgeOnly, judge, ...own }) =>
      row(
        benchmark,
        judgeOnly && judge ? `${shortScore(judge)} by the judge` : shortScore(own),
        tasks < totalTasks ? `subset: ${tasks} of ${totalTasks}` : `all ${tasks}`,
      ),
    ),
    ...averages.map((average) => row(average.name, shortScore(average), anySubset ? 'average of subsets' : 'average')),
  ];
}

/** Lists the folder's promoted runs, newest first, in its README. Text outside the markers is kept. */
export async function updateIndex(reports: string): Promise<string> {
  const entries = readdirSync(reports).flatMap((folder) => readEntry(reports, folder));
  const rows = entries.toSorted((left, right) => right.createdAt.localeCompare(left.createdAt)).flatMap(rowsOf);
  const head = ['Date', 'Run', 'Model', 'Benchmark', 'Score (95% interval)', 'Tasks', 'Note'];
  const block = `${START}\n\n${markdownTable([head, ...rows])}\n\n${END}`;

  const file = join(reports, 'README.md');
  const text = existsSync(file) ? readFileSync(file, 'utf8') : HEADING;
  const [start, end] = [text.indexOf(START), text.indexOf(END)];
  const marked = start >= 0 && end > start;
  await writeText(file, [marked ? text.slice(0, start) + block + text.slice(end + END.length) : `${text}\n${block}\n`]);
  return file;
}
