const STANDARD = ['collections', 'datetime', 'decimal', 'fractions', 'itertools', 'math', 'random', 're'];
// SymPy imports the last three only when it first simplifies or solves, which every fork would do anew.
const SYMBOLIC = [
  ...STANDARD,
  'sympy',
  'sympy.abc',
  'sympy.physics.units',
  'sympy.tensor.tensor',
  'sympy.sets.setexpr',
];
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
