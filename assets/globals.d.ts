import type Katex from 'katex';

declare global {
  /** The page loads KaTeX's own script before ours. */
  const katex: typeof Katex;
}
