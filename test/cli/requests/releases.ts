import assert from 'node:assert/strict';
import { type BatchRelease, batchReleases, Control } from '../../../src/api/batch-release/wire.js';
import { ACTIONS } from '../../../src/api/core/audit.js';
import { POLICY_LABEL, releasePolicies } from '../../../src/api/release-policy/wire.js';
import { writeCondition } from '../../../src/domain/conditions.js';
import { canariesOf } from '../../batch-release/fixture/deployments.js';
import { daemonSet, deployment, statefulSet } from '../../batch-release/fixture/drivers.js';
import { conditionOf, TestRelease } from '../../batch-release/fixture/release.js';
import { broken, templateOf } from '../../batch-release/fixture/template.js';
import { type Driver, TestWorkload } from '../../batch-release/fixture/workload.js';
import { advancedDaemonSet, advancedStatefulSet, cloneSet } from '../../batch-release/kruise/drivers.js';
import { TestPolicy } from '../../release-policy/fixture.js';
import { eventually } from '../../support/eventually.js';
import { type Fixture, uniqueName } from '../../support/fixture.js';
import type { Scenario, User } from '../user.js';

const KINDS: [kind: string, driver: Driver, flags?: string][] = [
  ['deploy', deployment, ' --style Canary'],
  ['deployments.apps', deployment, ' --style BlueGreen'],
  ['sts', statefulSet],
  ['daemonsets', daemonSet],
  ['clone', cloneSet],
  ['asts', advancedStatefulSet],
  ['ads', advancedDaemonSet],
];

export async function releasesOf({ fixture, name }: TestWorkload): Promise<BatchRelease[]> {
  return (await fixture.list(batchReleases)).filter(({ spec }) => spec?.workloadRef?.name === name);
}

export async function releaseOf({ fixture, name }: TestWorkload): Promise<TestRelease> {
  const watch = await fixture.watch(batchReleases);
  const { metadata } = await eventually(`a release of ${name}`, () =>
    watch.stored().find(({ spec }) => spec?.workloadRef?.name === name),
  );
  return TestRelease.named(fixture, metadata.name);
}

export function web(fixture: Fixture, replicas = 3): Promise<TestWorkload> {
  return TestWorkload.create<Awaited<ReturnType<TestWorkload['read']>>>(fixture, deployment, { replicas });
}

export function waitsAfter(release: TestRelease, index: number): Promise<BatchRelease> {
  return release.until(
    `to wait for approval after batch ${index}`,
    (each) =>
      each.status?.canaryStatus?.currentBatch === index && conditionOf(each)?.reason === 'WaitingForApproval',
  );
}

/** Resolves when one pod has v2, and the release waits. */
export async function gated(user: User, app: TestWorkload, flags = ''): Promise<TestRelease> {
  const line = `release ${app.name} --image app:v2 --batches 1,2,100% --manual --wait=false${flags}`;
  const { stdout } = await user.runs(line);
  const release = await releaseOf(app);
  assert.equal(stdout, `release/${release.ref.name}\n`);
  await waitsAfter(release, 0);
  return release;
}

