import assert from 'node:assert/strict';
import { readRecord } from '../../src/api/batch-release/record.js';
import { Control } from '../../src/api/batch-release/wire.js';
import { DAY, HOUR, MINUTE } from '../../src/api/core/time.js';
import type { Reason } from '../../src/domain/batch-release/condition.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { SkippingTemporal } from '../support/skipping-temporal.js';
import type { Clock, RequestRun } from '../support/time-skipping.js';
import { pending, releaseWith } from './controls/helpers.js';
import { statefulSet } from './fixture/drivers.js';
import { conditionOf, type ReleaseOptions, type TestRelease } from './fixture/release.js';
import { broken } from './fixture/template.js';

const BROKEN = broken('v2');
const ROLL_BACK = { [Control.batchDeadline]: '10m', [Control.onFailure]: 'Rollback' };

/** The reason and the batch, as in `Soaking 0`. */
async function condition(release: TestRelease): Promise<string> {
  const now = await release.read();
  return `${conditionOf(now)?.reason ?? ''} ${now.status?.canaryStatus?.currentBatch ?? ''}`;
}

async function recordOf(release: TestRelease) {
  return readRecord(await release.read())!;
}

/** When the clock of the current batch began to run. */
async function since(release: TestRelease): Promise<number> {
  const { clock } = await recordOf(release);
  return (clock?.readySince ?? clock?.unreadySince)!;
}

/** Stands in for the watcher while pods move. */
function wakeUntil(run: RequestRun, release: TestRelease, reason: Reason, batch = 0): Promise<void> {
  return passes(`${reason} in batch ${batch}`, async () => {
    if ((await run.status()) === 'RUNNING') await run.wake();
    assert.equal(await condition(release), `${reason} ${batch}`);
  });
}

