import { type ColumnDataType, type CreateTableBuilder, sql } from 'kysely';
import { BadInput } from '../core/errors.ts';
import { renameEnvironments } from './migrations/environments.ts';
import { nameJobs } from './migrations/jobs.ts';
import { migrateScores } from './migrations/scores.ts';
import { prepareTotals } from './migrations/totals.ts';
import { typeTasks } from './migrations/typed-tasks.ts';
import type { Database } from './tables.ts';

/** A column's type, with `?` if it may be null, or with a default value. */
type Column =
  ColumnDataType | `${'text' | 'integer' | 'bigint' | 'double precision'}?` | [ColumnDataType, number | string];

async function createTable(db: Database, name: string, key: string[], columns: Record<string, Column>): Promise<void> {
  let table: CreateTableBuilder<string, string> = db.schema.createTable(name);
  for (const [column, spec] of Object.entries(columns)) {
    const [type, initial] = Array.isArray(spec) ? spec : [spec];
    table = table.addColumn(column, type.replace('?', '') as ColumnDataType, (built) => {
      if (type.endsWith('?')) return built;
      return initial === undefined ? built.notNull() : built.notNull().defaultTo(initial);
    });
  }
  await table.addPrimaryKeyConstraint(`${name}Key`, key).execute();
}

const EPISODE = { runId: 'text', benchmark: 'text', task: 'integer', repeat: 'integer' } as const;
const EPISODE_KEY = Object.keys(EPISODE);

async function format1(db: Database): Promise<void> {
  await createTable(db, 'datasets', ['hash'], { hash: 'text', name: 'text', fileSha256: 'text', taskCount: 'integer' });
  await createTable(db, 'tasks', ['dataset', 'rank'], {
    dataset: 'text',
    rank: 'integer',
    position: 'integer',
    id: 'text',
    question: 'text',
    answer: 'text',
    metadata: 'text',
  });
  await createTable(db, 'runs', ['id'], {
    id: 'text',
    status: 'text',
    reason: 'text?',
    pauseCause: 'text?',
    settings: 'text',
    limits: 'text',
    provenance: 'text',
    preflight: 'text?',
    judgePreflight: 'text?',
    schedule: 'text?',
    parent: 'text?',
    recipe: 'text?',
    search: 'text?',
    gate: 'text?',
    createdAt: 'bigint',
    askedAt: 'bigint',
    endedAt: 'bigint?',
    abandoned: ['integer', 0],
    revision: ['integer', 0],
    saved: ['bigint', 0],
    turns: ['bigint', 0],
    requests: ['bigint', 0],
    promptTokens: ['bigint', 0],
    completionTokens: ['bigint', 0],
    costUsd: ['double precision', 0],
  });
  await db.schema.createIndex('runsByParent').on('runs').column('parent').execute();
  await createTable(db, 'folders', ['hash'], { hash: 'text', files: 'text' });
  await createTable(db, 'milestones', ['runId', 'kind', 'iteration', 'step'], {
    runId: 'text',
    kind: 'text',
    iteration: 'integer',
    step: 'integer',
    value: 'text',
  });
  await createTable(db, 'shards', ['runId', 'id'], {
    runId: 'text',
    id: 'text',
    ordinal: 'integer',
    benchmark: 'text',
    firstTask: 'integer',
    taskCount: 'integer',
    state: ['text', 'pending'],
    error: 'text?',
    lease: ['bigint', 0],
  });
  await createTable(db, 'turns', [...EPISODE_KEY, 'turn'], {
    ...EPISODE,
    turn: 'integer',
    promptTokens: 'integer',
    completionTokens: 'integer',
    costUsd: 'double precision?',
    latencyMs: 'integer',
    savedAt: 'bigint',
    results: 'text?',
    said: 'text',
  });
  await createTable(db, 'replies', EPISODE_KEY, {
    ...EPISODE,
    toolCalls: ['integer', 0],
    toolErrors: ['integer', 0],
    outOfCalls: ['integer', 0],
    verification: 'text?',
    outcome: 'text',
    finishReason: 'text?',
    promptTokens: 'integer',
    completionTokens: 'integer',
    costUsd: 'double precision?',
    latencyMs: 'integer',
    servedModel: 'text?',
    provider: 'text?',
    fingerprint: 'text?',
    savedAt: 'bigint',
    detail: 'text?',
    reasoningField: 'text?',
    content: 'text',
    reasoning: 'text?',
  });
  await createTable(db, 'drafts', [...EPISODE_KEY, 'request'], { ...EPISODE, request: 'text', received: 'text' });
  await createTable(db, 'failures', EPISODE_KEY, { ...EPISODE, message: 'text' });
  await createTable(db, 'scores', ['runId', 'benchmark', 'revision', 'scorer', 'task', 'repeat'], {
    ...EPISODE,
    revision: 'integer',
    scorer: 'text',
    grader: 'text',
    outcome: 'text',
    correct: 'integer',
    decided: 'integer',
    extracted: 'text?',
    reason: 'text',
  });
  await createTable(db, 'judgements', EPISODE_KEY, { ...EPISODE, correct: 'integer?', explanation: 'text' });
  await createTable(db, 'reservations', ['runId', 'id'], {
    runId: 'text',
    id: 'text',
    holder: 'text',
    usd: 'double precision',
    lost: ['integer', 0],
  });
  await createTable(db, 'notes', ['runId', 'kind', 'key'], { runId: 'text', kind: 'text', key: 'text', text: 'text' });
  await createTable(db, 'workers', ['id'], {
    id: 'text',
    servesSince: 'bigint',
    callsModels: 'integer',
    seenAt: 'bigint',
  });
  await createTable(db, 'shares', ['endpoint', 'worker', 'lane'], {
    endpoint: 'text',
    worker: 'text',
    lane: 'text',
    hungry: 'integer',
    inFlight: 'integer',
    holdUntil: 'bigint',
    seenAt: 'bigint',
  });
  await createTable(db, 'schedules', ['name'], {
    name: 'text',
    definition: 'text',
    baseline: 'text?',
    paused: ['integer', 0],
    triggeredAt: ['bigint', 0],
    createdAt: 'bigint',
  });
}

