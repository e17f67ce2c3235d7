import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { PACKAGE_ROOT } from '../../core/process-env.ts';

/** One of the browser's bundles, by its name in rolldown.config.ts. */
export function readScript(name: string): string {
  return readFileSync(join(PACKAGE_ROOT, 'dist/browser', `${name}.js`), 'utf8');
}

/** All of our style sheets. */
export function readStyle(): string {
  const folder = join(PACKAGE_ROOT, 'assets/styles');
  return readdirSync(folder)
    .toSorted()
    .map((name) => readFileSync(join(folder, name), 'utf8'))
    .join('');
}

/** KaTeX's style sheet, with the fonts inside it. */
export function readMathStyle(): string {
  const folder = dirname(createRequire(import.meta.url).resolve('katex'));
  return readFileSync(join(folder, 'katex.min.css'), 'utf8').replace(
    /src:url\((fonts\/[\w-]+\.woff2)\)[^}]*/g,
    (_, font: string) => `src:url(data:font/woff2;base64,${readFileSync(join(folder, font), 'base64')})`,
  );
}
