import { createHash, hash as hashOf } from 'node:crypto';
import { statSync } from 'node:fs';
import { parse, resolve } from 'node:path';
import type { Environment } from '../config/environment.ts';
import { BadInput, excerpt } from '../errors.ts';
import { toolchain } from '../runtime/toolchain.ts';
import type { Dataset, StoredTask } from '../store/datasets.ts';
import { ROWS_PER_INSERT } from '../store/repository.ts';
import type { Store } from '../store/store.ts';
import { download, inDataDirectory, sha256OfFile } from './download.ts';
import { readJsonl } from './read-jsonl.ts';
import type { Benchmark, ReadTask, Task } from './types.ts';
import { readUserTask } from './user-dataset.ts';

const MAX_FILE_BYTES = 2 * 2 ** 30;
const MAX_TASKS = 5_000_000;

/**
 * Each position's rank in a fixed shuffle. Runs go by rank, so `--limit N` is a sample nested in every larger one,
 * and the score of a run that is half done does not lean to the top of the file.
 */
export function shuffledRanks(count: number): Uint32Array {
  const draws = Float64Array.from({ length: count }, (_, position) =>
    parseInt(hashOf('sha256', `task ${position}`).slice(0, 13), 16),
  );
  const byDraw = Uint32Array.from(draws.keys()).sort((left, right) => draws[left]! - draws[right]! || left - right);
  const ranks = new Uint32Array(count);
  byDraw.forEach((position, rank) => (ranks[position] = rank));
  return ranks;
}

async function* readTasks(file: string, readTask: ReadTask): AsyncGenerator<Task> {
  const ids = new Set<string>();
  let position = 0;
  for await (const row of readJsonl(file)) {
    const { id, question, answer, metadata = {} } = readTask(row);
    if (id !== undefined && ids.size === ids.add(id).size)
      row.fail(`the id "${excerpt(id, 80)}" is used by an earlier row`);
    if (position === MAX_TASKS) row.fail(`a data set holds at most ${MAX_TASKS} tasks; split the file`);
    yield { id: id ?? String(position), question, answer, metadata };
    position++;
  }
}

/** Copies a file's tasks into the store under their hash. It reads the file twice, so a bad row leaves nothing behind. */
async function importFile(store: Store, name: string, file: string, readTask: ReadTask): Promise<Dataset> {
  const stat = statSync(file, { throwIfNoEntry: false });
  if (!stat?.isFile())
    throw new BadInput(`${file} ${stat ? 'is not a regular file' : 'does not exist'}. Give the path of a JSONL file.`);
  if (stat.size > MAX_FILE_BYTES) throw new BadInput(`${file} is larger than the limit of 2 GiB. Split it.`);

  const content = createHash('sha256');
  let taskCount = 0;
  for await (const task of readTasks(file, readTask)) {
    content.update(JSON.stringify(task));
    taskCount++;
  }
  if (taskCount === 0)
    throw new BadInput(`${file} holds no tasks. Write one {"question": "…", "answer": "…"} on each line.`);
  const dataset = { hash: content.digest('hex'), name, fileSha256: await sha256OfFile(file), taskCount };
  if (await store.datasets.find(dataset.hash)) return dataset;

  const ranks = shuffledRanks(taskCount);
  const batch: StoredTask[] = [];
  let position = 0;
  for await (const task of readTasks(file, readTask)) {
    if (position === taskCount) break;
    batch.push({ ...task, position, rank: ranks[position++]! });
    if (batch.length === ROWS_PER_INSERT || position === taskCount)
      await store.datasets.addTasks(dataset.hash, batch.splice(0));
  }
  if (statSync(file).mtimeMs !== stat.mtimeMs) {
    await store.datasets.removeTasks(dataset.hash);
    throw new BadInput(`${file} changed while it was being read. Try again once it is complete.`);
  }
  await store.datasets.seal(dataset);
  return dataset;
}

export async function importBenchmark(store: Store, benchmark: Benchmark, environment: Environment): Promise<Dataset> {
  const { name, source, readTask } = benchmark;
  const file = inDataDirectory(source, environment) ?? (await download(source, toolchain.cacheDirectory));
  return importFile(store, name, file, readTask);
}

/** `reference` is a path, or the hash of a data set that is already in the store. */
export async function importUserDataset(store: Store, reference: string): Promise<Dataset> {
  if (!/^[0-9a-f]{64}$/.test(reference)) {
    const name = parse(reference)
      .name.replace(/[^\p{L}\p{N}._-]+/gu, '-')
      .slice(0, 80);
    return importFile(store, name, resolve(reference), readUserTask);
  }
  const stored = await store.datasets.find(reference);
  if (!stored) throw new BadInput(`No data set in the store has the hash ${reference}. Give the file's path instead.`);
  return stored;
}