async function format2(db: Database, isPostgres: boolean): Promise<void> {
  await db.schema
    .alterTable('runs')
    .addColumn('format', 'integer', (column) => column.notNull().defaultTo(1))
    .execute();
  await db.schema
    .alterTable('replies')
    .addColumn('repliesIgnored', 'integer', (column) => column.notNull().defaultTo(0))
    .execute();
  await db.schema.alterTable('replies').addColumn('functionCalls', 'text').execute();
  await db.schema.alterTable('runs').addColumn('userPreflight', 'text').execute();
  await createTable(db, 'workspaces', EPISODE_KEY, { ...EPISODE, hash: 'text', unverified: 'text?' });
  await createTable(db, 'sourceRows', ['dataset', 'file', 'position'], {
    dataset: 'text',
    file: 'text',
    position: 'integer',
    json: 'text',
  });
  await createTable(db, 'sandboxHosts', ['worker'], {
    worker: 'text',
    host: 'text',
    port: 'integer',
    secret: 'text',
    onlyOn: 'text?',
    seenAt: 'bigint',
  });
  await createTable(db, 'images', ['hash'], { hash: 'text', data: 'text' });
  await createTable(db, 'snapshots', ['runId', 'hash'], { runId: 'text', hash: 'text', snapshot: 'text' });
  await createTable(db, 'providerBatches', ['runId', 'id'], {
    runId: 'text',
    id: 'text',
    shard: 'text',
    requests: 'integer',
    reservedUsd: 'double precision',
    createdAt: 'bigint',
    fileId: 'text?',
    sentAt: 'bigint?',
    providerId: 'text?',
    status: 'text?',
    finished: ['integer', 0],
    cancelAskedAt: 'bigint?',
    seenOpenAt: 'bigint?',
    seenEndedAt: 'bigint?',
  });
  await createTable(db, 'providerBatchRows', [...EPISODE_KEY, 'attempt'], {
    ...EPISODE,
    attempt: 'integer',
    batch: 'text',
    maxTokens: 'integer',
    usd: 'double precision',
    result: 'text?',
  });
  await createTable(db, 'taskOutlines', ['dataset', 'batch'], {
    dataset: 'text',
    batch: 'text',
    mostTurns: 'integer',
    hasImages: 'integer',
    expectsCalls: 'integer',
    labels: 'text',
    ranks: 'text',
    ids: 'text',
  });
  await prepareTotals(db);
  await nameJobs(db);
  await migrateScores(db, isPostgres);
  await typeTasks(db);
  await renameEnvironments(db);
}

/** Entry N takes a store from format N to N + 1. A released entry is never edited. */
const MIGRATIONS = [format1, format2];

export const FORMAT = MIGRATIONS.length;

async function formatOf(db: Database): Promise<number> {
  return (await db.selectFrom('format').select('version').executeTakeFirst())?.version ?? 0;
}

/** Whether an earlier version wrote the store. A new store has no table to ask. */
export async function isOutdated(db: Database): Promise<boolean> {
  const format = await formatOf(db).catch(() => 0);
  return format > 0 && format < FORMAT;
}

/** A store that is up to date, or too new, is only read. */
export async function migrate(db: Database, isPostgres: boolean): Promise<void> {
  // A new store has no table to ask. Any other error comes back in the transaction below.
  if (isCurrent(await formatOf(db).catch(() => 0))) return;
  await db.transaction().execute(async (transaction) => {
    if (isPostgres) await sql`select pg_advisory_xact_lock(hashtext('agent0 migration'))`.execute(transaction);
    await transaction.schema.createTable('format').ifNotExists().addColumn('version', 'integer').execute();
    const found = await formatOf(transaction); // another process may have migrated meanwhile
    if (isCurrent(found)) return;
    for (const step of MIGRATIONS.slice(found)) await step(transaction, isPostgres);
    await transaction.deleteFrom('format').execute();
    await transaction.insertInto('format').values({ version: FORMAT }).execute();
  });
}

function isCurrent(format: number): boolean {
  if (format > FORMAT) {
    throw new BadInput(`The store has format ${format}, but this agent0 reads up to ${FORMAT}. Upgrade agent0.`);
  }
  return format === FORMAT;
}
