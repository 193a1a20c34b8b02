import assert from 'node:assert/strict';
import { ESLint } from 'eslint';
import tseslint from 'typescript-eslint';
import { packageFile } from '../../src/sandbox/sandglass.js';

const KUBEBLOCKS = 'src/sandbox/kubeblocks/pods.ts';
const LEGACY = 'test/ops-request/legacy/stand-in/workload.ts';
const KRUISE = 'test/stand-ins/kruise/pods.ts';
const TKESTACK = 'test/image-namespace/tke-stand-in.ts';

const CASES: [file: string, code: string, verdict: 'allows' | 'refuses'][] = [
  [KUBEBLOCKS, "import { instancesOf } from '../../api/ops-request/instances.js';", 'refuses'],
  [KUBEBLOCKS, "await import('../../api/ops-request/wire.js');", 'refuses'],
  [KUBEBLOCKS, "import { callAgent } from '../../activities/ops-request/kbagent.js';", 'refuses'],
  [KUBEBLOCKS, "import type { Cluster } from '../../api/ops-request/kubeblocks.js';", 'allows'],
  [KUBEBLOCKS, "import { isPodReady } from '../../api/core/pod.js';", 'allows'],
  [KUBEBLOCKS, "import { WorkQueue } from '../../kube/work-queue.js';", 'allows'],
  [LEGACY, "import { Label } from '../../../../src/api/ops-request/wire.js';", 'refuses'],
  [LEGACY, "import { Label } from '../../../../src/sandbox/kubeblocks/wire.js';", 'allows'],
  [KRUISE, "import { cloneSets } from '../../../src/api/core/apps.js';", 'refuses'],
  [KRUISE, "import * as apps from '../../../src/api/core/apps.js';", 'refuses'],
  [KRUISE, "import { type CloneSet, controllerRevisions } from '../../../src/api/core/apps.js';", 'allows'],
  [TKESTACK, "export { PROJECT } from '../../src/api/image-namespace/wire.js';", 'refuses'],
];

describe('the import rule for stand-ins', () => {
  const eslint = new ESLint({
    cwd: packageFile(''),
    // The rule needs no types.
    overrideConfig: tseslint.configs.disableTypeChecked,
    ruleFilter: ({ ruleId }) => ruleId.includes('no-restricted-'),
  });

  for (const [filePath, code, verdict] of CASES) {
    it(`${verdict} in ${filePath}: ${code}`, async () => {
      const [result] = await eslint.lintText(code, { filePath });
      assert.deepEqual([result?.fatalErrorCount, result?.errorCount], [0, verdict === 'refuses' ? 1 : 0]);
    });
  }
});
