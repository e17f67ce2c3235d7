// @module-tag long
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'csv-parse/sync';
import { describe, expect, it } from 'vitest';
import { formatLiveFrame } from '../src/reports/live.ts';
import { unpack } from '../src/reports/pages/samples/packed.ts';
import { samplesThatFit } from '../src/reports/report-samples.ts';
import { openStore } from '../src/store/store.ts';
import { freshInstallation } from './support/installation.ts';
import { doublings, type Episode, rightWhen, storeRun } from './support/stored-run.ts';

const ESCAPES = '\u001b]0;title\u0007\u001b[2J\u009b31m';
const CONTROL = /[^\P{Cc}\n\t]/u;
const allRight = rightWhen(() => true);

describe('agent0 export', () => {
  it('writes every sample once, across pages', async () => {
    const agent0 = freshInstallation();
    await storeRun(agent0.home, 'a', [{ tasks: doublings(700), repeats: 3, reply: rightWhen((index) => index >= 7) }]);
    const rows = (await agent0.run('export', 'a')).stdout
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(rows).toHaveLength(2100);
    expect(new Set(rows.map(({ taskId, repeat }) => `${taskId}/${repeat}`)).size).toBe(2100);
    expect(rows.at(-1)).toMatchObject({ question: 'Double 699.', gold: '1398', extracted: '1398', correct: true });
    expect((await agent0.run('export', 'a', '--only', 'wrong', '--json')).json).toHaveLength(21);
  });

  it('keeps text as text in CSV, JSONL and Markdown', async () => {
    const agent0 = freshInstallation();
    const replies = ['=1+1', ' @SUM(A1)', '-2+3', '-5', `a,"b"\n${ESCAPES}c`];
    const tasks = doublings(6, () => ({ subject: '<img src=x>|[a](b)' }));
    const reply = ({ id }: { id: string }): Episode =>
      id === '5' ? { outcome: 'errored' } : { content: replies[Number(id)] };
    await storeRun(agent0.home, 'a', [{ tasks, reply }], { model: `m${ESCAPES}` });
    const outputs = await Promise.all(
      ['csv', 'jsonl', 'markdown'].map((format) => agent0.run('export', 'a', '--format', format)),
    );
    const [csv, jsonl, markdown] = outputs.map(({ stdout }) => stdout) as [string, string, string];

    const rows = parse<Record<string, string>>(csv, { columns: true });
    expect(rows.map(({ response }) => response)).toEqual(["'=1+1", "' @SUM(A1)", "'-2+3", '-5', 'a,"b"\nc', '']);
    expect(rows[5]).toMatchObject({ outcome: 'errored', correct: '', error: 'HTTP 500' });
    expect(JSON.parse(jsonl.split('\n')[4]!).response).toBe(replies[4]);
    expect(markdown).toContain('&lt;img src=x&gt;\\|\\[a\\](b)');
    expect(csv + jsonl + markdown + (await agent0.run('status', 'a')).stdout).not.toMatch(CONTROL);
  });

  it('lists the answers on which the protocol and the standard grader differ', async () => {
    const agent0 = freshInstallation();
    const reply = ({ id, answer }: { id: string; answer: string }): Episode => ({
      content: `\\boxed{${answer}}`,
      rule: id === '3' ? { value: 0, extracted: '400' } : {},
    });
    await storeRun(agent0.home, 'a', [{ tasks: doublings(4), reply }], { protocol: 'opencompass' });
    expect((await agent0.status('a')).results).toMatchObject([
      { score: 75, standard: { score: 100, disagreements: 1 } },
    ]);
    const { json } = await agent0.run('export', 'a', '-o', 'out/a.md', '--json');
    expect(readFileSync(json.file, 'utf8')).toMatch(/standard grader +\| 100\.0%[^]*\| 3 .*wrong: 400 +\| right: 6/);
  });

  it('says what to do about an unknown format or an unwritable file', async () => {
    const agent0 = freshInstallation();
    await storeRun(agent0.home, 'a', [{ tasks: doublings(1), reply: allRight }]);
    expect(await agent0.run('export', 'a', '-o', 'a.xlsx')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('--format'),
    });
    expect(await agent0.run('report', 'a', '-o', '.')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('Cannot write'),
    });
  });
});

describe('agent0 report', () => {
  it('shares its size limit between benchmarks, and says what it left out', async () => {
    const agent0 = freshInstallation();
    const reply = () => ({ content: `start ${'x'.repeat(5000)} end` });
    await storeRun(agent0.home, 'a', [
      { tasks: doublings(100), reply },
      { name: 'small', tasks: doublings(3), reply },
    ]);
    const store = await openStore({ AGENT0_HOME: agent0.home });
    const { packed, omissions } = await samplesThatFit(store, await store.runs.get('a'), undefined, {
      bytes: 20_000,
      characters: 200,
    });
    await store.close();
    const { samples } = packed;
    expect(JSON.stringify(packed).length).toBeLessThan(20_100);
    expect(samples.filter(({ benchmark }) => benchmark === 'small')).toHaveLength(3);
    expect(omissions).toEqual([expect.stringContaining(`doubling has only a random ${samples.length - 3}`)]);
    expect(samples[0]!.response).toMatch(/^start [^]*4810 characters left out[^]* end$/);
  });

  it('holds a long prompt once, and gives each sample its own back', async () => {
    const agent0 = freshInstallation();
    const system = 'Think first. '.repeat(500);
    const template = '{question} Again: {question}';
    await storeRun(agent0.home, 'a', [{ tasks: doublings(50), reply: allRight, system, template }]);
    const store = await openStore({ AGENT0_HOME: agent0.home });
    const { packed } = await samplesThatFit(store, await store.runs.get('a'));
    await store.close();
    expect(packed.templates).toHaveLength(1);
    expect(unpack(packed.samples[7]!, packed.templates).prompt).toEqual([
      { role: 'system', content: system },
      { role: 'user', content: 'Double 7. Again: Double 7.' },
    ]);
  });

  it('reports a run that has no reply yet', async () => {
    const agent0 = freshInstallation();
    const empty = { tasks: doublings(3), repeats: 2, reply: () => undefined };
    await storeRun(agent0.home, '../a:1', [empty], { status: 'paused' });
    const { json } = await agent0.run('report', '../a:1', '--json');
    expect(dirname(json.file)).toBe(join(agent0.home, 'reports'));
    expect(readFileSync(json.file, 'utf8')).toContain('This run is paused, with 0 of 6 samples saved');
  });
});

