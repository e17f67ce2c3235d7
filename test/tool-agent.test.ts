// @module-tag long
// `--agent python` with a scripted model, and the real sandbox.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished } from 'vitest';
import { hasBrowser, openPage } from './support/browser.ts';
import { apiError, completion, startEndpoint } from './support/endpoint.ts';
import { freshInstallation, standingInstallation } from './support/installation.ts';
import { hasShared, SHARED } from './support/shared.ts';
import { block, F, functionCall, outputsIn, toolUser } from './support/tool-model.ts';

const PYTHON = ['--agent', 'python'];
const agent0 = standingInstallation();

const rowsOf = (text: string) =>
  text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
const samplesOf = async (runId: string) => rowsOf((await agent0.run('export', runId)).stdout);

describe.each([
  ['fenced code in a chat', []],
  ['fenced code on the completions API', ['--api', 'completions']],
  ['function calls', ['--tool-format', 'native']],
])('with %s', (_name, flags) => {
  it('shows the model its error, then its result', async () => {
    const endpoint = await startEndpoint(toolUser('print(N / 0)', '2 * N'));
    const { json: run } = await agent0.evaluate(endpoint, 6, ...PYTHON, ...flags);
    expect(run.results[0]).toMatchObject({
      score: 100,
      tool: { calls: 12, callsPerSample: 2, errors: 6, errorRate: 50, outOfCalls: 0 },
    });
    const ofTask = endpoint.taskCalls().filter(({ task }) => task === 3);
    expect(ofTask.map(outputsIn)).toEqual([
      [],
      [expect.stringContaining('ZeroDivisionError')],
      [expect.stringContaining('ZeroDivisionError'), '6'],
    ]);
  });

  it('runs four programs at most', async () => {
    const endpoint = await startEndpoint(toolUser(...Array(9).fill('print(2 * N)')));
    const { json: run } = await agent0.evaluate(endpoint, 2, ...PYTHON, ...flags);
    expect(run.results[0]).toMatchObject({ score: 0, tool: { calls: 8, outOfCalls: 2 } });
    expect(endpoint.taskCalls()).toHaveLength(10);
  });
});

it('discards invented output, and takes no answer from a program or its output', async () => {
  const endpoint = await startEndpoint((call) => {
    if (!call.task) return undefined;
    const right = `\\boxed{${2 * call.task}}`;
    if (call.attempt > 1) return completion(call, 'I cannot say.');
    return completion(call, `${block(`print(r"${right}")`)}\n${F}output\nINVENTED\n${F}\n${right}`);
  });
  const { json: run } = await agent0.evaluate(endpoint, 3, ...PYTHON);
  expect(run.results[0]).toMatchObject({ score: 0, tool: { calls: 3 } });
  expect(JSON.stringify([endpoint.calls.map(({ body }) => body), await samplesOf(run.runId)])).not.toContain(
    'INVENTED',
  );
});

it('sends reasoning back under its own name, and no stop string to a model that reasons or refuses one', async () => {
  const reasons = await startEndpoint((call) =>
    completion(call, call.task && call.attempt === 1 ? block('1') : '\\boxed{2}', {
      message: { reasoning_content: 'Hm.' },
    }),
  );
  await agent0.evaluate(reasons, 1, ...PYTHON);
  const { body } = reasons.taskCalls()[1]!;
  expect([body.stop, body.messages[1]]).toEqual([
    undefined,
    { role: 'assistant', content: block('1'), reasoning_content: 'Hm.' },
  ]);

  const refuses = await startEndpoint((call) =>
    call.body.stop ? apiError(400, "Unsupported parameter: 'stop'") : toolUser('2 * N')(call),
  );
  expect((await agent0.evaluate(refuses, 2, ...PYTHON)).json.results[0].score).toBe(100);
});

it('tells the model of a malformed function call, and of a limit that its program hit', async () => {
  const endpoint = await startEndpoint((call) => {
    if (!call.task) return undefined;
    const tries = [
      () => functionCall(call, '{"code": '),
      () => functionCall(call, '{"code": "1"}', 'shell'),
      () => functionCall(call, '{"code": "while True: pass"}'),
    ];
    return tries[call.attempt - 1]?.();
  });
  const { json: run } = await agent0.evaluate(
    endpoint,
    1,
    ...PYTHON,
    '--tool-format',
    'native',
    '--tool-timeout',
    '1s',
  );
  expect(outputsIn(endpoint.taskCalls().at(-1)!)).toEqual([
    expect.stringContaining('must be JSON'),
    expect.stringContaining('no tool "shell"'),
    'The program was stopped after 1 seconds.',
  ]);
  expect(run.results[0]).toMatchObject({ score: 100, tool: { calls: 3, errors: 3 } });
});

it('reports programs and outputs, and compares the gain with its cost in tokens', async () => {
  const endpoint = await startEndpoint();
  await agent0.evaluate(endpoint, 40, '--run-id', 'direct');
  endpoint.script = toolUser('print("<b>")', 'print(2 * N)');
  await agent0.evaluate(endpoint, 40, '--run-id', 'tool', ...PYTHON);
  expect((await samplesOf('tool')).find(({ taskId }) => taskId === 't3')).toMatchObject({
    toolCalls: 2,
    turns: [
      { calls: [{ output: '<b>' }] },
      { calls: [{ code: 'print(2 * 3)', output: '6', status: 'ok' }] },
      { calls: [] },
    ],
  });
  const { stdout } = await agent0.run('compare', 'direct', 'tool');
  expect(stdout).toMatch(/75\.0%\s+100\.0%\s+\+25\.0.*×\d+\.\d\d/);
  expect(stdout).toMatch(/tool calls a sample: 0\.00 → 2\.00/);
});

