import assert from 'node:assert/strict';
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
