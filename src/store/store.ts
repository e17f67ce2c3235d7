import { join } from 'node:path';
import { CamelCasePlugin, Kysely } from 'kysely';
import { BadInput, messageOf } from '../core/errors.ts';
import { createHome, type ProcessEnv } from '../core/process-env.ts';
import { Datasets } from './datasets.ts';
import { Drafts } from './drafts.ts';
import { Episodes } from './episodes.ts';
import { Folders } from './folders.ts';
import { Images } from './images.ts';
import { Judgements } from './judgements.ts';
import { Ledger } from './ledger.ts';
import { isOutdated, migrate } from './migrations.ts';
import { Notes } from './notes.ts';
import { requireNoOlderWorkers } from './older-workers.ts';
import { ProviderBatches } from './provider-batches.ts';
import { Results } from './results.ts';
import { RunCache } from './run-cache.ts';
import { Runs } from './runs.ts';
import { Schedules } from './schedules.ts';
import { Search } from './search.ts';
import { Shards } from './shards.ts';
import { SourceRows } from './source-rows.ts';
import { sqliteDialect } from './sqlite.ts';
import { StageResults } from './stage-results.ts';
import type { Tables } from './tables.ts';
import { TaskOutlines } from './task-outlines.ts';
import { Transcripts } from './transcripts.ts';
import { Turns } from './turns.ts';
import { Workers } from './workers.ts';
import { Workspaces } from './workspaces.ts';

const REPOSITORIES = {
  datasets: Datasets,
  sourceRows: SourceRows,
  folders: Folders,
  images: Images,
  runs: Runs,
  shards: Shards,
  episodes: Episodes,
  turns: Turns,
  drafts: Drafts,
  taskOutlines: TaskOutlines,
  search: Search,
  transcripts: Transcripts,
  ledger: Ledger,
  providerBatches: ProviderBatches,
  judgements: Judgements,
  notes: Notes,
  stageResults: StageResults<Record<string, unknown>>,
  workers: Workers,
  workspaces: Workspaces,
  schedules: Schedules,
};

type Repositories = { [Name in keyof typeof REPOSITORIES]: InstanceType<(typeof REPOSITORIES)[Name]> };

export type Store = Repositories & { results: Results; cache: RunCache; close(): Promise<void> };

/** The worker of the home's supervisor, which the caller can replace if the store must be migrated. */
export interface OwnWorker {
  /** Whether it is among the workers that check in with the store. */
  checksIn: boolean;
  replace: () => Promise<void>;
}

export async function openStore(env: ProcessEnv, findOwnWorker?: () => OwnWorker | undefined): Promise<Store> {
  const home = createHome(env);
  const url = env.AGENT0_DATABASE_URL;
  if (url && !/^postgres(ql)?:\/\//.test(url)) throw new BadInput('AGENT0_DATABASE_URL must start with postgres://.');
  const dialect = url ? (await import('./postgres.ts')).postgresDialect(url) : sqliteDialect(join(home, 'store.db'));
  const db = new Kysely<Tables>({ dialect, plugins: [new CamelCasePlugin()] });
  try {
    const own = (await isOutdated(db)) ? findOwnWorker?.() : undefined;
    await requireNoOlderWorkers(db, own?.checksIn ? 1 : 0); // first, so that a refusal leaves everything running
    await own?.replace();
    if (own) await requireNoOlderWorkers(db);
    await migrate(db, Boolean(url));
  } catch (error) {
    await db.destroy();
    if (!url || error instanceof BadInput) throw error;
    throw new BadInput(`Cannot use the database in AGENT0_DATABASE_URL: ${messageOf(error) || 'no connection'}.`);
  }
  const repositories = Object.entries(REPOSITORIES).map(([name, Repository]) => [name, new Repository(db)]);
  const cache = new RunCache();
  return {
    ...(Object.fromEntries(repositories) as Repositories),
    results: new Results(db, cache),
    cache,
    close: () => db.destroy(),
  };
}
