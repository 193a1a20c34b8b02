import assert from 'node:assert/strict';
import { Control, type Style } from '../../src/api/batch-release/wire.js';
import { valueAt } from '../../src/domain/core/writers.js';
import { TEMPLATE_HASH } from '../../src/domain/workloads/replica-sets.js';
import { daemonSet, deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { templateOf } from '../batch-release/fixture/template.js';
import type { Driver, TestWorkload } from '../batch-release/fixture/workload.js';
import { advancedDaemonSet, advancedStatefulSet, cloneSet } from '../batch-release/kruise/drivers.js';
import { createCheck, TestPolicy } from '../release-policy/fixture.js';
import { passes } from '../support/eventually.js';
import type { Scenario } from '../support/fixture.js';
import { hasRestarts, restartsOf, TestRestart } from './fixture.js';
import { fleet, NODES, podsOf } from './fleet.js';

const KINDS = [
  [deployment, 'Partition'],
  [deployment, 'Canary'],
  [deployment, 'BlueGreen'],
  [statefulSet, 'Partition'],
  [daemonSet, 'Partition'],
  [cloneSet, 'Partition'],
  [cloneSet, 'BlueGreen'],
  [advancedStatefulSet, 'Partition'],
  [advancedDaemonSet, 'Partition'],
] as [Driver, Style][];

/** Its first batch has v2, whose only container is `next`. */
async function releasing(workload: TestWorkload, rollingStyle: Style): Promise<TestRelease> {
  const template = templateOf(workload.name, 'v2', { containers: [{ name: 'next', image: 'app:v2' }] });
  await workload.patch({ spec: { ...deployment.hold, template } });
  const release = await TestRelease.create(workload, { batches: [1, '100%'], rollingStyle });
  await release.batch(0);
  await workload.someOn('v2');
  return release;
}

export function besideReleases(scenario: Scenario): void {
  for (const [driver, rollingStyle] of KINDS) {
    const { kind, apiVersion } = driver.resource;
    scenario(
      `it waits for a ${rollingStyle} release of a ${kind} of ${apiVersion} until that is rejected`,
      async (fixture) => {
        const workload = await fleet(fixture, NODES, { driver });
        const policy = await TestPolicy.over(workload, { rollingStyle });
        await workload.change('v2');
        const release = await policy.release(1);
        await release.reason('WaitingForApproval');
        await workload.someOn('v2');
        const seen = workload.record();
        // Only the stable pods have this container.
        const restart = await TestRestart.create(workload, { containers: ['side'] });
        await restart.reason('WaitingForRelease');
        assert.deepEqual(await restart.requests(), []);

        await release.annotate({ [Control.abort]: 'true' });
        await restart.reason('Restarted');
        await policy.reason('Rejected');
        await workload.settles({ v1: NODES });
        await passes('a restart', () => assert.ok(restartsOf(workload.pods(), 'side').includes(1)));
        assert.equal(seen.removed('v2'), 1);
      },
    );
  }

  scenario('beside a rejected template, containers and checks are those of the pods', async (fixture) => {
    const workload = await fleet(fixture, 2);
    const release = await releasing(workload, 'Partition');
    await release.annotate({ [Control.abort]: 'true' });
    await release.reason('Aborted');
    await workload.settles({ v1: 2 });
    const seen = workload.record();

    const absent = await TestRestart.create(workload, { containers: ['next'] });
    assert.match((await absent.reason('ContainerNotFound')).message, /names next, .* there are: app, side$/);
    const hash = podsOf(workload)[0]!.metadata.labels![TEMPLATE_HASH]!;
    const query = `label_replace(vector(1), "r", "{{revision}}", "", "") and label_replace(vector(1), "r", "${hash}", "", "")`;
    const checks = [await createCheck(fixture, { query, min: 1 })];
    await (await TestRestart.create(workload, { containers: ['side'], checks })).reason('Restarted');
    await hasRestarts(workload, [1, 1], 'side');
    assert.equal(seen.most('v2'), 0);
  });

  scenario('it may cure the stable pods that a rollback waits for', async (fixture) => {
    const workload = await fleet(fixture, 2);
    const release = await releasing(workload, 'Canary');
    const [stable] = workload.pods('v1');
    const counts = (ready: number) =>
      workload.until(`to count ${ready} ready`, ({ status }) => valueAt(status, 'readyReplicas') === ready);
    // A status from when the pods were starting also counts one.
    await counts(2);
    await workload.setReady(stable!, false);
    await counts(1);
    await release.annotate({ [Control.abort]: 'true' });
    await release.reason('Aborting');
    const restart = await TestRestart.create(workload);
    await restart.until('to ask', ({ status }) => status?.requested);
    await workload.setReady(stable!, true);
    await restart.reason('Restarted');
    await release.reason('Aborted');
  });

  scenario('a release that only waits for a new revision does not hold it', async (fixture) => {
    const workload = await fleet(fixture, 1);
    await (await TestRelease.create(workload, { batches: [1] })).reason('WaitingForNewRevision');
    await (await TestRestart.create(workload)).reason('Restarted');
    await hasRestarts(workload, [1]);
    assert.ok(await workload.isHeld());
  });
}
