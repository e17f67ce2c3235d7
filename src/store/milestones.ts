import type { MilestoneValues as CoevolutionMilestones } from '../coevolution/result-types.ts';
import type { SearchMilestones } from '../harness-search/result-types.ts';
import { Repository } from './repository.ts';

type MilestoneValues = CoevolutionMilestones & SearchMilestones;
type Kind = keyof MilestoneValues;

export interface MilestoneKey {
  runId: string;
  iteration: number;
  step?: number;
}

export type Milestone<Of extends Kind> = { iteration: number; step: number; value: MilestoneValues[Of] };

/** What a co-evolution or a harness search has finished. Each is written once: the first write wins. */
export class Milestones extends Repository {
  async save<Of extends Kind>(
    kind: Of,
    { runId, iteration, step = 0 }: MilestoneKey,
    value: MilestoneValues[Of],
  ): Promise<void> {
    await this.db
      .insertInto('milestones')
      .values({ runId, kind, iteration, step, value: JSON.stringify(value) })
      .onConflict((conflict) => conflict.doNothing())
      .execute();
  }

  async find<Of extends Kind>(
    kind: Of,
    { runId, iteration, step = 0 }: MilestoneKey,
  ): Promise<MilestoneValues[Of] | undefined> {
    const row = await this.db
      .selectFrom('milestones')
      .select('value')
      .where((where) => where.and({ runId, kind, iteration, step }))
      .executeTakeFirst();
    return row && (JSON.parse(row.value) as MilestoneValues[Of]);
  }

  /** Oldest first. */
  async all<Of extends Kind>(kind: Of, runId: string): Promise<Milestone<Of>[]> {
    const rows = await this.db
      .selectFrom('milestones')
      .select(['iteration', 'step', 'value'])
      .where((where) => where.and({ runId, kind }))
      .orderBy('iteration')
      .orderBy('step')
      .execute();
    return rows.map((row) => ({ ...row, value: JSON.parse(row.value) as MilestoneValues[Of] }));
  }
}
