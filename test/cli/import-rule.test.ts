import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { packageFile } from '../../src/sandbox/sandglass.js';

const CASES: [folder: string, code: string, expected: 'allows' | 'refuses'][] = [
  ['api/kind', "import type { A } from '../../domain/conditions.js';", 'refuses'],
  ['temporal', "import type { A } from '../operator/config.js';", 'refuses'],
  ['domain/kind', "import { a } from '../../kube/client.js';", 'refuses'],
  ['domain/kind', "import { a } from 'node:fs';", 'refuses'],
  ['domain/kind', "import { z } from 'zod';", 'allows'],
  ['workflows/kind', "import { a } from '../../activities/engine/step.js';", 'refuses'],
  ['workflows/kind', "import type { A } from '../../activities/engine/step.js';", 'allows'],
  ['workflows', "export * from '@kubernetes/client-node';", 'refuses'],
  ['kube', "import { a } from '../domain/conditions.js';", 'refuses'],
  ['watchers', "import { a } from '../activities/engine/step.js';", 'refuses'],
  ['janitor', "import { a } from '@temporalio/client';", 'refuses'],
  ['agent', "import { a } from '@temporalio/client';", 'refuses'],
  ['agent', "await import('@temporalio/client');", 'refuses'],
  ['agent', "await import('../kube/client.js');", 'allows'],
  ['operator', "import { a } from '../sandbox/sandbox.js';", 'refuses'],
  ['operator', "await import('../sandbox/sandbox.js');", 'refuses'],
  ['cli', "await import('../sandbox/sandbox.js');", 'allows'],
  ['activities/kind', "import { a } from '../../watchers/routes.js';", 'refuses'],
  ['activities/kind', "import { a } from '../engine/step.js';", 'allows'],
  ['activities/engine', "import type { A } from '../batch-release/model.js';", 'refuses'],
  ['activities/engine', "import { a } from '../../kinds/index.js';", 'refuses'],
  ['activities/engine', "import { a } from '../../kube/client.js';", 'allows'],
  ['kinds', "import { a } from '../api/workloads.js';", 'allows'],
  ['kinds', "import { a } from '../watchers/routes.js';", 'refuses'],
  ['kinds', "import type { A } from '../watchers/routes.js';", 'allows'],
  ['kinds', "await import('../watchers/routes.js');", 'allows'],
  ['kinds', "await import('../sandbox/sandbox.js');", 'refuses'],
  ['kinds', "import { a } from '@temporalio/client';", 'refuses'],
  ['agent', "import { a } from '../kinds/index.js';", 'refuses'],
  ['operator', "import { a } from '../kinds/index.js';", 'allows'],
  ['sandbox', "import { a } from '../kinds/index.js';", 'allows'],
  ['sandbox', "import { a } from '../cli/session.js';", 'refuses'],
  ['sandbox', "await import('../cli/session.js');", 'refuses'],
  ['sandbox/kubeblocks', "import type { A } from '../../cli/session.js';", 'refuses'],
];

describe('the import rule', () => {
  const eslint = new ESLint({
    cwd: packageFile(''),
    // The snippets are in no project, and the rule needs no types.
    overrideConfig: tseslint.configs.disableTypeChecked,
    ruleFilter: ({ ruleId }) => ruleId.includes('no-restricted-'),
  });

  for (const [folder, code, expected] of CASES) {
    it(`${expected} in ${folder}: ${code}`, async () => {
      const [result] = await eslint.lintText(code, { filePath: `src/${folder}/snippet.ts` });
      assert.deepEqual([result?.fatalErrorCount, result?.errorCount], [0, expected === 'refuses' ? 1 : 0]);
    });
  }
});

describe('the rule against import circles', () => {
  const { scripts } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as {
    scripts: Record<string, string>;
  };
  const program = join(
    dirname(createRequire(import.meta.url).resolve('dpdm/package.json')),
    'lib/bin/dpdm.js',
  );
  const cases: [back: string, expected: 'allows' | 'refuses'][] = [
    ['export {};', 'allows'],
    ["import { a } from './a.js';", 'refuses'],
    ["import type { A } from './a.js';", 'refuses'],
    ["await import('./a.js');", 'refuses'],
  ];

  for (const [back, expected] of cases) {
    it(`${expected}, in a file that a.ts imports: ${back}`, () => {
      const cwd = mkdtempSync(join(tmpdir(), 'sandglass-circles-'));
      try {
        mkdirSync(join(cwd, 'src'));
        copyFileSync(packageFile('tsconfig.json'), join(cwd, 'tsconfig.json'));
        writeFileSync(join(cwd, 'src/a.ts'), "import './b.js';");
        writeFileSync(join(cwd, 'src/b.ts'), back);
        const args = scripts['lint:circles']!.replaceAll("'", '').split(' ').slice(1);
        const { status, stdout } = spawnSync(process.execPath, [program, ...args], { cwd, encoding: 'utf8' });
        assert.deepEqual(
          [status, stdout.includes('src/b.ts')],
          expected === 'refuses' ? [1, true] : [0, false],
        );
      } finally {
        rmSync(cwd, { recursive: true });
      }
    });
  }
});
