import assert from 'node:assert/strict';
import { Client, Connection } from '@temporalio/client';
import { configMaps } from '../../../src/api/core/objects.js';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation, opsRequests } from '../../../src/api/ops-request/wire.js';
import { workflowIdOf } from '../../../src/api/request.js';
import type { TestRequest } from '../fixture/request.js';
import { behave, blocker, reconfigure, scaleOut, type Scenario, SINGLE, stuck } from './helpers.js';

async function cancelWorkflow({ fixture, ref }: TestRequest): Promise<void> {
  const connection = await Connection.connect({ address: fixture.sandbox.temporal.address });
  try {
    const workflowId = workflowIdOf({ kind: opsRequests.kind, ...ref });
    await new Client({ connection }).workflow.getHandle(workflowId).cancel();
  } finally {
    await connection.close();
  }
}

export function outcomes(scenario: Scenario): void {
  scenario('A timeout aborts, frees the lane and turns HA on, and the change stands', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const metadata = { namespace: fixture.namespace, name: db.name, annotations: { enable: 'true' } };
    await fixture.kube.create(configMaps, { metadata });
    await db.hold(1);
    const request = await db.request(scaleOut(1), { annotations: { [Annotation.disableHa]: db.name } });
    await request.phase('Running');
    assert.equal((await fixture.get(configMaps, db.name)).metadata.annotations?.enable, 'false');

    await request.patch({ spec: { timeoutSeconds: 5 } });
    assert.match(await request.ends('Aborted', 'Aborted'), /timeoutSeconds.*change stands/);
    const { startTimestamp, completionTimestamp } = (await request.read()).status!;
    assert.ok(Date.parse(completionTimestamp!) - Date.parse(startTimestamp!) >= 5000);
    await db.queueIsFree();
    assert.equal((await fixture.get(configMaps, db.name)).metadata.annotations?.enable, 'true');
    assert.equal((await db.component()).replicas, 2);
  });

  scenario('Each TTL deletes after its own kind of end and no sooner, and 0 keeps', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const [onSuccess, otherwise] = [
      { ttlSecondsAfterSucceed: 2 },
      { ttlSecondsAfterUnsuccessfulCompletion: 2 },
    ];
    const kept = [
      await db.request({ ...reconfigure(), ...otherwise, ttlSecondsAfterSucceed: 0 }),
      await db.request({ ...reconfigure('nothing'), ...onSuccess }),
    ];
    await Promise.all([kept[0]!.phase('Succeed'), kept[1]!.phase('Failed')]);
    const succeeded = await db.request({ ...reconfigure(), ...onSuccess });
    const refused = await db.request({ ...reconfigure('nothing'), ...otherwise });

    for (const [request, phase] of [
      [succeeded, 'Succeed'],
      [refused, 'Failed'],
    ] as const) {
      const { status } = await request.phase(phase);
      assert.ok((await request.gone()) >= Date.parse(status!.completionTimestamp!) + 2000);
    }
    for (const request of kept) assert.equal((await request.read()).metadata.deletionTimestamp, undefined);
  });

  scenario('A deleted request stays while it is Running, and a Pending one goes at once', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const running = await stuck(db);
    const pending = await db.request(scaleOut(1));
    await pending.queued();
    await running.delete();
    await pending.delete();

    await pending.gone();
    assert.deepEqual(await db.queue(), [{ name: running.name, type: 'Restart' }]);
    assert.equal((await running.read()).status?.phase, 'Running');
    await db.release(0);
    await running.gone();
    assert.equal(running.phases.at(-1), 'Succeed');
    assert.deepEqual([await db.queue(), (await db.component()).replicas], [undefined, 1]);
  });

  scenario('Deleting the Cluster releases a Running request and a waiting one', async (fixture) => {
    const db = await fixture.cluster({ ...SINGLE, metadata: { finalizers: ['example.com/keep'] } });
    const running = await stuck(db);
    const waiting = await db.restart();
    await waiting.queued();
    await db.delete();
    await Promise.all([running.gone(), waiting.gone()]);
    await fixture.patch(clusters, db.name, { metadata: { finalizers: null } });
  });

  scenario('Cancelling the workflow of a scaling cancels the request, and rolls it back', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await db.hold(1);
    const request = await db.request(scaleOut(1));
    await request.phase('Running');
    await cancelWorkflow(request);

    await request.ends('Cancelled', 'CancelSucceed');
    assert.equal((await request.read()).spec?.cancel, true);
    assert.deepEqual(await db.podNames(), [db.podName(0)]);
  });

  scenario('Cancelling the workflow of a type with no cancel only warns', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const request = await blocker(db);
    await cancelWorkflow(request);
    assert.equal((await request.event('CancelIgnored')).type, 'Warning');
    await behave(db, { tasks: 'run' });
    await request.phase('Succeed');
  });
}
