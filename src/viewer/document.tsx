import type { JSX } from 'preact';
import { renderToString } from 'preact-render-to-string';
import { ASSETS } from './assets.ts';

const ICON = `data:image/svg+xml,${encodeURIComponent(
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="8" fill="#3b55d9"/>' +
    '<ellipse cx="16" cy="16" rx="6" ry="8.5" fill="none" stroke="#fff" stroke-width="3.5"/></svg>',
)}`;

/** A request that is not signed in could fetch no style sheet, so its page holds one. */
export function renderDocument(title: string, body: JSX.Element, { isSignedIn = true } = {}): string {
  const { mathStyle, style, frameScript, pagesScript } = ASSETS;
  const head = renderToString(
    <>
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width, initial-scale=1" />
      <title>{`${title} · agent0`}</title>
      <link rel="icon" href={ICON} />
      {isSignedIn && [mathStyle, style].map(({ path }) => <link rel="stylesheet" href={path} />)}
      {isSignedIn && [frameScript, pagesScript].map(({ path }) => <script defer src={path} />)}
    </>,
  );
  const ownStyle = isSignedIn ? '' : `<style>${style.text}</style>`;
  return `<!doctype html>\n<html lang="en"><head>${head}${ownStyle}</head><body>${renderToString(body)}</body></html>\n`;
}
