import { hash } from 'node:crypto';
import { renderToString } from 'preact-render-to-string';
import { readMathStyle, readScript, readStyle } from './assets.ts';
import { PageHeader } from './layout.tsx';
import type { Page } from './page.ts';

/** One file that fetches nothing and runs no script but its own. */
export function renderFile(page: Page): string {
  const main = renderToString(
    <main>
      <PageHeader page={page} />
      {page.content}
    </main>,
  );
  // Only an island needs the script, and a text can hold no `<`.
  const script = main.includes('<agent0-island') ? readScript('pages') : '';
  const allowed = script ? `'sha256-${hash('sha256', script, 'base64')}'` : "'none'";
  const policy = `default-src 'none'; script-src ${allowed}; style-src 'unsafe-inline'; font-src data:; img-src data:; base-uri 'none'; form-action 'none'`;
  const head = renderToString(
    <>
      <meta charset="utf-8" />
      <meta http-equiv="Content-Security-Policy" content={policy} />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{page.title}</title>
    </>,
  );
  const style = (script || main.includes('class="katex') ? readMathStyle() : '') + readStyle();
  const body = main + (script && `<script>${script}</script>`);
  return `<!doctype html>\n<html lang="en"><head>${head}<style>${style}</style></head><body>${body}</body></html>\n`;
}
