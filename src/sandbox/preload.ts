const STANDARD = ['collections', 'datetime', 'decimal', 'fractions', 'itertools', 'math', 're'];
const SYMBOLIC = [...STANDARD, 'agent0_sandbox.warm_sympy'];
const SCIPY = ['integrate', 'linalg', 'optimize', 'special', 'stats'].map((name) => `scipy.${name}`);

/** What each kind of warm interpreter has imported. A fork costs in proportion to it. */
export const PRELOADS = {
  standard: STANDARD,
  symbolic: SYMBOLIC,
  numeric: [...SYMBOLIC, 'numpy', 'numpy.random', ...SCIPY],
};

export type InterpreterKind = keyof typeof PRELOADS;

/** A wrong guess costs only time: every kind can import everything. */
export function kindFor(code: string): InterpreterKind {
  if (/\b(numpy|scipy)\b/.test(code)) return 'numeric';
  return /\b(sympy|mpmath)\b/.test(code) ? 'symbolic' : 'standard';
}
