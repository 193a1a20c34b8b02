import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chartFiles } from '../../scripts/chart-files.js';
import { plainManifests } from '../../scripts/plain-manifests.js';
import { POLICIES } from '../../src/kinds/roles.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { type Manifest, manifestsIn, podOf, render } from './manifests.js';
import { ROOT, run } from './support.js';

describe("the chart's lists of kinds and rights", () => {
  it('are what the descriptors give', async () => {
    for (const [file, text] of Object.entries(await chartFiles()))
      assert.ok(
        (await readFile(join(ROOT, 'deploy', file), 'utf8')) === text,
        `deploy/${file} differs from src/kinds: run \`npm run manifests\``,
      );
  });
});

describe('the plain manifests', () => {
  let applied: Manifest[];
  before(async () => {
    applied = manifestsIn(await run(await findProgram('kubectl'), ['kustomize', join(ROOT, 'deploy')]));
  });

  it('are what the chart renders', async () => {
    for (const [file, text] of Object.entries(await plainManifests()))
      assert.ok(
        (await readFile(join(ROOT, 'deploy', file), 'utf8')) === text,
        `deploy/${file} differs from the chart: run \`npm run manifests\``,
      );
  });

  it("give the agent no more of the node than the chart's has", async () => {
    assert.deepEqual(podOf(applied, 'agent'), podOf(await render(), 'agent'));
  });

  it('have every validating policy, and nothing that Kubernetes 1.30 lacks', () => {
    const validating = POLICIES.filter(({ type }) => type === 'validating').length;
    const count = (kind: string): number => applied.filter((each) => each.kind === kind).length;
    assert.deepEqual(
      ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding', 'MutatingAdmissionPolicy'].map(count),
      [validating, validating, 0],
    );
  });

  it('leave every setting of the operator to the Secret, which a variable would override', () => {
    const { env, envFrom } = podOf(applied, 'operator').containers[0]!;
    assert.deepEqual(
      env?.map(({ name }) => name),
      ['SANDGLASS_REPLICA_NAME', 'NODE_OPTIONS'],
    );
    assert.deepEqual(envFrom, [{ secretRef: { name: 'sandglass' } }]);
  });

  it('keep the selectors of the first release, which cannot be changed', () => {
    assert.deepEqual(
      applied.flatMap(({ spec }) => (spec?.template ? spec.selector : [])),
      ['operator', 'agent'].map((component) => ({
        matchLabels: { 'app.kubernetes.io/name': 'sandglass', 'app.kubernetes.io/component': component },
      })),
    );
  });
});