describe('agent0 promote', () => {
  it('publishes no URL, path or key, labels a subset, and indexes each run once', async () => {
    const agent0 = freshInstallation({ MY_API_KEY: 'opaque-value-1' });
    const source = 'https://example.org/pinned.jsonl';
    const sampling = { maxTokens: 9, extraBody: { api_key: 'hunter2', lora: '/srv/alice/adapter', top_k: 5 } };
    await storeRun(
      agent0.home,
      'team/a:1',
      [
        {
          tasks: doublings(4),
          totalTasks: 9,
          reply: allRight,
          source,
          sampling,
          shots: [{ role: 'user', content: 'A shot' }],
          examples: { law: 'A shot' },
        },
      ],
      {
        model: 'local:/home/alice/tuned',
        systemPrompt: '/no_think opaque-value-1 sk-abcdefghijklmnop C:\\Users\\alice\\notes.txt',
        judge: { model: 'arbiter', endpoint: { baseUrl: 'https://judge.corp.example/v1' }, scope: 'wrong' },
      },
    );
    await storeRun(agent0.home, 'whole', [{ tasks: doublings(4), reply: allRight }]);
    agent0.write('reports/README.md', 'Our own words.\n');
    await agent0.run('promote', 'whole');
    await agent0.run('promote', 'team/a:1');
    const { json } = await agent0.run('promote', 'team/a:1', '--note', 'scripted replies', '--json');

    const folder = dirname(json.summary);
    expect(folder).toMatch(/reports\/\d{4}-\d\d-\d\d-team-a-1-\w{8}$/);
    const index = readFileSync(json.index, 'utf8');
    const published = readdirSync(folder).map((name) => readFileSync(join(folder, name), 'utf8'));
    expect(published.join() + index).not.toMatch(/A shot|alice|hunter2|opaque-value|sk-abc|corp|127\.0/);
    expect(JSON.parse(readFileSync(json.manifest, 'utf8'))).toMatchObject({
      model: { requested: 'local:…/tuned' },
      systemPrompt: expect.stringMatching(/^\/no_think /),
      benchmarks: [{ source, sampling: { maxTokens: 9, extraBody: { top_k: 5 } } }],
    });
    expect(readFileSync(json.summary, 'utf8')).toMatch(/scripted replies[^]*a subset: 4 of 9/);
    expect(index).toMatch(/^Our own words[^]*\[whole\][^]*subset: 4 of 9 +\| scripted replies/);
    expect(index.match(/summary\.md/g)).toHaveLength(2);
  });

  it('refuses an incomplete run, and writes nothing', async () => {
    const agent0 = freshInstallation();
    await storeRun(agent0.home, 'a', [{ tasks: doublings(2), reply: () => ({ outcome: 'errored' }) }], {
      status: 'incomplete',
    });
    expect(await agent0.run('promote', 'a')).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('agent0 retry a'),
    });
    expect(existsSync(join(agent0.folder, 'reports'))).toBe(false);
  });
});

describe('agent0 watch', () => {
  it('shows what a run waits for, and ends as the run does', async () => {
    const agent0 = freshInstallation();
    await storeRun(agent0.home, 'a', [{ tasks: doublings(4), totalTasks: 4, reply: allRight }], { status: 'running' });
    const store = await openStore({ AGENT0_HOME: agent0.home });
    expect(await agent0.run('watch', 'a')).toMatchObject({ code: 3, stdout: expect.stringContaining('interrupted') });

    agent0.query('insert into workers values (?, 0, 1, ?)', 'worker', Date.now() + 600_000);
    await store.notes.setWait('a', 'shard', `the rate limit${ESCAPES}`);
    const watching = agent0.start(['watch', 'a', '--json']);
    await expect.poll(() => watching.output.stderr).toContain('waiting for the rate limit');
    await store.runs.setState('a', { status: 'completed' });
    await store.close();
    const { code, json, stderr } = await watching.done;
    expect({ code, status: json.status }).toEqual({ code: 0, status: 'completed' });
    expect(stderr).not.toMatch(CONTROL);

    const frame = formatLiveFrame({
      summary: { ...json, model: ESCAPES, warnings: [ESCAPES], progress: { saved: 300, total: 1200 } },
      earlier: { at: 0, saved: 200, completionTokens: 0, costUsd: 0 },
      now: { at: 10_000, saved: 300, completionTokens: 5000, costUsd: 2 },
      waitingFor: ESCAPES,
      budgetUsd: 10,
    });
    expect(frame).toMatch(
      /25% [^]*10\.0 samples\/s, 500 tokens\/s[^]*1m 30s[^]*\$2\.00, about \$8\.00 in all, budget \$10\.00/,
    );
    expect(frame).not.toMatch(CONTROL);
  });
});