it.skipIf(!hasBrowser)('shows programs and outputs as text in a browser (needs chromium on PATH)', async () => {
  const endpoint = await startEndpoint(toolUser('print("<img src=x>"); 1 / (N - 1)', '2 * N'));
  const { json: run } = await agent0.evaluate(endpoint, 4, ...PYTHON);
  const page = await openPage((await agent0.run('report', run.runId, '--json')).json.file);
  await page.locator('.chip', { hasText: 'Tool failed' }).click();
  await expect.poll(() => page.locator('#position').textContent()).toBe('1–1 of 1');
  await page.locator('[aria-busy=false]').waitFor();
  expect(await page.locator('#detail .output').allTextContents()).toEqual([
    expect.stringMatching(/^<img src=x>[^]*ZeroDivisionError/),
    '2',
  ]);
  expect(await page.locator('img').count()).toBe(0);
});

it("retries a sandbox's faults, and neither shows nor scores them", async () => {
  let requests = 0;
  const remote = createServer(
    (request, response) =>
      void json(request).then(({ code }) => {
        // The check at the start goes through. Then come an outage, and faults that pass.
        if (++requests > 1 && (requests < 30 || requests % 3 === 0)) return void response.writeHead(500).end('FAULT');
        const [, left, right] = /print\((\d+) \* (\d+)\)/.exec(code)!;
        const result = { status: 'Finished', return_code: 0, stdout: `${left * right}\n`, stderr: '' };
        response.end(JSON.stringify({ status: 'Success', run_result: result }));
      }),
  );
  await once(remote.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void remote.close());
  const own = freshInstallation({ AGENT0_SANDBOX_URLS: `http://127.0.0.1:${(remote.address() as AddressInfo).port}` });
  const endpoint = await startEndpoint(toolUser('print(2 * N)'));
  const { json: run } = await own.evaluate(endpoint, 12, ...PYTHON);
  expect(run.results[0]).toMatchObject({ score: 100, tool: { calls: 12, errors: 0 } });
  expect(endpoint.taskCalls()).toHaveLength(24);
});

it('repeats no finished turn after kill -9 in mid-episode', async () => {
  const own = freshInstallation();
  const script = toolUser('import random; random.random()', 'N', '2 * N');
  let isKilled = false;
  const endpoint = await startEndpoint(async (call) => {
    if (isKilled || outputsIn(call).length < 2) return script(call);
    isKilled = true;
    process.kill(own.stack().workerPid, 'SIGKILL');
    return { drop: true };
  });
  const { json: run } = await own.evaluate(endpoint, 20, ...PYTHON, '--concurrency', '1');
  expect(run.results[0]).toMatchObject({ score: 100, tool: { calls: 60 } });
  expect(endpoint.taskCalls()).toHaveLength(20 * 4 + 1);
  // A program that ran again would have printed another number.
  const shown = new Set(endpoint.taskCalls().map((call) => `${call.task} ${outputsIn(call)[0]}`));
  expect(shown.size).toBe(20 * 2);
});

it.skipIf(!hasShared)("replays ToRA-70B's trajectories, running their programs (needs ../shared)", async () => {
  const recorded = rowsOf(readFileSync(join(SHARED, 'recorded/tora/gsm8k.tora-70b.jsonl'), 'utf8')).map(
    ({ idx, question, gt, code, pred }) => {
      const [, program, output, rest = ''] = /^([^]*?)(?:```output\n([^]*?)\n```\n?([^]*))?$/.exec(code[0])!;
      return { id: String(idx), question: question.trim(), answer: gt, published: pred[0], program, output, rest };
    },
  );
  const endpoint = await startEndpoint((call) => {
    const row = recorded.find(({ question }) => call.body.messages[0].content.includes(question));
    return row && completion(call, outputsIn(call).length === 0 ? row.program : row.rest);
  });
  const dataset = agent0.writeJsonl(
    'tora.jsonl',
    recorded.map(({ id, question, answer }) => ({ id, question, answer })),
  );
  const { json: run } = await agent0.evaluate(endpoint, 1, '--dataset', dataset, '--run-id', 'tora', ...PYTHON);
  const samples = await samplesOf('tora');
  const idsOf = (some) => some.map(({ taskId }) => Number(taskId)).sort((left, right) => left - right);
  const differing = samples.filter(({ taskId, turns }) => turns[0].calls[0]?.output !== recorded[taskId].output);
  expect(idsOf(differing)).toEqual([146, 587, 881]);
  expect(run.results[0].correct).toBe(1108);

  // ToRA's own rule also accepts a hundred times the gold and a hundredth of it, to one part in 10,000.
  const toNumber = (text: string) => Number(text.replaceAll(',', '') || NaN);
  const isPublishedRight = ({ published, answer }) =>
    [1, 100, 0.01].some(
      (factor) =>
        Math.abs(toNumber(published) - factor * toNumber(answer)) <= 1e-4 * Math.abs(factor * toNumber(answer)),
    );
  expect(recorded.filter(isPublishedRight)).toHaveLength(1112);
  const disputed = samples.filter(({ taskId, correct }) => correct !== isPublishedRight(recorded[taskId]));
  expect(idsOf(disputed)).toEqual([118, 288, 630, 718]);
});