export function releases(scenario: Scenario): void {
  scenario('promote allows one batch, and --full the rest with their soaks', async (user, fixture) => {
    const app = await web(fixture, 4);
    const release = await gated(user, app, ' --batches 1,2,3,100% --soak 1s');
    assert.match((await user.runs(`promote deploy/${app.name}`)).stdout, /may go on to batch 2 of 4/);
    await waitsAfter(release, 1);
    await app.settles({ v1: 2, v2: 2 });
    await user.runs(`promote br/${release.ref.name} --full`);
    await release.completed();
    const soaking = release.versions.filter((each) => conditionOf(each)?.reason === 'Soaking');
    assert.ok(soaking.some(({ status }) => status?.canaryStatus?.currentBatch === 2));
    await user.isRefused(`promote deploy/${app.name}`, /already completed/);
  });

  scenario('the next version supersedes one, with its own plan and no approval', async (user, fixture) => {
    const app = await web(fixture, 4);
    const pods = app.record();
    const first = user.starts(`release ${app.name} --image app:v2 --batches 1,2,100% --manual`);
    const release = await releaseOf(app);
    await waitsAfter(release, 0);
    await user.runs(`promote deploy/${app.name}`);
    await waitsAfter(release, 1);

    await user.runs(`release ${app.name} --image app:v3 --batches 1,100% --manual --wait=false`);
    assert.match(await first.exits(1), /Superseded/);
    await waitsAfter(release, 0);
    await app.someOn('v3');
    assert.deepEqual([pods.most('v2'), pods.most('v3')], [2, 1]);
    assert.equal((await releasesOf(app)).length, 1);
    assert.equal((await release.read()).metadata.annotations?.[Control.paused], undefined);
  });

  scenario('abort returns the pods, a retry has no approval, and undo ends it', async (user, fixture) => {
    const app = await web(fixture);
    const release = await gated(user, app);
    await user.runs(`promote deploy/${app.name}`);
    await waitsAfter(release, 1);
    await user.runs(`abort deploy/${app.name}`);
    await release.reason('Aborted');
    await app.settles({ v1: 3 });

    const pods = app.record();
    await user.runs(`retry releases/${release.ref.name}`);
    await waitsAfter(release, 0);
    await app.someOn('v2');
    assert.equal(pods.most('v2'), 1);
    await user.runs(`cancel deploy/${app.name}`);
    await release.reason('Aborted');
    await user.runs(`undo deploy/${app.name}`);
    await release.completed('RolledBack');
    await app.settles({ v1: 3 });
    assert.deepEqual([await app.version(), await app.marks()], ['v1', []]);
  });

  scenario('an aborted version whose template we took back can be released again', async (user, fixture) => {
    const app = await TestWorkload.create(fixture, daemonSet, { replicas: 2 });
    const line = `release ds/${app.name} --image app:v2 --batches 1,100%`;
    await user.runs(`${line} --manual --wait=false`);
    const release = await releaseOf(app);
    await waitsAfter(release, 0);
    await user.runs(`abort ds/${app.name}`);
    await release.reason('Aborted');
    assert.match((await user.runs(`undo ds/${app.name}`)).stdout, /stays held until: kubectl delete/);
    await user.runs(line);
    await release.completed();
  });

  scenario('a raised batchPartition does not carry over, and promote steers it', async (user, fixture) => {
    const app = await TestWorkload.pending(fixture, statefulSet, { replicas: 3 });
    const release = await TestRelease.create(app, { batches: [1, 2, '100%'], batchPartition: 1 });
    await waitsAfter(release, 1);
    const pods = app.record();
    await user.runs(`release sts/${app.name} --image app:v3 --batches 1,2,100% --wait=false`);
    await waitsAfter(release, 0);
    await app.someOn('v3');
    assert.equal(pods.most('v3'), 1);
    await user.runs(`promote sts/${app.name}`);
    await waitsAfter(release, 1);
    await user.runs(`promote sts/${app.name} --full`);
    await release.completed();
    await app.settles({ v3: 3 });
  });

  scenario('it outlasts --timeout, Ctrl-C and a pause, and is attached to again', async (user, fixture) => {
    const app = await web(fixture, 2);
    const release = await gated(user, app, ' --batches 1,100%');
    const again = `release ${app.name} --image app:v2`;
    assert.match((await user.runs(`${again} --timeout 1s`, 3)).stderr, /Attaching[^]*Still running/);
    const impatient = user.starts(again);
    await impatient.shows(/WaitingForApproval/);
    impatient.interrupt();
    assert.match(await impatient.exits(130), /The request itself goes on/);

    assert.match((await user.runs(`abort deploy/${app.name} --dry-run`)).stdout, /dry run/);
    const paused = await user.json<BatchRelease>(`pause deploy/${app.name}`);
    assert.equal(paused.metadata.annotations?.[Control.paused], 'true');
    await user.runs(`promote deploy/${app.name}`);
    await release.reason('Paused');
    await app.settles({ v1: 1, v2: 1 });
    const patient = user.starts(again);
    await patient.shows(/Paused/);
    await user.runs(`resume deploy/${app.name}`);
    await patient.exits(0);
    assert.equal((await releasesOf(app)).length, 1);
  });

  scenario('several images go live once, and undo puts them back', async (user, fixture) => {
    const name = uniqueName('pair');
    const containers = ['app', 'proxy'].map((each) => ({ name: each, image: `${each}:v1` }));
    const spec = { template: templateOf(name, 'v1', { containers }) };
    const app = await TestWorkload.create(fixture, deployment, { name, replicas: 2, spec });
    const line = `release deployment ${name} --image app=app:v2 --image proxy=proxy:v7 --batches 1,100%`;
    assert.equal((await user.json<BatchRelease>(line)).status?.phase, 'Completed');
    await app.settles({ v2: 2 });
    assert.deepEqual(
      app.pods().map((pod) => pod.spec.containers[1]?.image),
      ['proxy:v7', 'proxy:v7'],
    );
    assert.match((await user.runs(line)).stderr, /already runs app:v2, proxy:v7/);
    assert.equal((await releasesOf(app)).length, 1);
    await user.runs(`undo deploy/${name}`);
    await app.settles({ v1: 2 });
  });

  scenario('--rollback exits with 1, and a version that was pending gets no pod', async (user, fixture) => {
    const app = await web(fixture, 2);
    // The next version inherits the annotation that keeps this one unready.
    await app.holdAndChange(broken('v2'));
    const pods = app.record();
    const command = user.starts(`release ${app.name} --image app:v3 --deadline 1h --rollback`);
    const release = await releaseOf(app);
    await app.someOn('v3');
    assert.equal((await release.read()).metadata.annotations?.[Control.batchDeadline], '1h');
    await release.annotate({ [Control.batchDeadline]: '1s' });
    assert.match(await command.exits(1), /Aborted|RolledBack/);
    await app.settles({ v1: 2 });
    assert.deepEqual([pods.most(broken('v2')), pods.most('v3')], [0, 1]);
  });

  scenario('--deadline exits with 1, and steering that changes nothing says so', async (user, fixture) => {
    const app = await web(fixture, 1);
    assert.match(
      (await user.runs(`release ${app.name} --image app:missing --deadline 1s`, 1)).stdout,
      /DeadlineExceeded/,
    );
    assert.match(await user.read(`resume deploy/${app.name}`), /was not paused, so nothing has changed/);
    assert.match(await user.read(`promote deploy/${app.name}`), /no approval, so nothing has changed/);
    assert.equal((await (await releaseOf(app)).read()).metadata.annotations?.[ACTIONS], undefined);
  });

  scenario('releasing the stable images over a pending version hands it back', async (user, fixture) => {
    const app = await TestWorkload.pending(fixture, statefulSet, { replicas: 1 });
    await user.runs(`release sts/${app.name} --image app:v1`);
    await app.settles({ v1: 1 });
    assert.deepEqual([await app.version(), await app.isHeld()], ['v1', false]);
  });

  for (const [kind, driver, flags = ''] of KINDS)
    scenario(`release ${kind}/NAME${flags} runs its batches and lets go`, async (user, fixture) => {
      const app = await TestWorkload.create(fixture, driver, { replicas: 2 });
      await fixture.watch(batchReleases);
      await user.runs(`release ${kind}/${app.name} --image app=app:v2 --batches 1,100%${flags}`);
      await app.settles({ v2: 2 });
      const release = await releaseOf(app);
      await release.completed();
      assert.ok(release.versions.some(({ status }) => status?.canaryStatus?.updatedReplicas === 1));
      assert.deepEqual([await app.isHeld(), await app.claimant()], [false, undefined]);
      await eventually('its canaries to go', async () => (await canariesOf(app)).length === 0);
    });

  scenario('bad input to release, and --dry-run, write nothing', async (user, fixture) => {
    const app = await web(fixture, 1);
    const line = `release ${app.name} --image`;
    await user.isRefused('release deploy/absent --image app:v2', /no Deployment "absent".*there (is|are): /);
    await user.isRefused(`${line} ap=app:v2`, /no container "ap"; there is: app/);
    await user.isRefused(`${line} app:v2 --batches 1,half`, /"half" is no batch/);
    await user.isRefused(
      `${line} app:v2 --batches 50%,20%`,
      /batch 2 is .20%.; expected more than the 50% before/,
    );
    await user.isRefused(`${line} app:v2 --soak soon`, /--soak.*a duration/);
    assert.match((await user.runs(`${line} app:v2 --dry-run`)).stdout, /^kind: BatchRelease$/m);
    assert.deepEqual([await releasesOf(app), (await app.read()).metadata.generation], [[], 1]);
  });
}

