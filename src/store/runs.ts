import { type RawBuilder, type Selectable, sql } from 'kysely';
import type { Gate } from '../core/types/results.ts';
import type { Limits, ModelRole, PreflightRecord, Provenance, RunState, Shard } from '../core/types/run.ts';
import type { RunSettings } from '../core/types/settings.ts';
import { FORMAT } from './migrations.ts';
import { deleteRows, inChunks, Repository, selectRows, updateRows, insertNew } from './repository.ts';
import type { Tables } from './tables.ts';

type Row = Selectable<Tables['runs']>;

/** The columns that hold JSON, as they are once parsed. */
interface Parsed<JobData = unknown> {
  jobData: JobData;
  settings: RunSettings;
  limits: Limits;
  provenance: Provenance;
  preflight: PreflightRecord | null;
  judgePreflight: PreflightRecord | null;
  userPreflight: PreflightRecord | null;
  gate: Gate | null;
}

export const PREFLIGHT_COLUMNS = { model: 'preflight', judge: 'judgePreflight', user: 'userPreflight' } as const;

const JSON_COLUMNS = [
  'jobData',
  'settings',
  'limits',
  'provenance',
  ...Object.values(PREFLIGHT_COLUMNS),
  'gate',
] as const;

export type Run<JobData = unknown> = Omit<Row, keyof Parsed> & Parsed<JobData>;

export type NewRun = Pick<Run, 'id' | 'settings' | 'limits' | 'provenance' | 'schedule'> &
  Partial<Pick<Run, 'job' | 'jobData' | 'parent' | 'stage'>>;

const TABLES_OF_A_RUN = [
  'shards',
  'replies',
  'turns',
  'drafts',
  'workspaces',
  'snapshots',
  'failures',
  'scores',
  'judgements',
  'reservations',
  'providerBatches',
  'providerBatchRows',
  'notes',
  'milestones',
] as const;

function fromRow(row: Row): Run {
  const parsed = JSON_COLUMNS.map((column) => [column, JSON.parse(row[column] ?? 'null')]);
  return { ...row, ...(Object.fromEntries(parsed) as Parsed) };
}

function asJson<Column extends keyof Parsed>(values: Pick<Parsed, Column>): Record<Column, string> {
  const columns = Object.entries(values).map(([column, value]) => [column, JSON.stringify(value)]);
  return Object.fromEntries(columns) as Record<Column, string>;
}

function withRunningChildren(id: string): RawBuilder<boolean> {
  return sql<boolean>`(id = ${id} or (parent = ${id} and status = 'running'))`;
}

export class Runs extends Repository {
  async find(id: string): Promise<Run | undefined> {
    const row = await selectRows(this.db, 'runs', { id }).selectAll().executeTakeFirst();
    return row && fromRow(row);
  }

  /** A job names the type of its own data, which the store does not check. */
  async get<JobData = unknown>(id: string): Promise<Run<JobData>> {
    const run = await this.find(id);
    if (!run)
      throw new Error(`Run "${id}" is not in this worker's store. Do all workers on the task queue share one store?`);
    return run as Run<JobData>;
  }

  /** Newest first, without child runs. */
  async list(statuses?: Run['status'][]): Promise<Run[]> {
    const rows = await this.db
      .selectFrom('runs')
      .selectAll()
      .where('parent', 'is', null)
      .$if(statuses !== undefined, (query) => query.where('status', 'in', statuses!))
      .orderBy('createdAt', 'desc')
      .execute();
    return rows.map(fromRow);
  }

  /** Oldest first. */
  async ofSchedule(name: string): Promise<Run[]> {
    const query = selectRows(this.db, 'runs', { schedule: name }).selectAll();
    return (await query.orderBy('createdAt').execute()).map(fromRow);
  }

  /** Oldest first. */
  async childrenOf(parent: string): Promise<Run[]> {
    const query = selectRows(this.db, 'runs', { parent }).selectAll();
    return (await query.orderBy('createdAt').execute()).map(fromRow);
  }

