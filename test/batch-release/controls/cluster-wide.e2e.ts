import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { Annotation, ROLLOUTS_WEBHOOK } from '../../../src/api/batch-release/wire.js';
import { deployments } from '../../../src/api/core/apps.js';
import { type ApiResource, refOf } from '../../../src/api/core/meta.js';
import { mutatingWebhooks } from '../../../src/api/core/objects.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { packageFile } from '../../../src/sandbox/sandglass.js';
import { simulatedCluster } from '../../support/cluster.js';
import { passes } from '../../support/eventually.js';
import { Fixture } from '../../support/fixture.js';
import { replicaSetsOf, rolling } from '../fixture/deployments.js';
import { deployment } from '../fixture/drivers.js';
import { TestWorkload } from '../fixture/workload.js';
import { looksAgain, pending, releaseWith } from './helpers.js';

const KINDS = ['--kinds', 'BatchRelease'];
const { apiVersion } = mutatingWebhooks;
const policies: ApiResource = {
  apiVersion,
  kind: 'ValidatingAdmissionPolicy',
  plural: 'validatingadmissionpolicies',
  namespaced: false,
};
const bindings: ApiResource = {
  ...policies,
  kind: 'ValidatingAdmissionPolicyBinding',
  plural: 'validatingadmissionpolicybindings',
};

// These objects are seen from every namespace, so the tests run one at a time and remove them.
describe('BatchRelease beside cluster-wide objects', () => {
  let sandbox: Sandbox;
  let fixture: Fixture;

  before(async () => {
    sandbox = await simulatedCluster();
  });
  beforeEach(async () => {
    fixture = await new Fixture(sandbox).open();
  });
  afterEach(() => fixture.close());

  async function installRollouts() {
    const configuration = await sandbox.kube.create(mutatingWebhooks, {
      metadata: { name: ROLLOUTS_WEBHOOK },
    });
    fixture.own(mutatingWebhooks, configuration);
    return configuration;
  }

  async function releaseBesideRollouts(...args: string[]) {
    const configuration = await installRollouts();
    const [workload] = await Promise.all([
      pending(fixture, deployment),
      fixture.startOperator({ args: [...KINDS, ...args] }),
    ]);
    return { configuration, workload, release: await releaseWith(workload, {}) };
  }

  it("stands down, and says why, for as long as Kruise Rollouts' webhook configuration exists", async () => {
    const { configuration, workload, release } = await releaseBesideRollouts();
    assert.match((await release.event('StandingDown')).message ?? '', /--kruise-rollouts/);
    const { status, metadata } = await release.read();
    assert.deepEqual([status, metadata.finalizers, await workload.marks()], [undefined, undefined, []]);

    await sandbox.kube.delete(mutatingWebhooks, refOf(configuration));
    await release.batch(0);
  });

  it('with --kruise-rollouts share, annotates the Deployment and moves no pod', async () => {
    const { workload, release } = await releaseBesideRollouts('--kruise-rollouts', 'share');
    await workload.until('to be annotated', ({ metadata }) =>
      metadata.annotations?.[Annotation.deploymentStrategy]?.includes('"partition":1'),
    );
    await workload.settles({ v1: 3 });
    await looksAgain(release);
    await looksAgain(release);
    assert.equal((await replicaSetsOf(workload)).length, 1);
  });

  it('with --kruise-rollouts ignore, releases as if it were alone', async () => {
    const { workload, release } = await releaseBesideRollouts('--kruise-rollouts', 'ignore');
    await release.batch(0);
    await workload.settles({ v1: 2, v2: 1 });
  });

  it('the admission policy denies a resume with our Recreate, and allows our promotion', async () => {
    const text = await readFile(packageFile('deploy/policies/no-resume-with-recreate.yaml'), 'utf8');
    const [policy, binding] = parseAllDocuments(text).map((document) => document.toJS() as { spec: object });
    const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': fixture.namespace } };
    const scoped = { ...binding, spec: { ...binding?.spec, matchResources: { namespaceSelector } } };
    const [appliedPolicy, appliedBinding] = await sandbox.apply([policy!, scoped]);
    fixture.own(policies, appliedPolicy!);
    fixture.own(bindings, appliedBinding!);
    await fixture.startOperator({ args: KINDS });

    const releases = [rolling(1, 0), { type: 'Recreate' }].map(async (strategy) => {
      const workload = await TestWorkload.pending(fixture, deployment, { replicas: 3, spec: { strategy } });
      const release = await releaseWith(workload, {});
      await release.batch(0);
      // A dry run, since the API server takes a moment to load a policy.
      const path = `/apis/apps/v1/namespaces/${fixture.namespace}/${deployments.plural}/${workload.name}`;
      const resume = { contentType: 'application/merge-patch+json', body: { spec: { paused: false } } };
      await passes('the policy to deny a resume', () =>
        assert.rejects(
          sandbox.kube.request({ method: 'PATCH', path, query: { dryRun: 'All' }, ...resume }),
          /resuming it would stop all of its old pods/,
        ),
      );

      await release.promote();
      await release.completed();
      await workload.settles({ v2: 3 });
      assert.deepEqual((await workload.read()).spec.strategy, strategy);
    });
    await Promise.all(releases);
  });
});