/** In a namespace that no operator serves. */
export function unservedReleases(scenario: Scenario): void {
  scenario('an unserved or interrupted release leaves nothing behind', async (user, fixture) => {
    const app = await web(fixture, 1);
    await user.isRefused(`release ${app.name} --image app:v2 --timeout 1s`, /no operator has taken the hold/);
    assert.deepEqual(await releasesOf(app), []);
    const command = user.starts(`release ${app.name} --image app:v2`);
    await releaseOf(app);
    command.interrupt();
    assert.match(await command.exits(130), /Interrupted before/);
    assert.deepEqual([await releasesOf(app), (await app.read()).metadata.generation], [[], 1]);
  });

  scenario('an unserved release leaves a pending version as it was', async (user, fixture) => {
    const app = await TestWorkload.pending(fixture, deployment, { replicas: 1 });
    await user.isRefused(`release ${app.name} --image app:v3 --timeout 1s`, /no operator has taken the hold/);
    assert.deepEqual([await releasesOf(app), await app.version(), await app.isHeld()], [[], 'v2', true]);
  });

  scenario('a policy that is Ready for the template before passes no gate', async (user, fixture) => {
    const app = await TestWorkload.pending(fixture, deployment, { replicas: 1 });
    const stored = await (await TestPolicy.create(app)).read();
    const ready = writeCondition(stored, { type: 'Ready', reason: 'UpToDate', message: '' }, 0);
    await fixture.kube.setStatus(releasePolicies, stored, {
      ...ready,
      stableRevision: 'a',
      currentRevision: 'a',
    });
    await app.patch({ metadata: { labels: { [POLICY_LABEL]: app.name } } });
    await app.settles({ v1: 1 });
    for (const line of [`wait deploy/${app.name}`, `status policy/${app.name} --watch`]) {
      const gate = user.starts(line);
      await gate.shows(/has not taken this template yet[^]*No operator has acted/);
      gate.interrupt();
      await gate.exits(130);
    }
    await user.runs(`wait deploy/${app.name} --timeout 1s`, 3);
  });

  scenario('an interrupted next version leaves the open release as it was', async (user, fixture) => {
    const app = await web(fixture, 1);
    const release = await TestRelease.create(app);
    const before = await release.read();
    const command = user.starts(`release ${app.name} --image app:v2 --batches 100% --soak 1m`);
    await command.shows(/Taking over release/);
    command.interrupt();
    await command.exits(130);
    const { spec, metadata } = await release.read();
    assert.deepEqual([spec, metadata.annotations ?? {}, await app.version()], [before.spec, {}, 'v1']);
  });
}
