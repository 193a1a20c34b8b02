import assert from 'node:assert/strict';
import { readRecord } from '../../src/api/batch-release/record.js';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { DAY } from '../../src/api/core/time.js';
import { OUTCOMES_KEPT } from '../../src/api/release-policy/schema.js';
import { POLICY_LABEL } from '../../src/api/release-policy/wire.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import { readState, writeState } from '../../src/domain/batch-release/status.js';
import { releasePolicy } from '../../src/domain/release-policy/lifecycle.js';
import { untilChanged } from '../../src/kube/until-changed.js';
import { deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import { conditionOf, TestRelease } from '../batch-release/fixture/release.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { simulatedCluster } from '../support/cluster.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { Gauges } from '../support/prometheus.js';
import { SkippingTemporal } from '../support/skipping-temporal.js';
import type { RequestRun } from '../support/time-skipping.js';
import { createCheck, TestPolicy } from './fixture.js';

/** A run hands over at its first wait past 500 events. */
const MOST_EVENTS = 550;
/** Enough for several hand-overs, and for every list to reach its limit. */
const REVISIONS = Number(process.env.REVISIONS ?? 250);

async function assertIsShort({ handle }: RequestRun) {
  const { length } = (await handle.fetchHistory()).events!;
  assert.ok(length < MOST_EVENTS, `its history has ${length} events`);
}

describe('Histories that would grow for ever', function () {
  this.timeout(900_000);
  let fixture: Fixture, gauges: Gauges, temporal: SkippingTemporal;

  before(async () => {
    const sandbox = await simulatedCluster();
    fixture = await new Fixture(sandbox, 'long-runs').open();
    gauges = await Gauges.start(sandbox);
    const settings = { ...DEFAULT_SETTINGS, prometheus: { url: gauges.url } };
    temporal = await SkippingTemporal.start(sandbox, { maxCachedWorkflows: 10, settings });
  });
  after(() => Promise.all([temporal.stop(), gauges.stop(), fixture.close()]));

  it(`a policy that sees ${REVISIONS} revisions keeps its history, its status and its releases few`, async () => {
    const workload = await TestWorkload.create(fixture, deployment, { replicas: 1 });
    const policy = await TestPolicy.create(workload, { historyLimit: 2 });
    const run = await temporal.clock().start(releasePolicy, await policy.read());
    await passes('the hold', () =>
      run.wake().then(async () => assert.ok((await policy.read()).status?.heldBy)),
    );

    for (let revision = 1; revision <= REVISIONS; revision++) {
      let changed = await workload.change(`r${revision}`);
      for (
        ;
        changed.status?.observedGeneration !== changed.metadata.generation;
        changed = await workload.read()
      )
        await untilChanged(fixture.kube, deployment.resource, changed, 1000);
      await run.signal();
      let seen = await policy.read();
      for (; seen.status?.releaseCount !== revision; seen = await policy.read())
        assert.ok(
          await untilChanged(fixture.kube, releasePolicy.resource, seen, 60_000),
          `no release ${revision}`,
        );

      // Stands in for the release's own workflow, which would take seconds over each.
      const release = await fixture.get(batchReleases, seen.status.activeRelease!);
      const condition = { reason: 'Superseded', message: 'by the next' } as const;
      const state = { ...readState(release), phase: 'Completed', condition } as const;
      await fixture.kube.setStatus(batchReleases, release, writeState(release, state, Date.now()));
      if (revision % 37 === 0) await assertIsShort(run);
    }
    await run.idle();
    assert.equal((await policy.read()).status?.history?.length, OUTCOMES_KEPT);
    assert.ok((await fixture.list(batchReleases, { [POLICY_LABEL]: policy.ref.name })).length <= 3);
    await run.handle.terminate();
  });

  it('a check that runs for a week keeps its history short, and shows its value on the timeline', async () => {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 1 });
    const check = await createCheck(fixture, { query: 'vector(7)', max: 10, intervalSeconds: 1800 });
    const annotations = { [Control.checks]: check, [Control.soak]: '7d' };
    const release = await TestRelease.create(workload, {
      batches: [1],
      batchPartition: undefined,
      metadata: { annotations },
    });
    const clock = temporal.clock();
    const run = await clock.start(batchRelease, await release.read());
    const reason = async () => conditionOf(await release.read())?.reason;
    await passes('the soak', () => run.wake().then(async () => assert.equal(await reason(), 'Soaking')));
    assert.deepEqual(await run.timers(), [`Batch 1/1: soak for 7d; ${check} is 7, expected at most 10`]);

    const since = readRecord(await release.read())!.clock!.readySince!;
    for (let time = since; time < since + 6.9 * DAY; time += DAY / 10) {
      await clock.advanceTo(time);
      await assertIsShort(run);
    }
    await clock.justBefore(since + 7 * DAY);
    assert.equal(await reason(), 'Soaking');
    assert.ok(gauges.queries.length >= 7 * 47, `it measured ${gauges.queries.length} times`);
    await clock.justAfter(since + 7 * DAY);
    await release.completed();
  });
});
