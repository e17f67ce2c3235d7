import { defineConfig, type OxlintOverride } from 'oxlint';

/** The folders of src/. Each imports only those before it, types included. */
export const LAYERS = [
  'core',
  'stats',
  'sandbox',
  'models',
  'store',
  'datasets',
  'scorers',
  'environments',
  'agents',
  'benchmarks',
  'engine',
  'reports',
  'jobs',
  'activities',
  'workflows',
  'worker.ts',
  'runtime',
  'viewer',
  'index.ts',
  'cli',
];

interface Restriction {
  group: string[];
  message: string;
  allowTypeImports?: boolean;
}

const NO_TEMPORAL: Restriction = {
  group: ['@temporalio/**'],
  message: 'Before activities/, only engine/temporal/ knows of Temporal.',
};

const DETERMINISTIC: Restriction[] = [
  { group: ['../activities/**'], allowTypeImports: true, message: 'Workflows import activities as types only.' },
  {
    group: ['node:*', '../store/**', '@temporalio/client', '@temporalio/worker', '@temporalio/activity'],
    message: 'Workflow code is deterministic and does no I/O.',
  },
];

/** As in Temporal's samples, the type of a set of activities is inferred from the factory that makes it. */
const ACTIVITY_FACTORIES = [
  'Model',
  'Sandbox',
  'Trainer',
  'Training',
  'Schedule',
  'Coevolution',
  'Search',
  'Inspection',
].map((name) => `create${name}Activities`);

const globOf = (layer: string): string => (layer.endsWith('.ts') ? layer : `${layer}/**`);

function restrict(layer: string, more: Restriction[], files = `src/${globOf(layer)}`): OxlintOverride {
  const later = LAYERS.slice(LAYERS.indexOf(layer) + 1);
  const order = {
    group: later.flatMap((name) => [`./${globOf(name)}`, `../**/${globOf(name)}`]),
    message: `${layer} may import only the layers before it. oxlint.config.ts has their order.`,
  };
  return { files: [files], rules: { 'no-restricted-imports': ['error', { patterns: [order, ...more] }] } };
}

export default defineConfig({
  plugins: ['typescript', 'unicorn', 'oxc', 'import', 'vitest'],
  categories: { correctness: 'error' },
  rules: {
    eqeqeq: 'error',
    'import/no-cycle': 'error',
    'typescript/no-explicit-any': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
    'typescript/consistent-type-imports': 'error',
    'vitest/expect-expect': ['error', { assertFunctionNames: ['expect', 'expect*', 'fc.assert'] }],
    'vitest/valid-expect': ['error', { maxArgs: 2 }],
  },
  // Where several overrides match a file, the last one wins.
  overrides: [
    {
      files: ['src/**/*.{ts,tsx}', 'bench/**/*.ts'],
      rules: {
        'typescript/explicit-function-return-type': [
          'error',
          { allowExpressions: true, allowedNames: ACTIVITY_FACTORIES },
        ],
      },
    },
    ...LAYERS.slice(0, -1).map((layer, index) =>
      restrict(layer, index < LAYERS.indexOf('activities') ? [NO_TEMPORAL] : []),
    ),
    restrict('engine', [], 'src/engine/temporal/**'),
    restrict('workflows', DETERMINISTIC),
    {
      files: ['**/*.test.ts', 'test/**'],
      rules: { 'typescript/explicit-function-return-type': 'off', 'no-restricted-imports': 'off' },
    },
  ],
});
