import assert from 'node:assert/strict';
import { DAY } from '../../src/api/core/time.js';
import { imageNamespace } from '../../src/domain/image-namespace/lifecycle.js';
import { simulatedCluster } from '../support/cluster.js';
import { together } from '../support/concurrently.js';
import { Fixture } from '../support/fixture.js';
import { SkippingTemporal } from '../support/skipping-temporal.js';
import { Projects, UNSERVED } from './projects.js';

describe('the workflow of an ImageNamespace', () => {
  let projects: Projects;
  let temporal: SkippingTemporal;

  const test = together('timers', {
    async before() {
      projects = new Projects(new Fixture(await simulatedCluster()));
      await projects.sandbox.createNamespace(UNSERVED);
      temporal = await SkippingTemporal.start(projects.sandbox);
    },
    after: () => temporal.stop(),
  });

  test('keeps its history short through a year of changes, and misses none at a hand-over', async () => {
    const clock = temporal.clock();
    const object = await projects.create('long-lived', UNSERVED);
    const run = await clock.start(imageNamespace, object);
    const startedAt = await clock.now();
    const runs = new Set<string>();
    let locked = false;
    const change = () => projects.report(object, { locked: (locked = !locked) });
    const assertMirrored = async () => {
      assert.equal((await projects.read(object))?.status?.phase, locked ? 'Locked' : 'Available');
      const { runId } = await run.handle.describe();
      const { length } = (await run.handle.fetchHistory()).events!;
      assert.ok(length < 600, `${length} events`);
      runs.add(runId);
    };

    for (let half = 1; half <= 2; half++) {
      // Signals come while earlier ones are being answered, so some are in flight at the hand-over.
      for (let round = 0; runs.size <= half; round++) {
        assert.ok(round < 10, 'it never continued as new');
        const burst = Array.from({ length: 120 }, () => run.signal());
        await Promise.all([...burst, change()]);
        await run.wake();
        await assertMirrored();
      }

      // With no signal, the daily check finds it. Living through every quiet day would take too long.
      await change();
      const timer = (await run.handle.fetchHistory()).events!.findLast(
        (each) => each.timerStartedEventAttributes,
      );
      await temporal.miss(Number(timer!.eventTime!.seconds) * 1000 + DAY + 1000, 182 * DAY);
      await run.idle();
      await assertMirrored();
    }
    assert.ok((await clock.now()) - startedAt > 365 * DAY);

    await projects.delete(object);
    await run.wake();
    assert.equal(await run.status(), 'COMPLETED');
    assert.deepEqual([await projects.read(object), await projects.records(object)], [undefined, []]);
  });
});
