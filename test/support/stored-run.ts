// Writes a scripted run straight into a real store, for tests of the commands that only read.
import { hash } from 'node:crypto';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import type { Outcome } from '../../src/core/types/model.ts';
import type { RunStatus } from '../../src/core/types/run.ts';
import type { BenchmarkSettings, RunSettings } from '../../src/core/types/settings.ts';
import type { Task } from '../../src/core/types/task.ts';
import { replyRow } from '../../src/engine/rollout/episode-rows.ts';
import { readProvenance } from '../../src/engine/runs/provenance.ts';
import { grade, GRADER_VERSION } from '../../src/scorers/math/grade.ts';
import type { StoredScore } from '../../src/store/episodes.ts';
import { inChunks } from '../../src/store/repository.ts';
import { openStore } from '../../src/store/store.ts';

export interface Episode {
  content?: string;
  outcome?: Outcome | 'errored';
  tokens?: number;
  /** Laid over the grader's verdict, which is then stored as the standard one under another protocol. */
  rule?: Partial<StoredScore>;
  judge?: 0 | 1 | null;
}

export interface ScriptedBenchmark extends Partial<Omit<BenchmarkSettings, 'tasks'>> {
  tasks: Task[];
  reply: (task: Task, repeat: number) => Episode | undefined;
}

export function doublings(count: number, labels: (index: number) => Partial<Task> = () => ({})): Task[] {
  return Array.from({ length: count }, (_, index) => ({
    id: String(index),
    question: `Double ${index}.`,
    answer: String(2 * index),
    ...labels(index),
  }));
}

/** Answers rightly where the test says so. */
export function rightWhen(isRight: (index: number, repeat: number) => boolean): ScriptedBenchmark['reply'] {
  return ({ answer }, repeat) => ({ content: `\\boxed{${isRight(Number(answer) / 2, repeat) ? answer : -1}}` });
}

const provenance = readProvenance();

export async function storeRun(
  home: string,
  runId: string,
  scripted: ScriptedBenchmark[],
  { status = 'completed', ...overrides }: Partial<RunSettings> & { status?: RunStatus } = {},
) {
  const store = await openStore({ AGENT0_HOME: home });
  const benchmarks = scripted.map(({ tasks, reply: _reply, ...given }): BenchmarkSettings => ({
    name: 'doubling',
    dataset: hash('sha256', JSON.stringify(tasks)),
    fileSha256: hash('sha256', JSON.stringify(tasks)),
    source: null,
    tasks: tasks.length,
    totalTasks: tasks.length,
    repeats: 1,
    template: '{question}',
    stop: [],
    sampling: { maxTokens: 1024, temperature: 0 },
    metric: 'accuracy',
    scorer: 'math',
    caveats: [],
    rubric: null,
    ...given,
  }));
  const settings: RunSettings = {
    suite: null,
    averages: {},
    agent: 'direct',
    tool: null,
    protocol: 'standard',
    judge: null,
    model: 'scripted',
    endpoint: { baseUrl: 'http://127.0.0.1:9/v1' },
    api: 'chat',
    systemPrompt: null,
    chosen: [],
    benchmarks,
    ...overrides,
  };
  const limits = {
    concurrency: 1,
    budgetUsd: null,
    price: { input: 1, output: 1 },
    judgePrice: null,
    baseline: null,
    deadlineAt: null,
    retryForMs: 0,
  };
  await store.runs.create({ id: runId, settings, limits, provenance, schedule: null }, []);
  const database = new DatabaseSync(join(home, 'store.db'), { timeout: 5000 });
  const addJudgement = database.prepare(
    "insert into judgements (run_id, benchmark, task, repeat, value, explanation) values (?, ?, ?, ?, ?, 'scripted')",
  );

  for (const [index, { name, dataset, repeats }] of benchmarks.entries()) {
    const { tasks, reply } = scripted[index]!;
    const ranked = tasks.map((task, rank) => ({ ...task, rank, position: rank }));
    for (const chunk of inChunks(ranked)) await store.datasets.addTasks(dataset, chunk);
    const scores: StoredScore[] = [];
    for (const task of ranked) {
      for (let repeat = 0; repeat < repeats; repeat++) {
        const key = { runId, benchmark: name, task: task.rank, repeat };
        const episode = reply(task, repeat);
        if (!episode) continue;
        const { content = '', outcome = 'answered', tokens = 10, rule, judge } = episode;
        if (outcome === 'errored') {
          await store.episodes.saveFailures([{ ...key, message: 'HTTP 500' }]);
          continue;
        }
        const usage = { promptTokens: 20, cachedTokens: 0, completionTokens: tokens, estimated: false };
        const served = { model: settings.model, provider: null, fingerprint: null };
        const received = {
          reply: {
            outcome,
            content,
            reasoning: null,
            reasoningField: null,
            finishReason: null,
            detail: null,
            usage,
            served,
          },
          latencyMs: 10 * tokens,
          receivedAt: Date.now(),
          charge: { runId, usage, costUsd: (20 + tokens) / 1e6, reservation: undefined },
        };
        await store.episodes.save({ reply: replyRow(key, received), charge: received.charge });
        const { correct, decided, extracted, reason } = grade(task.answer, outcome === 'answered' ? content : '');
        const score = {
          ...key,
          revision: 0,
          grader: GRADER_VERSION,
          outcome,
          completionTokens: tokens,
          extracted,
          reason,
          value: correct ? 1 : 0,
          kind: decided ? 1 : 0,
        } as const;
        scores.push({ ...score, scorer: 'rule', ...rule });
        if (settings.protocol === 'opencompass') scores.push({ ...score, scorer: 'standard' });
        if (judge !== undefined) addJudgement.run(runId, name, task.rank, repeat, judge);
      }
    }
    await store.episodes.saveScores(scores);
  }
  await store.runs.setState(runId, { status });
  database.close();
  await store.close();
}