describe('BatchRelease timers', () => {
  let fixture: Fixture;
  let temporal: SkippingTemporal;
  let latest: RequestRun | undefined;

  const inTurn = together('timers', {
    async before() {
      fixture = await new Fixture(await simulatedCluster(), 'release-timers').open();
      temporal = await SkippingTemporal.start(fixture.sandbox);
      fixture.defer(() => temporal.stop());
    },
    async afterEach() {
      temporal.watchingSince = 0;
      if ((await latest?.status()) === 'RUNNING') await latest?.handle.terminate();
    },
    after: () => fixture.close(),
  });

  function test(title: string, body: (clock: Clock) => Promise<void>) {
    inTurn(title, () => body(temporal.clock()));
  }

  async function startRun(clock: Clock, release: TestRelease): Promise<RequestRun> {
    latest = await clock.start(batchRelease, await release.read());
    return latest;
  }

  /** Resolves in the first batch: soaking, or with a broken template, waiting for its pod. */
  async function start(
    clock: Clock,
    version: string,
    controls: Record<string, string>,
    plan?: ReleaseOptions,
  ) {
    const workload = await pending(fixture, statefulSet, version);
    const release = await releaseWith(workload, controls, plan);
    const run = await startRun(clock, release);
    await passes('the first batch to have its pod', async () => {
      await wakeUntil(run, release, version === BROKEN ? 'Upgrading' : 'Soaking');
      // Or a later step would close the partition, and might then be waiting for the controller.
      const { spec, status } = await workload.read();
      assert.deepEqual([status?.updatedReplicas, spec.updateStrategy?.rollingUpdate?.partition], [1, 32767]);
    });
    return { workload, release, run, began: await since(release) };
  }

  async function assertRollsBackAt(clock: Clock, release: TestRelease, dueAt: number) {
    await clock.justBefore(dueAt);
    assert.equal((await recordOf(release)).abort, undefined);
    await clock.justAfter(dueAt);
    assert.match((await recordOf(release)).abort?.cause ?? '', /^batch 1\/3 was not ready within 10m/);
  }

  async function assertSoaksUntil(clock: Clock, release: TestRelease, dueAt: number, batch = 0) {
    await clock.justBefore(dueAt);
    assert.equal(await condition(release), `Soaking ${batch}`);
    await clock.justAfter(dueAt);
    assert.notEqual(await condition(release), `Soaking ${batch}`);
  }

  test('a release of 30 days soaks each batch for its own time, and finishes unaided', async (clock) => {
    const { workload, release, run } = await start(
      clock,
      'v2',
      { [Control.soak]: '1d,9d,20 days' },
      { batchPartition: undefined },
    );
    for (const [batch, days] of [1, 9, 20].entries()) {
      await wakeUntil(run, release, 'Soaking', batch);
      assert.deepEqual(await run.timers(), [`Batch ${batch + 1}/3: soak for ${days}d`]);
      await assertSoaksUntil(clock, release, (await since(release)) + days * DAY, batch);
    }
    await wakeUntil(run, release, 'Promoted', 2);
    await workload.settles({ v2: 3 });
    assert.equal(await run.status(), 'COMPLETED');
  });

  test('a soak outlives its run, and once over is not served again after an outage', async (clock) => {
    const { release, run: first, began } = await start(clock, 'v2', { [Control.soak]: '1h' });
    await clock.advanceTo(began + 20 * MINUTE);
    await first.handle.terminate();
    const run = await startRun(clock, release);
    await assertSoaksUntil(clock, release, began + HOUR);

    temporal.watchingSince = await clock.now();
    await run.wake();
    assert.equal(await condition(release), 'WaitingForApproval 0');
  });

  test('a deadline holds when it is missed, and a longer one counts from the same start', async (clock) => {
    const { release, run, began } = await start(clock, BROKEN, { [Control.batchDeadline]: '10m' });
    await clock.justBefore(began + 10 * MINUTE);
    assert.equal(await condition(release), 'Upgrading 0');
    await clock.justAfter(began + 10 * MINUTE);
    assert.equal(await condition(release), 'DeadlineExceeded 0');

    await release.annotate({ [Control.batchDeadline]: '1h' });
    await clock.justBefore(began + HOUR);
    assert.equal(await condition(release), 'Upgrading 0');
    await clock.justAfter(began + HOUR);
    assert.equal(await condition(release), 'DeadlineExceeded 0');
    assert.equal(await run.status(), 'RUNNING');
  });

  test('a batch that healed unnoticed is not rolled back when its deadline fires', async (clock) => {
    const { workload, release, began } = await start(clock, BROKEN, ROLL_BACK);
    await workload.has({ v1: 2, [BROKEN]: 1 });
    await workload.setReady(workload.pods(BROKEN)[0]!, true);
    await workload.until('to be ready', ({ status }) => status?.readyReplicas === 3);
    await clock.justAfter(began + 10 * MINUTE);
    assert.equal(await condition(release), 'WaitingForApproval 0');
  });

  test('a run that is restarted after the deadline gives the batch its whole time again', async (clock) => {
    const { release, run, began } = await start(clock, BROKEN, ROLL_BACK);
    await run.handle.terminate();
    await clock.advanceTo(began + HOUR);
    await startRun(clock, release);
    assert.ok((await since(release)) >= began + HOUR);
    await assertRollsBackAt(clock, release, (await since(release)) + 10 * MINUTE);
  });

  test('an outage is no soak, even if the release is blocked when it ends', async (clock) => {
    const { release, run, began } = await start(clock, 'v2', { [Control.soak]: '1h' });
    await release.annotate({ [Control.paused]: 'maybe' });
    await wakeUntil(run, release, 'InvalidPlan');
    await clock.advanceTo(began + 50 * MINUTE);
    temporal.watchingSince = await clock.now();
    await run.wake();
    await release.annotate({ [Control.paused]: null });
    await wakeUntil(run, release, 'Soaking');
    assert.ok((await since(release)) >= began + 50 * MINUTE);
    await assertSoaksUntil(clock, release, (await since(release)) + HOUR);
  });

  test('a deadline that passes with no worker causes no rollback, and starts again', async (clock) => {
    const { release, run, began } = await start(clock, BROKEN, ROLL_BACK);
    await temporal.miss(began + 10 * MINUTE, HOUR);
    await run.idle();
    assert.equal(await condition(release), 'Upgrading 0');
    assert.ok((await since(release)) >= began + HOUR);
    await assertRollsBackAt(clock, release, (await since(release)) + 10 * MINUTE);
  });

  test('a deadline that falls while nobody watches causes no rollback, and counts from the end of the outage', async (clock) => {
    const { release, began } = await start(clock, BROKEN, ROLL_BACK);
    temporal.watchingSince = undefined;
    await clock.justAfter(began + 10 * MINUTE);
    assert.equal((await recordOf(release)).abort, undefined);
    await clock.advanceTo(began + 15 * MINUTE);
    temporal.watchingSince = began + 15 * MINUTE;
    await assertRollsBackAt(clock, release, began + 25 * MINUTE);
  });

  test('a soak counts from the end of an outage that no step saw', async (clock) => {
    const { release, began } = await start(clock, 'v2', { [Control.soak]: '1h' });
    await clock.advanceTo(began + 20 * MINUTE);
    temporal.watchingSince = began + 20 * MINUTE;
    await assertSoaksUntil(clock, release, began + 80 * MINUTE);
  });

  test('a soak that ends with no worker starts again', async (clock) => {
    const { release, run, began } = await start(clock, 'v2', { [Control.soak]: '1h' });
    await temporal.miss(began + HOUR, HOUR);
    await run.idle();
    assert.ok((await since(release)) >= began + 2 * HOUR);
    await assertSoaksUntil(clock, release, (await since(release)) + HOUR);
  });
});
