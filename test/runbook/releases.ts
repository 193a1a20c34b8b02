import assert from 'node:assert/strict';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { policyBindings, validatingPolicies } from '../../src/api/core/admission.js';
import { actionsOf } from '../../src/api/core/audit.js';
import type { Step } from '../../src/api/runbook/schema.js';
import { deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { templateOf } from '../batch-release/fixture/template.js';
import { type Driver, TestWorkload } from '../batch-release/fixture/workload.js';
import { createCheck, TestPolicy } from '../release-policy/fixture.js';
import { passes } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';
import { addPerson, phasesOf, type Scenario, TestRun } from './fixture.js';
import { doomed } from './helpers.js';

const DRIVERS = [deployment, statefulSet] as Driver[];

function create(fixture: Fixture, driver = deployment as Driver): Promise<TestWorkload> {
  return TestWorkload.create(fixture, driver, { replicas: 2 });
}

function ship({ ref }: TestWorkload, terms?: object, name = 'ship'): Step {
  return { name, release: { workloadRef: ref, images: { app: 'app:v2' }, batches: [1, '100%'], ...terms } };
}

const SLOWLY = { soak: '1h,0s' };

/** The release of this attempt, once it rests after its first batch. */
async function soaking(run: TestRun, attempt?: number): Promise<TestRelease> {
  const isMade = ({ steps }: Awaited<ReturnType<TestRun['until']>>) =>
    steps?.[0]?.attempt === attempt && steps?.[0]?.request;
  const { steps } = await run.until('to have made its release', isMade);
  const release = await TestRelease.named(run.fixture, steps![0]!.request!.name);
  await release.reason('Soaking');
  return release;
}

async function isFreeOn(workload: TestWorkload, version: string): Promise<void> {
  await workload.settles({ [version]: 2 });
  assert.deepEqual(
    [await workload.version(), await workload.isHeld(), await workload.claimant()],
    [version, false, undefined],
  );
}

async function forbidNewImages({ fixture, name }: TestWorkload): Promise<void> {
  const { namespace, kube } = fixture;
  const metadata = { name: namespace };
  const matchConstraints = {
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    resourceRules: [
      {
        apiGroups: ['apps'],
        apiVersions: ['v1'],
        resources: ['deployments'],
        operations: ['CREATE', 'UPDATE'],
      },
    ],
  };
  const validations = [
    {
      expression: "object.spec.template.spec.containers[0].image == 'app:v1'",
      message: 'only v1 is allowed',
    },
  ];
  const policy = { metadata, spec: { matchConstraints, validations } };
  await fixture.create(validatingPolicies, policy);
  await fixture.create(policyBindings, {
    metadata,
    spec: { policyName: namespace, validationActions: ['Deny'] },
  });
  const spec = { selector: { matchLabels: { app: name } }, template: templateOf(name, 'v2') };
  const probe = { metadata: { namespace, name: 'probe' }, spec };
  await passes('it to be in force', () =>
    assert.rejects(kube.create(deployment.resource, probe, { dryRun: 'All' }), /only v1/),
  );
}

export function releases(scenario: Scenario): void {
  for (const driver of DRIVERS) {
    const { kind } = driver.resource;

    scenario(`${kind}: a version is promoted, and its undo is the one before`, async (fixture) => {
      const web = await create(fixture, driver);
      const run = await TestRun.start(fixture, { steps: [ship(web), doomed('bad')] });
      await run.reason('Held');
      await isFreeOn(web, 'v2');
      await run.steer('undo');
      assert.equal(phasesOf(await run.ends('Failed', 'Undone')).at(-1), 'undo ship Succeeded');
      await isFreeOn(web, 'v1');
    });

    scenario(
      `${kind}: a release that is aborted fails its step, and a retry goes by batches again`,
      async (fixture) => {
        const web = await create(fixture, driver);
        const run = await TestRun.start(fixture, { steps: [ship(web, SLOWLY)] });
        const seen = web.record();
        await (await soaking(run)).annotate({ [Control.abort]: 'true' });
        await run.reason('Held');
        await run.steer('retry');
        const second = await soaking(run, 1);
        await web.settles({ v1: 1, v2: 1 });
        assert.equal(seen.most('v2'), 1);
        await second.annotate({ [Control.soak]: null });
        assert.deepEqual((await run.ends('Succeeded')).steps?.[0]?.formerImages, { app: 'app:v1' });
        await isFreeOn(web, 'v2');
      },
    );

    scenario(`${kind}: an undo aborts the release, and leaves the workload as it was`, async (fixture) => {
      const web = await create(fixture, driver);
      const run = await TestRun.start(fixture, { steps: [ship(web, SLOWLY)] });
      const seen = web.record();
      await soaking(run);
      await run.steer('undo');
      assert.deepEqual(phasesOf(await run.ends('Failed', 'Undone')), ['ship Failed', 'undo ship Succeeded']);
      await isFreeOn(web, 'v1');
      assert.equal(seen.most('v2'), 1);
    });

    scenario(`${kind}: deleting the run gives no further pod the version`, async (fixture) => {
      const web = await create(fixture, driver);
      const run = await TestRun.start(fixture, { steps: [ship(web, SLOWLY)] });
      const seen = web.record();
      const release = await soaking(run);
      await run.delete();
      await run.gone();
      // The garbage collector may not know of runs yet.
      await release.delete();
      await web.settles({ v1: 2 });
      assert.equal(seen.most('v2'), 1);
    });
  }

  scenario('an abort of a run that a stalled release holds takes the version out', async (fixture) => {
    const web = await create(fixture);
    const checks = [await createCheck(fixture, { query: 'vector(2)', max: 1, failureLimit: 1 })];
    const run = await TestRun.start(fixture, { steps: [ship(web, { ...SLOWLY, checks })] });
    assert.match((await run.reason('Held')).message, /is 2, expected at most 1/);
    await web.has({ v1: 1, v2: 1 });
    await run.steer('abort');
    await run.ends('Aborted');
    await web.settles({ v1: 2 });
  });

  scenario(
    'an image that admission refuses fails the step, and the run leaves no hold behind',
    async (fixture) => {
      const web = await create(fixture);
      await forbidNewImages(web);
      const run = await TestRun.start(fixture, { steps: [ship(web)] });
      assert.match((await run.reason('Held')).message, /only v1 is allowed/);
      await run.steer('skip');
      await run.ends('Succeeded');
      await passes('its release to go', async () => assert.deepEqual(await run.made(batchReleases), []));
      await isFreeOn(web, 'v1');
    },
  );

  scenario('two steps that release one version of a workload together make one release', async (fixture) => {
    const web = await create(fixture);
    const run = await TestRun.start(fixture, {
      steps: [{ name: 'both', parallel: [ship(web, {}, 'a'), ship(web, {}, 'b')] }],
    });
    const messages = (await run.ends('Succeeded')).steps!.map(({ message }) => message).join('\n');
    assert.match(messages, /^BatchRelease \S+ has succeeded\n\S+ already runs app:v2$/);
    await isFreeOn(web, 'v2');
  });

  scenario(
    'under a policy, release is refused, and promote approves the release that waits',
    async (fixture) => {
      const [web, alice] = [await create(fixture), await addPerson(fixture, 'alice')];
      const policy = await TestPolicy.over(web);
      const promote = { name: 'go', promote: { workloadRef: web.ref } };
      const run = await TestRun.start(fixture, { steps: [ship(web), promote] }, { by: alice });
      assert.match((await run.reason('Held')).message, /is under ReleasePolicy \S+, .* Use a promote step/);
      await run.steer('skip');
      await run.step('go', { phase: 'Failed', reason: 'NoRelease' });
      await run.reason('Held');

      await web.change('v2');
      const release = await policy.release(1);
      await release.reason('WaitingForApproval');
      await run.steer('retry');
      await run.ends('Succeeded');
      await web.settles({ v2: 2 });
      assert.deepEqual(
        actionsOf(await release.read()).map(({ verb, by }) => [verb, by]),
        [['promote', alice.name]],
      );
      assert.deepEqual(await run.made(batchReleases), []);
    },
  );
}
