import assert from 'node:assert/strict';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { deployments, replicaSets } from '../../src/api/core/apps.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import type { Step } from '../../src/api/runbook/schema.js';
import type { Spec } from '../../src/api/runbook/wire.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { livePods } from '../batch-release/fixture/recording.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import type { ClusterOptions, TestCluster } from '../ops-request/fixture/cluster.js';
import type { OpsFixture } from '../ops-request/fixture/fixture.js';
import { createCheck } from '../release-policy/fixture.js';
import { eventually, passes } from '../support/eventually.js';
import { SAME_REPLICA } from '../support/fixture.js';
import { startPrometheus } from '../support/prometheus.js';
import type { Watch } from '../support/watch.js';
import { addPerson, phasesOf, RUNBOOK_KINDS, TestRun, untilGuarded } from './fixture.js';
import { deploymentRef, openWindow } from './helpers.js';

// A maintenance night on a real node. Each step is kept from ending until the operator has been killed in it.

const NAMES = ['billing', 'orders'];
const KINDS = ['OpsRequest', 'BatchRelease', 'MetricCheck', ...RUNBOOK_KINDS].join();

/** What differs between the stand-in and the real KubeBlocks. */
export interface Night {
  components: ClusterOptions['components'];
  /** What is done to each Cluster before its upgrade. */
  preparation: { type: string } & Record<string, unknown>;
  /** Keeps the Cluster's next operation from ending, or lets it end. */
  hold: (db: TestCluster, step: 'prepare' | 'upgrade', isHeld: boolean) => Promise<unknown>;
  /** Whether that has been asked of the database. */
  isPreparing: (db: TestCluster) => Promise<boolean>;
  /** What happens while there is no operator. */
  meanwhile?: (sandbox: Sandbox) => Promise<void>;
}

export async function loseTemporal({ temporal, directory }: Sandbox): Promise<void> {
  await temporal.stop();
  for (const suffix of ['', '-wal', '-shm'])
    await rm(join(directory, `temporal.db${suffix}`), { force: true });
  await temporal.start();
}

function runbookOf({ preparation }: Night): Spec {
  const clusterName = '${target.name}';
  const upgrade = { components: [{ componentName: 'main', serviceVersion: '${params.version}' }] };
  const release = {
    workloadRef: deploymentRef('shop'),
    images: { app: 'busybox:1.37' },
    batches: [1, '100%'],
    soak: '1h,0s',
  };
  const steps: Step[] = [
    { name: 'prepare', operation: { ...preparation, clusterName } },
    { name: 'sign-off', approval: { count: 2, notRequester: true, timeout: '24h' } },
    { name: 'upgrade', window: 'night', timeout: '1h', operation: { type: 'Upgrade', clusterName, upgrade } },
    { name: 'healthy', checks: { names: ['errors'], for: '1s', workloadRef: deploymentRef('shop') } },
    { name: 'release', release },
  ];
  const selector = { matchLabels: { tier: 'orders' } };
  return {
    parameters: { version: { pattern: '^[0-9.]+$' } },
    forEach: { apiVersion: 'apps.kubeblocks.io/v1', kind: 'Cluster', selector, concurrency: 2 },
    steps,
  };
}

async function createShop(fixture: OpsFixture): Promise<void> {
  const labels = { app: 'shop' };
  const containers = [{ name: 'app', image: 'busybox:1.36', imagePullPolicy: 'Never' }];
  const template = { metadata: { labels }, spec: { containers, automountServiceAccountToken: false } };
  const spec = { replicas: 2, selector: { matchLabels: labels }, template };
  await fixture.create(deployments, { metadata: { namespace: fixture.namespace, name: 'shop' }, spec });
  await shopRuns(fixture, 'busybox:1.36');
}

function shopRuns(fixture: OpsFixture, image: string): Promise<void> {
  return passes(`the shop to run ${image}`, () =>
    assert.deepEqual(
      livePods(fixture, 'shop').map((pod) => isPodReady(pod) && pod.spec.containers[0]?.image),
      [image, image],
    ),
  );
}

/** One version of each object that the watch has ever shown. */
function everMade<T extends KubeObject>(watch: Watch<T>): T[] {
  return [...new Map(watch.versions().map((each) => [each.metadata.uid, each])).values()];
}

