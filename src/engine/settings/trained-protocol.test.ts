import { dirname } from 'node:path';
import { expect, it } from 'vitest';
import { jsonl, scratch } from '../../../test/support/scratch.ts';
import { evaluate } from '../../jobs/evaluate/job.ts';
import { registerRun } from '../../jobs/register.ts';
import type { EvaluateInput } from './input.ts';
import { resolveSettings } from './settings.ts';
import { saveProtocol } from './trained-protocol.ts';
import { saveTrainedTasks } from './trained-tasks.ts';

const FORMAT = { chatTemplate: true, thinking: false, stopTokenIds: [7] };

async function trained(more: EvaluateInput = {}) {
  const { env, write, ...folder } = scratch();
  const store = await folder.store();
  const dataset = write('sums.jsonl', jsonl({ question: 'One?', answer: 1 }, { question: 'Two?', answer: 2 }));
  const checkpoint = dirname(write('step/adapter_config.json', '{"base_model_name_or_path": "some/base"}'));
  const asTrained = {
    agent: 'python',
    maxToolCalls: 2,
    maxTokens: 48,
    prompt: 'Q: {question}',
    systemPrompt: 'Be brief.',
  };
  const settings = await resolveSettings(store, { model: 'local:some/base', dataset, ...asTrained, ...more }, env);
  settings.tool!.instruction = 'Use Python.';
  await saveProtocol(checkpoint, { id: 'training', settings }, FORMAT);
  const start = async (input: EvaluateInput = {}) =>
    (await registerRun(evaluate, store, 'run', { model: `local:${checkpoint}`, dataset, ...input }, env)).settings;
  return { settings, checkpoint, store, env, start, write, resume: () => registerRun(evaluate, store, 'run', {}, env) };
}

it('asks a checkpoint as it was trained, and the same command or the id alone continues the run', async () => {
  const { settings, checkpoint, start, resume } = await trained();
  const asked = await start();
  expect(asked).toMatchObject({
    agent: 'python',
    tool: settings.tool,
    systemPrompt: 'Be brief.',
    training: { policy: { base: 'some/base', checkpoint }, ...FORMAT },
    benchmarks: [{ template: 'Q: {question}', stop: [], sampling: { maxTokens: 48 } }],
  });
  expect([await start(), (await resume()).settings]).toEqual([asked, asked]);
});

it('gives way to each flag', async () => {
  const asked = await (await trained()).start({ agent: 'direct', maxTokens: 9, prompt: 'A: {question}' });
  expect(asked).toMatchObject({ tool: null, training: FORMAT });
  expect(asked.benchmarks).toMatchObject([{ template: 'A: {question}', sampling: { maxTokens: 9 } }]);
});

it('scores the same tasks as the run did', async () => {
  const { settings, start } = await trained({ scorer: ['regex'], pattern: '^(\\d+)', stop: ['.'], temperature: 0 });
  const { scorer, scorerOptions, template, sampling } = settings.benchmarks[0]!;
  const asked = await start();
  expect(asked.benchmarks).toMatchObject([{ scorer, scorerOptions, template, sampling }]);
  expect(await start()).toEqual(asked);
});

it('keeps its prompt and its short cap from tasks that are scored in another way', async () => {
  const { start, write } = await trained();
  const dataset = write('quiz.jsonl', jsonl({ question: 'Which?', options: ['x', 'y'], answer: 'A' }));
  const { template, sampling } = (await start({ dataset, scorer: ['choice'] })).benchmarks[0]!;
  expect([template.includes('Q: '), sampling.maxTokens]).toEqual([false, 512]);
});

it.each([{ protocol: 'standard' }, { api: 'chat' }] as const)('is turned off by %j', async (input) => {
  const asked = await (await trained()).start(input);
  expect([asked.training, asked.agent, asked.systemPrompt]).toEqual([undefined, 'direct', null]);
});

it('says how many of the tasks it was trained on', async () => {
  const { checkpoint, start } = await trained();
  await saveTrainedTasks(checkpoint, 'some/base', [{ id: 'other', question: 'one', answer: '' }]);
  expect((await start()).benchmarks[0]!.caveats).toContainEqual(
    expect.stringContaining('trained on 1 of these 2 tasks'),
  );
});

it("takes the run's examples, and for its held-out tasks all of its settings", async () => {
  const { checkpoint, start, write, store, env } = await trained();
  const dataset = write('hinted.jsonl', jsonl({ question: 'One?', hint: 'Odd', answer: { count: 1 } }));
  const asked = {
    dataset,
    examples: dataset,
    prompt: '{hint} {question}',
    fields: ['count'],
    model: 'local:some/base',
  };
  const run = await registerRun(evaluate, store, 'training', asked, env);
  await saveProtocol(checkpoint, run, FORMAT);
  const heldOut = run.settings.benchmarks[0]!;
  const again = await start({ dataset: heldOut.dataset });
  expect(again.benchmarks).toEqual([
    { ...heldOut, caveats: [expect.stringContaining('as run "training" trained it')] },
  ]);
  expect(await start({ dataset: heldOut.dataset })).toEqual(again);
  const byFile = await registerRun(evaluate, store, 'by-file', { model: `local:${checkpoint}`, dataset }, env);
  expect(byFile.settings.benchmarks[0]!.fewShot).toEqual(heldOut.fewShot);
});

it('works in an environment with the Python loop if it is asked to, and otherwise with a harness', async () => {
  const { checkpoint, write, store, env } = await trained();
  write('shop/tasks.jsonl', jsonl({ question: 'Finish' }));
  const input = {
    model: `local:${checkpoint}`,
    benchmark: dirname(write('shop/environment.yaml', 'test: test -f done')),
  };
  expect((await registerRun(evaluate, store, 'harness', input, env)).settings.training).toBeUndefined();
  const { settings } = await registerRun(evaluate, store, 'loop', { ...input, agent: 'python' }, env);
  expect(settings).toMatchObject({ training: FORMAT, tool: { instruction: expect.stringContaining("task's files") } });
  expect((await registerRun(evaluate, store, 'loop', {}, env)).settings).toEqual(settings);
});
