import assert from 'node:assert/strict';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation } from '../../../src/api/ops-request/wire.js';
import { queueIn } from '../fixture/queue.js';
import { conditionOf } from '../fixture/request.js';
import {
  assertStartedAfter,
  behave,
  blocker,
  dependingOn,
  MAIN,
  reconfigure,
  resize,
  scaleOut,
  type Scenario,
  SINGLE,
  stuck,
} from './helpers.js';

export function queueing(scenario: Scenario): void {
  scenario('When the head fails, the waiters of its lane are cancelled, and no others', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const head = await blocker(db);
    const expose = (serviceType: string) => {
      const services = [{ name: serviceType.toLowerCase(), serviceType }];
      return db.request({ type: 'Expose', expose: [{ ...MAIN, switch: 'Enable', services }] });
    };
    // Nothing gives it an address.
    const balancer = await expose('LoadBalancer');
    await balancer.phase('Running');
    const [waiter, otherLane] = [await db.restart(), await expose('ClusterIP')];
    await Promise.all([waiter.queued(), otherLane.queued()]);

    await behave(db, { tasks: 'fail' });
    await head.phase('Failed');
    assert.match(await waiter.ends('Cancelled', 'CancelByController'), new RegExp(head.name));
    await db.until('to keep only the other lane', (cluster) => queueIn(cluster)?.length === 2);
    assert.deepEqual(await db.queue(), [
      { name: balancer.name, type: 'Expose', queueBySelf: true },
      { name: otherLane.name, type: 'Expose', inQueue: true, queueBySelf: true },
    ]);
    assert.equal((await db.component()).annotations, undefined);
  });

  scenario('When the head is aborted, the next starts', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const head = await blocker(db);
    const next = await db.restart();
    await next.queued();
    await head.patch({ spec: { timeoutSeconds: 1 } });
    await head.phase('Aborted');
    await next.phase('Succeed');
    assertStartedAfter(next, head);
  });

  scenario('When the head is cancelled, the next starts after the rollback', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await db.hold(1);
    const head = await db.request(scaleOut(1));
    await head.phase('Running');
    const next = await db.restart();
    await next.queued();
    await head.cancel();
    await head.ends('Cancelled', 'CancelSucceed');
    assert.equal((await next.phase('Succeed')).status?.progress, '1/1');
    assertStartedAfter(next, head);
  });

  scenario('A forced VerticalScaling aborts a stuck one, which names it', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    // No node has room for it.
    const first = await db.request(resize('100000'));
    await first.phase('Running');
    await db.phase('Updating');
    const forced = await db.request({ ...resize('10m'), force: true });

    assert.match(await first.ends('Aborted', 'Aborted'), new RegExp(`Superseded by request ${forced.name}`));
    await forced.phase('Succeed');
    assert.equal((await db.pods())[0]?.spec.containers[0]?.resources?.requests?.cpu, '10m');
    await db.queueIsFree();
  });

  scenario('A forced Stop aborts the Restart and the waiting scaling that it overtakes', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const restart = await stuck(db);
    const scaling = await db.request(scaleOut(1));
    await scaling.queued();
    const stop = await db.request({ type: 'Stop', force: true });

    for (const victim of [restart, scaling]) {
      assert.match(await victim.ends('Aborted', 'Aborted'), new RegExp(stop.name));
    }
    await stop.phase('Succeed');
    assert.deepEqual([await db.podNames(), (await db.component()).replicas], [[], 1]);
    await db.queueIsFree();
  });

  scenario('A request starts after its dependency, though it was queued first', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const head = await blocker(db);
    const dependent = await db.request(reconfigure());
    await dependent.queued();
    const dependency = await db.request(reconfigure());
    // Only now, since a request is refused if its dependency takes 3 s to appear.
    await dependent.patch({ metadata: dependingOn(dependency.name) });
    await dependency.queued();
    assert.deepEqual(
      (await db.queue())?.map((entry) => entry.name),
      [head.name, dependent.name, dependency.name],
    );

    await behave(db, { tasks: 'run' });
    await dependent.phase('Succeed');
    assertStartedAfter(dependent, dependency);
    assert.equal((await dependency.read()).metadata.annotations?.[Annotation.dependents], dependent.name);
  });

  scenario(
    'A dependency on another Cluster holds a request up, and its failure cancels it',
    async (fixture) => {
      const [db, other] = await Promise.all([fixture.cluster(SINGLE), fixture.cluster(SINGLE)]);
      const dependency = await blocker(other);
      const dependent = await db.restart({}, dependingOn(dependency.name));
      await dependent.until('to name its dependency', (request) =>
        conditionOf(request, 'WaitForProgressing')?.message.includes(dependency.name),
      );

      await behave(other, { tasks: 'fail' });
      assert.match(await dependent.ends('Cancelled', 'CancelByController'), /is Failed/);
      await db.queueIsFree();
      assert.equal((await db.read()).metadata.generation, 1);
    },
  );

  scenario('Neither a cycle of dependencies nor a missing one waits for ever', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    // It holds the first back until the cycle is closed, so that neither names a request that is yet to be made.
    await blocker(db);
    const first = await db.restart();
    const second = await db.restart({}, dependingOn(first.name));
    await first.patch({ metadata: dependingOn(second.name) });
    const ends = await Promise.all(
      [first, second].map((request) => request.until('to end', ({ status }) => status?.completionTimestamp)),
    );
    assert.ok(
      ends.some((request) => conditionOf(request, 'Validated')?.message.includes('depends on itself')),
    );
    await behave(db, { tasks: 'run' });
    await db.queueIsFree();

    const orphan = await db.restart({}, dependingOn('absent'));
    assert.match(await orphan.refused(), /no OpsRequest "absent"/);
    await db.queueIsFree();
    assert.equal((await db.read()).metadata.generation, 1);
  });

  scenario('A damaged or removed queue annotation is repaired, and nobody overtakes', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const head = await blocker(db);
    const waiters = [await db.request(reconfigure()), await db.request(reconfigure())];
    for (const waiter of waiters) {
      await waiter.until('to wait', (request) =>
        conditionOf(request, 'WaitForProgressing')?.message.includes('behind'),
      );
    }
    const intact = (await db.read()).metadata.annotations![Annotation.queue];

    for (const damage of ['[{"name":', null]) {
      await fixture.patch(clusters, db.name, { metadata: { annotations: { [Annotation.queue]: damage } } });
      await db.until('to be repaired', ({ metadata }) => metadata.annotations?.[Annotation.queue] === intact);
    }
    await behave(db, { tasks: 'run' });
    await waiters[1]!.phase('Succeed');
    assertStartedAfter(waiters[0]!, head);
    assertStartedAfter(waiters[1]!, waiters[0]!);
  });

  scenario('A request whose record is damaged on its way fails, and frees the queue', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const head = await blocker(db);
    await head.patch({ metadata: { annotations: { [Annotation.record]: '{"version":1,"uid' } } });
    const failed = await head.phase('Failed');
    assert.match(JSON.stringify(failed.status?.conditions), /sandglass\.dev\/record cannot be read/);
    await db.queueIsFree();
  });

  scenario('The janitor clears the entry of a request that has vanished', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const annotations = { [Annotation.queue]: '[{"name":"vanished","type":"Restart"}]' };
    await fixture.patch(clusters, db.name, { metadata: { annotations } });
    await db.queueIsFree();
  });
}
