// Installs the committed package in an empty folder and evaluates there: npm run bench:install [-- tarball git]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import type { RunSummary } from '../src/core/types/results.ts';
import { record, runScenarios, withRig } from './support/rig.ts';

const ROOT = resolve(import.meta.dirname, '..');

const TYPED_PROGRAM = `import { grade, readRun, type RunSummary } from 'agent0-harness';
const run: RunSummary = await readRun('installed');
console.log(run.results[0]?.score, grade('2', 'It is 2.').correct);
`;

function snapshot(folder: string): string {
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((file) => `${file} ${statSync(join(folder, file)).mtimeMs}`)
    .join('\n');
}

/** Whether the viewer serves the run's page, its samples and all that the page loads. */
async function viewerWorks(cwd: string, env: NodeJS.ProcessEnv): Promise<boolean> {
  const args = ['view', 'installed', '--no-open', '--json'];
  const viewer = spawn('node_modules/.bin/agent0', args, { cwd, env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(viewer, 'exit');
  try {
    const [printed] = await Promise.race([once(viewer.stdout, 'data'), exited]);
    const url = new URL((JSON.parse(String(printed)) as { url: string }).url);
    const page = await (await fetch(url)).text();
    const paths = [...(page.match(/\/assets\/[\w.-]+/g) ?? []), `${url.pathname}/samples`, '/', '/schedules'];
    const answers = await Promise.all(paths.map((path) => fetch(url.origin + path + url.search)));
    return page.includes('80.0%') && page.includes('/assets/') && answers.every(({ ok }) => ok);
  } finally {
    viewer.kill('SIGINT');
    await exited;
  }
}

function install(name: string, source: (folder: string) => string): Promise<void> {
  return withRig({}, async (home, endpoint) => {
    const folder = mkdtempSync(join(tmpdir(), 'agent0-install-'));
    const env = { ...process.env, AGENT0_HOME: home.folder };
    const run = (file: string, ...args: string[]): string =>
      execFileSync(file, args, { cwd: folder, env, encoding: 'utf8', stdio: 'pipe' });
    writeFileSync(join(folder, 'package.json'), '{"type": "module"}');
    run('npm', 'install', source(folder));
    const installed = join(folder, 'node_modules/agent0-harness');
    const before = snapshot(installed);

    // The price comes from a dependency that is loaded late.
    const args = home.evalArgs(endpoint, 100, '--model', 'gpt-6-luna', '--run-id', 'installed', '--json');
    const { results, usage } = JSON.parse(run('node_modules/.bin/agent0', ...args)) as RunSummary;
    run('node_modules/.bin/agent0', 'report', 'installed');
    const views = await viewerWorks(folder, env);
    writeFileSync(join(folder, 'program.ts'), TYPED_PROGRAM);
    run(
      join(ROOT, 'node_modules/.bin/tsc'),
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      'program.ts',
    );
    const api = run(process.execPath, 'program.js').trim();
    run('node_modules/.bin/agent0', 'down');
    const untouched = snapshot(installed) === before;
    record(
      name,
      `score ${results[0]!.score}, cost $${usage.costUsd}, API "${api}", viewer: ${views}, package untouched: ${untouched}`,
      results[0]!.score === 80 && usage.costUsd! > 0 && api === '80 true' && views && untouched,
    );
    rmSync(folder, { recursive: true, force: true });
  });
}

await runScenarios({
  tarball: () =>
    install('from npm pack', (folder) => {
      const packed = execFileSync('npm', ['pack', '--silent', '--pack-destination', folder], {
        cwd: ROOT,
        encoding: 'utf8',
      });
      return join(folder, packed.trim());
    }),
  git: () => install('from a git URL', () => `git+file://${ROOT}`),
});
