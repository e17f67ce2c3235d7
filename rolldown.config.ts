// Node takes longer to find and link a thousand small modules than most commands take to run, so the programs are bundled.
import { resolve } from 'node:path';
import { defineConfig, type Plugin, type RolldownOptions } from 'rolldown';
import own from './package.json' with { type: 'json' };

const DIST = resolve('dist');

/** Those that are pinned to one version, so that a run's provenance names what really ran. */
const isPinned = (version: string): boolean => /^\d/.test(version);

/** To import a module of Node's evaluates all of its exports, and some of those load other large modules. */
const lazyBuiltins: Plugin = {
  name: 'lazy-builtins',
  // Rolldown's own helpers import node:module.
  resolveId: { filter: { id: /^node:(?!module$)/ }, handler: (id) => `\0${id}.cjs` },
  load: {
    filter: { id: /^\0node:/ },
    handler: (id) => `module.exports = process.getBuiltinModule('${id.slice(1, -'.cjs'.length)}');`,
  },
};

function programs(input: Record<string, string>, alsoBundled: string[] = []): RolldownOptions {
  const left = Object.entries(own.dependencies).flatMap(([name, version]) =>
    isPinned(version) || alsoBundled.includes(name) ? [] : name,
  );
  // A bundled package takes its dependencies with it, as it may need another version than ours.
  const external = (id: string, importer = ''): boolean =>
    importer.startsWith(DIST) && left.some((name) => `${id}/`.startsWith(`${name}/`));
  // As deep as the modules that find the package's root from their own place.
  const output = { dir: 'dist/programs', keepNames: true, comments: { jsdoc: false } };
  return { input, platform: 'node', external, plugins: [lazyBuiltins], output };
}

/** One script with nothing to import, so that a report can hold it. */
function browser(name: string, input: string): RolldownOptions {
  return { input, platform: 'browser', output: { file: `dist/browser/${name}.js`, format: 'iife', minify: true } };
}

export default defineConfig([
  // No result depends on the client with which a command starts a run. The worker must share its SDK's own copy.
  programs({ agent0: 'dist/cli/main.js' }, ['@temporalio/client', '@temporalio/common']),
  programs({
    supervisor: 'dist/runtime/supervisor.js',
    worker: 'dist/runtime/worker-process.js',
    server: 'dist/runtime/server-process.js',
  }),
  programs({ viewer: 'dist/viewer/viewer-process.js' }),
  browser('pages', 'dist/reports/pages/browser.js'),
  browser('viewer', 'dist/viewer/live/browser.js'),
]);
