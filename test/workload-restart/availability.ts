import assert from 'node:assert/strict';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import { controllerOf, isDeleting } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import { HOUR, timestamp } from '../../src/api/core/time.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { disruptionBudgets } from '../../src/domain/core/disruption-budget.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { daemonSet, deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import type { Recording } from '../batch-release/fixture/recording.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import type { Driver } from '../batch-release/fixture/workload.js';
import { advancedDaemonSet, advancedStatefulSet, cloneSet } from '../batch-release/kruise/drivers.js';
import { createRequest, GATED } from '../container-recreate/helpers.js';
import { eventually } from '../support/eventually.js';
import { type Scenario, uniqueName } from '../support/fixture.js';
import { hasRestarts, TestRestart } from './fixture.js';
import { delay, doom, fleet, nodeOf, NODES, podsOf } from './fleet.js';

const DRIVERS = [
  deployment,
  statefulSet,
  daemonSet,
  cloneSet,
  advancedStatefulSet,
  advancedDaemonSet,
] as Driver[];

/** It may be more, since a busy kubelet never reports a container that is back before its turn to report. */
function assertKeptReady({ fewestReady }: Recording, least: number) {
  assert.ok(fewestReady >= least, `only ${fewestReady} pods were ready`);
}

export function availability(scenario: Scenario): void {
  for (const driver of DRIVERS) {
    const { kind, apiVersion } = driver.resource;
    scenario(`each pod of a ${kind} of ${apiVersion} is restarted once, one at a time`, async (fixture) => {
      const workload = await fleet(fixture, NODES, { driver });
      const seen = workload.record();
      const restart = await TestRestart.create(workload, { containers: ['side'] });
      const { type, phase, total, restarted } = await restart.reason('Restarted');
      assert.deepEqual([type, phase, total, restarted], ['Ready', 'Succeeded', 2, 2]);
      await hasRestarts(workload, [1, 1], 'side');
      await hasRestarts(workload, [0, 0]);
      assertKeptReady(seen, 1);
      assert.equal(seen.removed('v1'), 0);
      const owners = (await restart.requests()).map((request) => controllerOf(request)?.uid);
      assert.deepEqual(owners, Array(2).fill(restart.created.metadata.uid));
    });
  }

  scenario(
    'a percentage rounds down, and by default every container restarts, after its drain',
    async (fixture) => {
      const workload = await fleet(fixture, 5, { podSpec: GATED });
      const seen = workload.record();
      const restarts = await fixture.watch(workloadRestarts);
      const spec = { maxUnavailable: '50 %', strategy: { unreadyGracePeriodSeconds: 1 } };
      await (await TestRestart.create(workload, spec)).reason('Restarted');
      for (const container of ['app', 'side']) await hasRestarts(workload, [1, 1, 1, 1, 1], container);
      assertKeptReady(seen, 3);
      await eventually('two pods at once', () =>
        restarts.versions().some(({ status }) => status?.restarting === 2),
      );
    },
  );

  scenario(
    'pods that have long been unready go first at no cost, and the ready ones wait for them',
    async (fixture) => {
      const workload = await fleet(fixture, 3);
      const unready = podsOf(workload).slice(1);
      for (const pod of unready) await workload.setReady(pod, false);
      await eventually('two unready pods', () => workload.pods().filter(isPodReady).length === 1);
      const lastTransitionTime = timestamp(Date.now() - HOUR);
      for (const { metadata, status } of workload.pods().filter((pod) => !isPodReady(pod))) {
        const conditions = status!.conditions!.map((each) => ({ ...each, lastTransitionTime }));
        await fixture.patch(pods, metadata.name, { status: { conditions } }, { subresource: 'status' });
      }
      const restart = await TestRestart.create(workload);
      await hasRestarts(workload, [0, 1, 1]);
      const asked = (await restart.requests()).map(({ spec }) => spec?.podName).sort();
      assert.deepEqual(asked, unready.map(({ metadata }) => metadata.name).sort());
      for (const pod of unready) await workload.setReady(pod, true);
      await restart.reason('Restarted');
      await hasRestarts(workload, [1, 1, 1]);
    },
  );

  scenario(
    'members that are unready for want of the one being restarted are not stopped',
    async (fixture) => {
      const workload = await fleet(fixture, 3, { driver: statefulSet });
      const [leader, ...followers] = podsOf(workload);
      const hasReady = (count: number) =>
        eventually(`${count} ready pods`, () => workload.pods().filter(isPodReady).length === count);
      await doom(workload, leader!);
      const restart = await TestRestart.create(workload);
      await hasReady(2);
      for (const pod of followers) await workload.setReady(pod, false);
      await hasReady(0);
      const { generation } = (await restart.patch({ podDeadlineSeconds: 601 })).metadata;
      const { status } = await restart.until(
        'to look',
        (now) => now.status?.observedGeneration === generation,
      );
      assert.deepEqual([status?.requested, status?.restarting], [1, 1]);

      for (const pod of followers) await workload.setReady(pod, true);
      await delay(workload, leader!, 'restart-after', 0);
      await restart.reason('Restarted');
      await hasRestarts(workload, [1, 1, 1]);
    },
  );

  for (const earlier of ['a deleted restart', 'a failed restart', 'a deleted request']) {
    scenario(`a pod that ${earlier} is still stopping counts as down`, async (fixture) => {
      const workload = await fleet(fixture, 2);
      const slow = podsOf(workload)[1]!;
      const { name, uid } = slow.metadata;
      await delay(workload, slow, 'stop-after', HOUR);
      const strategy = { terminationGracePeriodSeconds: 3600 };
      const spec = { containers: ['app'], strategy };
      const first = earlier === 'a deleted request' ? undefined : await TestRestart.create(workload, spec);
      const request = first ? undefined : await createRequest(fixture, name, ['app'], { strategy });
      await eventually('the stop', () => nodeOf(workload, slow).stops(uid)[0]);
      if (!first) await fixture.kube.delete(containerRecreateRequests, request!.metadata);
      else if (earlier === 'a failed restart') await first.patch({ podDeadlineSeconds: 1 });
      else await fixture.kube.delete(workloadRestarts, first.created.metadata);
      await eventually('its request to be deleted', async () =>
        (await fixture.list(containerRecreateRequests)).every(
          (each) => each.spec?.podName !== name || isDeleting(each),
        ),
      );

      const next = await TestRestart.create(workload, { containers: ['side'] });
      assert.ok((await next.reason('PodsUnavailable')).message.includes(`${name} (under another request)`));
      assert.deepEqual(await next.requests(), []);
      await delay(workload, slow, 'stop-after', 0);
      await next.reason('Restarted');
      assert.deepEqual((await fixture.list(containerRecreateRequests)).filter(isDeleting), []);
    });
  }

  scenario(
    "a pod under another's request counts as down, and one that is replaced counts as done",
    async (fixture) => {
      const workload = await fleet(fixture, 2);
      const [stuck] = podsOf(workload);
      const { namespace, name } = stuck!.metadata;
      await doom(workload, stuck!);
      const spec = { podName: name, containers: [{ name: 'app' }] };
      await fixture.kube.create(containerRecreateRequests, { metadata: { namespace, name }, spec });
      await fixture.until(containerRecreateRequests, name, 'to start', ({ status }) => status?.phase);
      const restart = await TestRestart.create(workload);
      assert.ok(
        (await restart.reason('PodsUnavailable')).message.includes(`${name} (under another request)`),
      );
      assert.deepEqual(await restart.requests(), []);

      await fixture.kube.delete(pods, stuck!.metadata);
      const { total, restarted, replaced } = await restart.reason('Restarted');
      assert.deepEqual([total, restarted, replaced], [2, 1, 1]);
      await hasRestarts(workload, [0, 1]);
    },
  );

  scenario(
    'a PodDisruptionBudget holds it, and is kept when it allows less than maxUnavailable',
    async (fixture) => {
      const workload = await fleet(fixture, 4);
      const { name } = workload;
      const spec = { selector: { matchLabels: { app: name } }, minAvailable: 4 };
      await fixture.kube.create(disruptionBudgets, {
        metadata: { namespace: fixture.namespace, name },
        spec,
      });
      const seen = workload.record();
      const restart = await TestRestart.create(workload, { maxUnavailable: '100%' });
      assert.match(
        (await restart.reason('DisruptionBudget')).message,
        new RegExp(`^PodDisruptionBudget ${name} `),
      );
      assert.deepEqual(await restart.requests(), []);
      await fixture.patch(disruptionBudgets, name, { spec: { minAvailable: 3 } });
      await restart.reason('Restarted');
      await hasRestarts(workload, [1, 1, 1, 1]);
      assertKeptReady(seen, 3);
    },
  );

  scenario('the restarts of two workloads keep a budget that covers both', async (fixture) => {
    const workloads = [await fleet(fixture, 2), await fleet(fixture, 2)];
    const [name, values] = [uniqueName('both'), workloads.map((each) => each.name)];
    const spec = {
      selector: { matchExpressions: [{ key: 'app', operator: 'In', values }] },
      minAvailable: 4,
    };
    await fixture.kube.create(disruptionBudgets, { metadata: { namespace: fixture.namespace, name }, spec });
    const [first, second] = [
      await TestRestart.create(workloads[0]!),
      await TestRestart.create(workloads[1]!),
    ];
    await Promise.all([first.reason('DisruptionBudget'), second.reason('WaitingForRestart')]);
    await fixture.patch(disruptionBudgets, name, { spec: { minAvailable: 3 } });
    await second.until('to ask', ({ status }) => status?.requested);
    assert.equal((await fixture.get(workloadRestarts, first.name)).status?.phase, 'Succeeded');
    await second.reason('Restarted');
  });

  scenario('it waits while a release holds the workload, or while it is paused', async (fixture) => {
    const workload = await fleet(fixture, 1);
    await workload.holdAndChange('v2');
    const release = await TestRelease.create(workload, { batches: [1] });
    await release.reason('WaitingForApproval');
    const restart = await TestRestart.create(workload);
    assert.equal((await restart.reason('WaitingForRelease')).phase, 'Pending');
    await restart.patch({ paused: true });
    await restart.reason('Paused');
    await restart.patch({ paused: false });
    await restart.reason('WaitingForRelease');
    assert.deepEqual(await restart.requests(), []);
    await release.delete();
    await restart.reason('Restarted');
  });

  scenario('two restarts of one workload take turns', async (fixture) => {
    const workload = await fleet(fixture, 3);
    const seen = workload.record();
    const both = [await TestRestart.create(workload), await TestRestart.create(workload)];
    for (const restart of both) await restart.reason('Restarted');
    await hasRestarts(workload, [2, 2, 2]);
    assertKeptReady(seen, 2);
  });
}