  /** Returns false, and changes nothing, if the id is taken. */
  create(run: NewRun, shards: Shard[]): Promise<boolean> {
    const { id, schedule, parent, stage, job, jobData = null, settings, limits, provenance } = run;
    const row = { id, schedule, parent, stage, job, ...asJson({ jobData, settings, limits, provenance }) };
    return this.db.transaction().execute(async (transaction) => {
      const start = { status: 'running', createdAt: Date.now(), askedAt: 0, format: FORMAT } as const;
      if ((await insertNew(transaction, 'runs', [{ ...row, ...start }])) === 0) return false;
      for (const chunk of inChunks(shards.map((shard, ordinal) => ({ ...shard, ordinal, runId: run.id })))) {
        await transaction.insertInto('shards').values(chunk).execute();
      }
      return true;
    });
  }

  async remove(id: string): Promise<void> {
    for (const child of await this.childrenOf(id)) await this.remove(child.id);
    await this.db.transaction().execute(async (transaction) => {
      for (const table of TABLES_OF_A_RUN) await deleteRows(transaction, table, { runId: id });
      await deleteRows(transaction, 'runs', { id });
    });
  }

  async setLimits(id: string, limits: Limits): Promise<void> {
    await updateRows(this.db, 'runs', { id }, { limits: JSON.stringify(limits) });
  }

  async setJobData(id: string, jobData: unknown): Promise<void> {
    await updateRows(this.db, 'runs', { id }, { jobData: JSON.stringify(jobData) });
  }

  /** Only for a repaired test or another sampler: what an agent sees never changes. Deletes the warnings about the old test. */
  async setSettings(id: string, settings: RunSettings): Promise<void> {
    await updateRows(this.db, 'runs', { id }, { settings: JSON.stringify(settings) });
    await this.db
      .deleteFrom('notes')
      .where((where) => where.and({ runId: id, kind: 'warning' }))
      .where((where) => where.or([where('key', 'like', 'test/%'), where('key', 'like', 'details/%')]))
      .execute();
  }

  async setPreflight(id: string, role: ModelRole, preflight: PreflightRecord | null): Promise<void> {
    await updateRows(this.db, 'runs', { id }, { [PREFLIGHT_COLUMNS[role]]: JSON.stringify(preflight) });
  }

  async setGate(id: string, gate: Gate): Promise<void> {
    await updateRows(this.db, 'runs', { id }, { gate: JSON.stringify(gate) });
  }

  /** Scores by other scorers are stored with the settings that name them, so that neither is ever seen alone. */
  async setRevision(id: string, revision: number, settings?: RunSettings): Promise<void> {
    await updateRows(this.db, 'runs', { id }, { revision, ...(settings && { settings: JSON.stringify(settings) }) });
  }

  /** `askedAt` goes with `running`: it is when someone last asked for the run to go on. */
  async setState(id: string, { status, reason, cause }: RunState, askedAt = 0): Promise<void> {
    await this.db.transaction().execute(async (transaction) => {
      await transaction
        .updateTable('runs')
        .set({ status, reason: reason ?? null, pauseCause: cause ?? null, abandoned: 0 })
        .set('endedAt', (row) =>
          status === 'running' ? row.val(null) : row.fn.coalesce('endedAt', row.val(Date.now())),
        )
        .where('id', '=', id)
        .execute();
      await new Runs(transaction).setAskedAt(id, askedAt);
      for (const kind of ['wait', 'shown-wait'] as const) await deleteRows(transaction, 'notes', { runId: id, kind });
    });
  }

  async setAskedAt(id: string, askedAt: number): Promise<void> {
    await this.db
      .updateTable('runs')
      .set({ askedAt })
      .where(withRunningChildren(id))
      .where('askedAt', '<', askedAt)
      .execute();
  }

  /** Tells workers to drop the run's calls in flight instead of waiting for them. */
  async abandon(id: string): Promise<void> {
    await this.db.updateTable('runs').set({ abandoned: 1 }).where(withRunningChildren(id)).execute();
  }
}
