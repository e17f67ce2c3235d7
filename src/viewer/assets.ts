import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../core/process-env.ts';
import { readMathStyle, readScript, readStyle } from '../reports/pages/assets.ts';

interface Asset {
  /** It changes with the text, so a browser may keep the text for ever. */
  path: string;
  type: string;
  text: string;
}

function asset(name: string, text: string): Asset {
  const type = `text/${name.endsWith('.css') ? 'css' : 'javascript'}; charset=utf-8`;
  return { path: `/assets/${hash('sha256', text).slice(0, 12)}-${name}`, type, text };
}

export const ASSETS = {
  mathStyle: asset('mathematics.css', readMathStyle()),
  style: asset('style.css', readStyle() + readFileSync(join(PACKAGE_ROOT, 'assets/viewer.css'), 'utf8')),
  frameScript: asset('viewer.js', readScript('viewer')),
  pagesScript: asset('pages.js', readScript('pages')),
};
