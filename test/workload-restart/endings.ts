import assert from 'node:assert/strict';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import { metricChecks } from '../../src/api/metric-check/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import type { TestWorkload } from '../batch-release/fixture/workload.js';
import { cloneSet } from '../batch-release/kruise/drivers.js';
import { User } from '../cli/user.js';
import { createRequest, finished, GATED } from '../container-recreate/helpers.js';
import { healthOf } from '../release-policy/argo-cd.js';
import { createCheck } from '../release-policy/fixture.js';
import { eventually, passes } from '../support/eventually.js';
import { type Scenario, uniqueName } from '../support/fixture.js';
import { hasRestarts, TestRestart } from './fixture.js';
import { doom, fleet, nodeOf, podsOf } from './fleet.js';

const hasNoRequests = (restart: TestRestart) =>
  passes('its requests to go', async () => assert.deepEqual(await restart.requests(), []));

export function endings(scenario: Scenario): void {
  scenario('the first pod that does not come back stops it, and is named', async (fixture) => {
    const workload = await fleet(fixture, 3);
    const [, second] = podsOf(workload);
    await doom(workload, second!);
    const restart = await TestRestart.create(workload);
    await restart.until('to reach the second pod', ({ status }) => status?.requested === 2);
    await restart.patch({ podDeadlineSeconds: 1 });
    const { type, phase, failedPod, restarted, requested, message } = await restart.reason('PodFailed');
    assert.deepEqual(
      [type, phase, failedPod, restarted, requested],
      ['Stalled', 'Failed', second!.metadata.name, 1, 2],
    );
    assert.match(message, new RegExp(`^Pod ${failedPod!} did not come back: .*podDeadlineSeconds, 1s; pod `));
    assert.equal(
      await healthOf(await restart.until('to withdraw', ({ status }) => !status?.restarting)),
      'Degraded',
    );
    await passes('its open request to go', async () => assert.equal((await restart.requests()).length, 1));
  });

  scenario(
    'a pod that crashes after its restart stops it, and one that is restarted again does not',
    async (fixture) => {
      const workload = await fleet(fixture, 3);
      const [first, second] = podsOf(workload);
      const { name, uid } = first!.metadata;
      await doom(workload, second!);
      const restart = await TestRestart.create(workload, { containers: ['app'] });
      await restart.until('to reach the second pod', ({ status }) => status?.requested === 2);
      await createRequest(fixture, name, ['app']);
      await finished(fixture, name);
      const { generation } = (await restart.patch({ podDeadlineSeconds: 601 })).metadata;
      const { status } = await restart.until(
        'to look',
        (now) => now.status?.observedGeneration === generation,
      );
      assert.equal(status?.phase, 'Running');

      nodeOf(workload, first!).crash(uid, 'app', 3);
      const { failedPod, requested, message } = await restart.reason('PodFailed');
      assert.deepEqual([failedPod, requested], [name, 2]);
      assert.equal(message, `Pod ${name} crashed after its restart: container app exited with 3 (Error)`);
    },
  );

  scenario('a container that would not start again fails it before anything is stopped', async (fixture) => {
    // Unlike the built-in workloads, the stand-in takes this policy without a feature gate.
    const workload = await fleet(fixture, 1, {
      driver: cloneSet,
      podSpec: { restartPolicy: 'Never' },
    });
    const restart = await TestRestart.create(workload);
    const { phase, message } = await restart.reason('ContainerNotRestartable');
    assert.match(message, /container app has the restartPolicy Never/);
    assert.deepEqual([phase, await restart.requests()], ['Failed', []]);
  });

  scenario(
    'a missing check holds the first pod back, and a failed one stops it after that pod',
    async (fixture) => {
      const workload = await fleet(fixture, 2);
      const check = uniqueName('check');
      const restart = await TestRestart.create(workload, { checks: [check] });
      assert.match((await restart.reason('InvalidCheck')).message, /does not exist/);
      assert.deepEqual(await restart.requests(), []);
      await createCheck(fixture, { query: '1', max: 0, failureLimit: 1 }, check);
      const { phase, message, requested } = await restart.reason('CheckFailed');
      assert.deepEqual([phase, requested], ['Failed', 1]);
      assert.equal(message, `${check} is 1, expected at most 0 (failure 2 in a row, 1 tolerated)`);
    },
  );

  scenario('a check that recovers lets it go on, and the last pod is judged too', async (fixture) => {
    const workload = await fleet(fixture, 1);
    const check = await createCheck(fixture, { query: '1', max: 0, failureLimit: 1000 });
    const restart = await TestRestart.create(workload, { checks: [check] });
    assert.equal((await restart.reason('CheckFailing')).restarted, 1);
    await fixture.patch(metricChecks, check, { spec: { max: 1 } });
    assert.equal((await restart.reason('Restarted')).checks?.[0]?.verdict, 'Passed');
  });

  const LONG_DRAIN = { strategy: { unreadyGracePeriodSeconds: 3600 } };
  const hasReady = (workload: TestWorkload, count: number) =>
    eventually(`${count} ready pods`, () => workload.pods().filter(isPodReady).length === count);

  for (const how of ['deleting', 'unsticking', 'failing']) {
    scenario(`${how} it ends a drain, and stops no container`, async (fixture) => {
      const workload = await fleet(fixture, 2, { podSpec: GATED });
      const restart = await TestRestart.create(workload, LONG_DRAIN);
      await hasReady(workload, 1);
      if (how === 'deleting') await fixture.kube.delete(workloadRestarts, restart.created.metadata);
      else if (how === 'failing') await restart.patch({ activeDeadlineSeconds: 1 });
      else await new User(fixture).runs(`unstick deploy/${workload.name} --yes`);
      await hasNoRequests(restart);
      await hasReady(workload, 2);
      await hasRestarts(workload, [0, 0]);
    });
  }

  scenario(
    "a failed restart keeps a request that has stopped a container until its pod's deadline",
    async (fixture) => {
      const workload = await fleet(fixture, 1);
      await doom(workload, podsOf(workload)[0]!);
      const restart = await TestRestart.create(workload);
      await hasReady(workload, 0);
      await restart.patch({ activeDeadlineSeconds: 1 });
      await restart.reason('DeadlineExceeded');
      const { generation } = (await restart.patch({ maxUnavailable: 2 })).metadata;
      await restart.until('to note the edit', ({ status }) => status?.observedGeneration === generation);
      assert.equal((await restart.requests()).length, 1);
      await restart.patch({ podDeadlineSeconds: 1 });
      await hasNoRequests(restart);
    },
  );

  scenario('an edit after its end leaves it healthy', async (fixture) => {
    const restart = await TestRestart.create(await fleet(fixture, 1), { ttlSecondsAfterFinished: 3600 });
    await restart.reason('Restarted');
    assert.equal(await healthOf(await restart.patch({ maxUnavailable: 2 })), 'Progressing');
    await passes('its health', async () =>
      assert.equal(await healthOf(await fixture.get(workloadRestarts, restart.name)), 'Healthy'),
    );
  });

  scenario('a command for the workload steers its release, and not an older restart', async (fixture) => {
    const workload = await fleet(fixture, 1);
    await TestRestart.create(workload, { paused: true }, uniqueName('a'));
    const release = await TestRelease.create(workload, { batches: [1] });
    await release.reason('WaitingForNewRevision');
    const { stdout } = await new User(fixture).runs(`cancel deploy/${workload.name} --dry-run`);
    assert.match(stdout, /^This is a dry run.* release\//);
  });

  scenario('it fails rather than restart a pod again whose request was deleted', async (fixture) => {
    const workload = await fleet(fixture, 1);
    await doom(workload, podsOf(workload)[0]!);
    const restart = await TestRestart.create(workload);
    await restart.until('to ask', ({ status }) => status?.requested === 1);
    await fixture.kube.delete(containerRecreateRequests, (await restart.requests())[0]!.metadata);
    await restart.reason('RequestDeleted');
    await hasNoRequests(restart);
  });

  scenario('its deadline ends a wait and says which, and its TTL deletes it', async (fixture) => {
    const restart = await TestRestart.create(await fleet(fixture, 1), {
      paused: true,
      activeDeadlineSeconds: 1,
    });
    assert.match(
      (await restart.reason('DeadlineExceeded')).message,
      /activeDeadlineSeconds ran out.*spec\.paused/,
    );
    await restart.patch({ ttlSecondsAfterFinished: 1 });
    await eventually(
      'it to go',
      async () => !(await fixture.kube.find(workloadRestarts, restart.created.metadata)),
    );
  });

  scenario('a workload with no pods is done at once', async (fixture) => {
    assert.equal((await (await TestRestart.create(await fleet(fixture, 0))).reason('Restarted')).total, 0);
  });

  scenario(
    'a missing workload or container fails it before anything is stopped, naming what exists',
    async (fixture) => {
      const workload = await fleet(fixture, 1);
      const fails = async (spec: object, reason: string, message: RegExp) => {
        const restart = await TestRestart.create(workload, spec);
        const status = await restart.reason(reason);
        assert.match(status.message, message);
        assert.deepEqual([status.phase, await restart.requests()], ['Failed', []]);
      };
      await fails(
        { containers: ['app', 'cache'] },
        'ContainerNotFound',
        /names cache, .* there are: app, side$/,
      );
      const workloadRef = { ...workload.ref, kind: 'deployment', name: '../x' };
      await fails({ workloadRef }, 'WorkloadNotFound', /^Deployment \.\.\/x, .* there (is|are): fleet-/);
      await fails(
        { workloadRef: { ...workloadRef, kind: 'Job' } },
        'UnsupportedWorkload',
        /expected Deployment/,
      );
    },
  );

  scenario('the API server refuses a value that cannot work, and names its field', async (fixture) => {
    const target = { fixture, ref: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'none' } };
    for (const maxUnavailable of [0, -1, '0%', 'half', '1.5%'])
      await assert.rejects(TestRestart.create(target, { maxUnavailable }), /spec\.maxUnavailable/);
    for (const strategy of [{ failurePolicy: 'Retry' }, { unreadyGracePeriodSeconds: -1 }])
      await assert.rejects(
        TestRestart.create(target, { strategy }),
        new RegExp(Object.keys(strategy).join()),
      );
    const restart = await TestRestart.create(target, {
      maxUnavailable: '2',
      strategy: { failurePolicy: 'ignore' },
    });
    await assert.rejects(restart.patch({ containers: ['app'] }), /spec\.containers cannot change/);
    await assert.rejects(
      restart.patch({ workloadRef: { name: 'other' } }),
      /spec\.workloadRef cannot change/,
    );
  });

  scenario('the command line starts, lists, shows and steers it', async (fixture) => {
    const user = new User(fixture);
    const workload = await fleet(fixture, 2);
    const target = `deploy/${workload.name}`;
    await user.isRefused(`restart ${target} -c cache`, /has no container "cache"; there are: app, side/);
    await user.isRefused(`restart ${target} --max-unavailable 0`, /--max-unavailable.*'0' is invalid/);
    await user.runs(`restart ${target} -c side --max-unavailable 50%`);
    await hasRestarts(workload, [1, 1], 'side');

    const [first] = podsOf(workload);
    await doom(workload, first!);
    const name = (await user.runs(`restart ${target} --wait=false`)).stdout.trim();
    const watching = user.starts(`status ${target} --watch`);
    await watching.shows(new RegExp(`Restarting ${first!.metadata.name}`));
    const { stdout } = await user.runs('list');
    assert.match(stdout, new RegExp(`${name} +Deployment/${workload.name} +Running +0/2`));
    assert.ok(!stdout.includes(`crr/${first!.metadata.name}`), stdout);
    await user.runs(`pause ${name}`);
    await watching.shows(/spec\.paused/);
    await user.runs(`cancel ${target}`);
    await watching.exits(1);
  });
}
