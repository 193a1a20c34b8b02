import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import type { Spec } from '../../src/api/release-policy/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { daemonSet, deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import { type Driver, TestWorkload } from '../batch-release/fixture/workload.js';
import { advancedDaemonSet, advancedStatefulSet, cloneSet } from '../batch-release/kruise/drivers.js';
import type { Fixture, Scenario } from '../support/fixture.js';
import { approve, TestPolicy } from './fixture.js';

const SUBJECTS: [string, Driver, Partial<Spec>?][] = [
  ['a Deployment', deployment],
  ['a Deployment in Partition style', deployment, { rollingStyle: 'Partition' }],
  ['a Deployment in BlueGreen style', deployment, { rollingStyle: 'BlueGreen' }],
  ['a StatefulSet', statefulSet],
  ['a DaemonSet', daemonSet],
  ['a CloneSet', cloneSet],
  ['an Advanced StatefulSet', advancedStatefulSet],
  ['an Advanced DaemonSet', advancedDaemonSet],
];

/** What must hold both with the admission policy and without it. */
export function holding(scenario: Scenario, heldBy: 'Admission' | 'Operator'): void {
  for (const [title, driver, spec] of SUBJECTS) {
    scenario(`${title} gets each version only in batches, and is handed back`, async (fixture) => {
      const workload = await TestWorkload.create(fixture, driver, { replicas: 2 });
      const policy = await TestPolicy.over(workload, spec);
      await policy.until(`to be held by ${heldBy}`, ({ status }) => status?.heldBy === heldBy);
      await workload.until('to rest', (now) => driver.isHeld(now) === (heldBy === 'Operator'));

      const pods = workload.record();
      await workload.change('v2');
      const first = await policy.release(1);
      await policy.reason('WaitingForApproval');
      await workload.someOn('v2');
      assert.equal(pods.most('v2'), 1);
      await approve(first);
      await policy.rests('Promoted');
      await workload.settles({ v2: 2 });
      assert.equal(await workload.isHeld(), heldBy === 'Operator');

      await policy.delete();
      await first.gone();
      assert.deepEqual([await workload.isHeld(), await workload.marks()], [false, []]);
    });
  }

  // Only admission can keep an open batch of a StatefulSet from the next template.
  for (const [title, driver, spec] of SUBJECTS.slice(0, heldBy === 'Admission' ? 5 : 2)) {
    scenario(`a newer template of ${title} gets a release of its own, and no approval`, async (fixture) => {
      const workload = await TestWorkload.create(fixture, driver, { replicas: 3 });
      const policy = await TestPolicy.over(workload, {
        ...spec,
        batches: [1, 2, '100%'],
        approveAfter: [1, 2],
      });
      const { stableRevision } = (await policy.read()).status!;
      await workload.change('v2');
      const first = await policy.release(1);
      await approve(first);
      await first.batch(1);

      const pods = workload.record();
      await workload.change('v3');
      await first.completed('Superseded');
      const second = await policy.release(2);
      assert.equal((await second.reason('WaitingForApproval')).status?.canaryStatus?.currentBatch, 0);
      await workload.someOn('v3');
      assert.equal(pods.most('v3'), 1);
      assert.equal((await policy.read()).status?.stableRevision, stableRevision);

      await second.annotate({ [Control.abort]: 'true' });
      await policy.reason('Rejected');
      await workload.settles({ v1: 3 });
    });
  }

  scenario('a manifest that applies paused: false is Stalled, until that is taken out', async (fixture) => {
    const workload = await TestWorkload.create(fixture, deployment, { replicas: 2 });
    const policy = await TestPolicy.over(workload);
    const apply = (spec: object) =>
      fixture.sandbox.kube.apply(
        deployment.resource,
        { metadata: { namespace: fixture.namespace, name: workload.name }, spec } as never,
        'flux',
      );
    await apply({ paused: false });
    const condition = currentCondition(await policy.reason('FieldConflict'));
    assert.equal(condition?.type, 'Stalled');
    assert.match(condition.message, /"flux" sets spec\.paused/);

    if (heldBy === 'Admission') {
      await workload.change('v2');
      assert.equal((await apply({ paused: false })).spec.paused, true);
    }
    await workload.until('to be held', ({ spec }) => spec.paused);
    if (heldBy === 'Operator')
      await policy.until('to see the template', ({ status }) => status?.overrides?.revision);
    await apply({});
    await workload.change('v2');
    await policy.reason('WaitingForApproval');

    // Without admission, the release may take the field back before the policy has seen who set it.
    if (heldBy === 'Operator') return;
    await apply({ paused: false });
    await policy.reason('FieldConflict');
    await apply({});
    await policy.reason('WaitingForApproval');
  });
}

export async function checkHoldReturns(admitted: Fixture, removeHold: () => Promise<void>): Promise<void> {
  const workload = await TestWorkload.create(admitted, deployment, { replicas: 1 });
  const policy = await TestPolicy.over(workload);
  assert.equal((await policy.read()).status?.heldBy, 'Admission');
  await removeHold();
  await workload.until('to be held', (now) => deployment.isHeld(now));
}
