// A benchmark's samples in a few bytes each. The database groups those that are alike, so that few rows reach us.
import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { type RawBuilder, sql } from 'kysely';
import type { Database } from './tables.ts';

/** SQLite blocks the process while it works, which for this many takes about 10 ms. */
const SAMPLES_PER_QUERY = 10_000;
const BYTES_OF_A_GROUP = 120;

/** A sample's place is `task * repeats + repeat`. */
export interface SampleGroups<Group> {
  repeats: number;
  /** The first is undefined, and stands for a sample that has no row. Others may be equal. */
  groups: (Group | undefined)[];
  /** By place: the index of its group, and its amount. They end with the last task that has a row. */
  groupAt: Uint32Array;
  amountAt: Uint32Array;
}

export interface Grouping<Group> {
  /** A table with the columns `task` and `repeat`. */
  rows: RawBuilder<unknown>;
  repeats: number;
  by: Record<keyof Group, RawBuilder<unknown>>;
  /** A whole number that is kept for each sample. */
  amount?: RawBuilder<unknown>;
}

const listOf = (value: RawBuilder<unknown>): RawBuilder<string> => sql`string_agg(cast(${value} as text), ',')`;

const numbersIn = (list: string): number[] => JSON.parse(`[${list}]`) as number[];

export async function readGroups<Group>(
  db: Database,
  { rows, repeats, by, amount }: Grouping<Group>,
): Promise<SampleGroups<Group>> {
  const last = await sql<{ task: number }>`select task from ${rows} r order by task desc limit 1`.execute(db);
  const tasks = (last.rows[0]?.task ?? -1) + 1;
  const [groupAt, amountAt] = [new Uint32Array(tasks * repeats), new Uint32Array(amount ? tasks * repeats : 0)];
  const groups: SampleGroups<Group>['groups'] = [undefined];
  const columns = Object.entries<RawBuilder<unknown>>(by).map(([name, value]) => sql`${value} as ${sql.ref(name)}`);
  const step = Math.ceil(SAMPLES_PER_QUERY / repeats);

  for (let first = 0; first < tasks; first += step) {
    if (first > 0) await yieldToOthers();
    const found = await sql<{ places: string; amounts: string }>`
      select ${sql.join(columns)}, ${listOf(sql`task * ${sql.lit(repeats)} + repeat`)} as places,
        ${amount ? listOf(amount) : sql`''`} as amounts
      from ${rows} r where task >= ${first} and task < ${Math.min(first + step, tasks)}
      group by ${sql.join(columns.map((_, index) => sql.lit(index + 1)))}
    `.execute(db);
    for (const { places, amounts, ...group } of found.rows) {
      const index = groups.push(group as Group) - 1;
      const own = numbersIn(places);
      for (const place of own) groupAt[place] = index;
      numbersIn(amounts).forEach((each, at) => (amountAt[own[at]!] = each));
    }
  }
  return { repeats, groups, groupAt, amountAt };
}

export function groupOf<Group>({ groups, groupAt }: SampleGroups<Group>, place: number): Group | undefined {
  return groups[groupAt[place] ?? 0];
}

export function bytesOfGroups({ groups, groupAt, amountAt }: SampleGroups<unknown>): number {
  return groups.length * BYTES_OF_A_GROUP + groupAt.byteLength + amountAt.byteLength;
}
