import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import regexp from 'eslint-plugin-regexp';
import tseslint from 'typescript-eslint';

const LAYERS = [
  'api',
  'domain',
  'kube',
  'temporal',
  'workflows',
  'activities',
  'watchers',
  'janitor',
  'kinds',
  'agent',
  'operator',
  'cli',
  'sandbox',
];

/**
 * The import rule of docs/architecture.md for one folder of `src`.
 * `uses`: the folders it may import. `types`: those it may import types from.
 * `lazily`: those it may import types from, and load with `import()`.
 * `packages`: a pattern for the only packages it may load; importing their types loads nothing.
 * `more`: further patterns.
 */
function layer(name, { uses = [], types = [], lazily = [], packages, more = [] }) {
  const forbidden = LAYERS.filter((other) => other !== name && !uses.includes(other));
  const patterns = forbidden.map((other) => ({
    regex: `^(\\.\\./)+${other}/`,
    allowTypeImports: types.includes(other) || lazily.includes(other),
    message: lazily.includes(other)
      ? `src/${name} may load src/${other} only with import().`
      : `src/${name} may import ${types.includes(other) ? 'only types' : 'nothing'} from src/${other}.`,
  }));
  if (packages) {
    patterns.push({
      regex: `^(?!\\.|(${packages})$)`,
      allowTypeImports: true,
      message: `src/${name} may not load this package.`,
    });
  }
  const dynamic = patterns.filter((_, index) => !lazily.includes(forbidden[index]));
  return {
    files: [`src/${name}/**/*.ts`],
    rules: restricting([...patterns, ...more], [...dynamic, ...more]),
  };
}

/**
 * A stand-in that took a name or a rule from the operator would agree with it even where both are wrong.
 * These files are in no layer, whose block this one would replace.
 */
function standIns(files) {
  const src = '^(\\.\\./)+(src/)?';
  const ours = LAYERS.filter((name) => !['kube', 'cli', 'sandbox'].includes(name)).join('|');
  const message = 'A stand-in has its own names and rules for what it plays, and takes only types from ours.';
  const patterns = [
    { regex: `${src}(?!(api|domain)/core/)(${ours})/`, allowTypeImports: true, message },
    { regex: `${src}cli/`, message },
    // It has Kruise's workloads too.
    {
      regex: `${src}api/core/apps\\.js$`,
      allowImportNames: ['controllerRevisions', 'daemonSets', 'deployments', 'replicaSets', 'statefulSets'],
      allowTypeImports: true,
      message,
    },
  ];
  return { files, rules: restricting(patterns) };
}

/** `dynamic`: the patterns that also hold for `import()`. */
function restricting(patterns, dynamic = patterns) {
  // The rule for imports does not see `import()`. A selector's pattern cannot hold a slash.
  const selectors = dynamic.map(({ regex, message }) => ({
    selector: `ImportExpression[source.value=/${regex.replaceAll('/', '\\x2F')}/]`,
    message,
  }));
  return {
    '@typescript-eslint/no-restricted-imports': ['error', { patterns }],
    'no-restricted-syntax': ['error', ...selectors],
  };
}

export default defineConfig(
  { ignores: ['dist'] },
  js.configs.recommended,
  { languageOptions: { globals: { URL: 'readonly', console: 'readonly', process: 'readonly' } } },
  {
    files: ['**/*.ts'],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { project: './tsconfig.check.json' } },
    rules: {
      eqeqeq: ['error', 'smart'],
      '@typescript-eslint/no-import-type-side-effects': 'error',
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unnecessary-condition': ['error', { allowConstantLoopConditions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['src/**/*.ts', 'bench/**/*.ts'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  {
    // One thread serves every request, so a pattern that is slow on one user's text stops them all.
    files: ['src/**/*.ts'],
    plugins: { regexp },
    rules: {
      'regexp/no-super-linear-backtracking': ['error', { report: 'potential' }],
      'regexp/no-super-linear-move': ['error', { report: 'potential', ignorePartial: false }],
    },
  },
  { files: ['test/**/*.ts'], rules: { '@typescript-eslint/no-non-null-assertion': 'off' } },
  layer('api', { packages: 'zod' }),
  layer('domain', {
    uses: ['api'],
    packages: 'zod|yaml|croner|ajv|re2js|jsonpath-rfc9535|@prometheus-io/lezer-promql',
  }),
  layer('kube', {
    uses: ['api'],
    packages: 'node:.*|@kubernetes/client-node|@exodus/bytes/.*|hpagent|socks-proxy-agent|yaml|zod',
  }),
  layer('temporal', { uses: ['api', 'kube'] }),
  layer('workflows', {
    uses: ['api', 'domain'],
    types: ['activities'],
    packages: '@temporalio/(workflow|common)',
  }),
  layer('activities', { uses: ['api', 'domain', 'kube'] }),
  {
    ...layer('activities', {
      uses: ['api', 'domain', 'kube'],
      more: [{ regex: '^\\.\\./(?!\\.\\./)', message: 'The engine knows no kind.' }],
    }),
    files: ['src/activities/engine/*.ts'],
  },
  layer('watchers', { uses: ['api', 'domain', 'kube', 'temporal'] }),
  layer('janitor', { uses: ['api', 'domain', 'kube'], packages: 'node:.*' }),
  layer('kinds', {
    uses: ['api'],
    lazily: ['domain', 'activities', 'watchers', 'janitor', 'cli'],
    packages: 'node:.*',
  }),
  layer('agent', { uses: ['api', 'domain', 'kube'], packages: 'node:.*|@grpc/.*' }),
  layer('operator', {
    uses: ['api', 'domain', 'kube', 'temporal', 'activities', 'watchers', 'janitor', 'kinds'],
  }),
  layer('sandbox', { uses: LAYERS.filter((name) => name !== 'cli') }),
  standIns([
    'src/sandbox/kubeblocks/**/*.ts',
    'test/stand-ins/{kruise,traffic}/**/*.ts',
    'test/ops-request/legacy/stand-in/**/*.ts',
    'test/ops-request/legacy/{catalog,wire}.ts',
    'test/image-namespace/tke-stand-in.ts',
  ]),
);