export async function playNight(fixture: OpsFixture, night: Night): Promise<void> {
  const { sandbox } = fixture;
  const prometheus = await startPrometheus(sandbox);
  fixture.defer(() => prometheus.stop());
  const args = ['--kinds', KINDS, '--prometheus-url', prometheus.url, ...SAME_REPLICA];
  const metadata = (name: string) => ({ name, labels: { tier: 'orders' } });
  const starting = fixture.startOperator({ args });
  const [dbs, [alice, ...approvers], releases] = await Promise.all([
    Promise.all(
      NAMES.map((name) => fixture.cluster({ components: night.components, metadata: metadata(name) })),
    ),
    Promise.all(['alice', 'bob', 'carol'].map((name) => addPerson(fixture, name))),
    fixture.watch(batchReleases),
    createShop(fixture),
    untilGuarded(sandbox),
    starting,
  ]);
  let operator = await starting;
  const interrupt = async (meanwhile: () => Promise<unknown>) => {
    await operator.stop('SIGKILL');
    await Promise.all([meanwhile(), night.meanwhile?.(sandbox)]);
    operator = await fixture.startOperator({ args });
  };
  const hold = (step: 'prepare' | 'upgrade', isHeld: boolean) =>
    Promise.all(dbs.map((db) => night.hold(db, step, isHeld)));
  const requestsAre = (...phases: string[]) =>
    passes(`the requests to be ${phases.join()}`, () =>
      assert.deepEqual(
        everMade(fixture.requests).map(({ status }) => status?.phase),
        phases,
      ),
    );

  await hold('prepare', true);
  const run = await TestRun.start(fixture, runbookOf(night), {
    by: alice,
    parameters: { version: '1.37.0' },
  });
  const bothAre = (step: string, reason: string) =>
    Promise.all(NAMES.map((name) => run.step(`${name} · ${step}`, { reason })));
  await requestsAre('Running', 'Running');
  for (const db of dbs) await eventually(`${db.name} to be prepared`, () => night.isPreparing(db));
  await interrupt(() => hold('prepare', false));

  await bothAre('sign-off', 'WaitingForApproval');
  const sign = (index: number) =>
    Promise.all(NAMES.map((target) => run.send(approvers[index]!, { step: 'sign-off', target })));
  await sign(0);
  await run.until(
    'to have one approval each',
    ({ steps = [] }) => steps.filter(({ approvals }) => approvals).length === 2,
  );
  await interrupt(() => sign(1));

  await bothAre('upgrade', 'WaitingForWindow');
  await hold('upgrade', true);
  await openWindow(fixture, 'night');
  await requestsAre('Succeed', 'Succeed', 'Running', 'Running');
  await interrupt(() => hold('upgrade', false));

  for (const name of NAMES) await run.step(`${name} · healthy`, { phase: 'Running' });
  await interrupt(() => createCheck(fixture, { query: 'vector(0)', max: 1 }, 'errors'));

  const made = await eventually('a release', () => releases.stored()[0]);
  const release = await TestRelease.named(fixture, made.metadata.name);
  await release.reason('Soaking');
  await interrupt(() => release.annotate({ [Control.soak]: null }));

  const ended = await run.ends('Succeeded');
  const expected = NAMES.flatMap((name) =>
    runbookOf(night).steps.map((step) => `${name} · ${step.name} Succeeded`),
  );
  assert.deepEqual(phasesOf(ended).sort(), expected.sort());
  assert.deepEqual(
    ended.steps!.filter(({ attempt }) => attempt),
    [],
  );
  await requestsAre('Succeed', 'Succeed', 'Succeed', 'Succeed');
  assert.equal((await run.made(opsRequests)).length, 4);
  assert.equal(everMade(releases).length, 1);
  await shopRuns(fixture, 'busybox:1.37');
  assert.equal((await fixture.list(replicaSets)).length, 2);
  for (const db of dbs)
    for (const { status } of await db.pods()) {
      const app = status?.containerStatuses?.find(({ name }) => name === 'app');
      assert.deepEqual([app?.image.split(':').at(-1), app?.restartCount], ['1.37', 1]);
    }
}
