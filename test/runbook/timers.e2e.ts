import assert from 'node:assert/strict';
import { approvals } from '../../src/api/approval/wire.js';
import { Control } from '../../src/api/batch-release/wire.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { DAY, HOUR, MINUTE, timestamp } from '../../src/api/core/time.js';
import {
  maintenanceWindows,
  OVERRIDE_WINDOW,
  type Spec as WindowSpec,
} from '../../src/api/maintenance-window/wire.js';
import type { RequestKind } from '../../src/api/request.js';
import { runbookRuns, SCHEDULED_FOR } from '../../src/api/runbook-run/wire.js';
import { runbooks, type Spec } from '../../src/api/runbook/wire.js';
import { approval } from '../../src/domain/approval/lifecycle.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { maintenanceWindow } from '../../src/domain/maintenance-window/lifecycle.js';
import { runbookRun } from '../../src/domain/runbook-run/lifecycle.js';
import { runbook } from '../../src/domain/runbook/lifecycle.js';
import { KubeClient } from '../../src/kube/client.js';
import { releaseWith } from '../batch-release/controls/helpers.js';
import { statefulSet } from '../batch-release/fixture/drivers.js';
import { conditionOf } from '../batch-release/fixture/release.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { simulatedCluster } from '../support/cluster.js';
import { passes } from '../support/eventually.js';
import { Fixture, uniqueName } from '../support/fixture.js';
import { skippingBehindProxy, type SkippingTemporal } from '../support/skipping-temporal.js';
import { type Clock, MARGIN_MS, type RequestRun } from '../support/time-skipping.js';
import { administrator, createRunbook, phasesOf, type RunOptions, TestRun, untilGuarded } from './fixture.js';

const WEEK = 7 * DAY;
const NIGHTLY = { open: [{ cron: '0 1 * * *', duration: '2h' }] };
const INSTANT = { name: 'instant', sleep: '0' };

/** Half past two in Berlin on this Sunday, by the law and not by a zone's data. */
function inBerlin(sunday: number): { time: number; isChange: boolean } {
  const lastSundayOf = (month: number) => {
    const last = new Date(Date.UTC(new Date(sunday).getUTCFullYear(), month, 0));
    return last.getTime() - last.getUTCDay() * DAY;
  };
  const [spring, autumn] = [lastSundayOf(3), lastSundayOf(10)];
  const minutes = sunday === spring ? 60 : sunday > spring && sunday <= autumn ? 30 : 90;
  return { time: sunday + minutes * MINUTE, isChange: sunday === spring || sunday === autumn };
}

describe('Schedules and windows, with time skipping:', function () {
  this.timeout(600_000);
  let fixture: Fixture, temporal: SkippingTemporal, clock: Clock;
  /** With the operator's name, which alone may write a run's status. */
  let operator: KubeClient;
  /** The start of a day in UTC. Each test begins there. */
  let midnight: number;
  const started: RequestRun[] = [];

  before(async () => {
    fixture = await new Fixture(await simulatedCluster(), 'runbook-timers').open();
    const behind = await skippingBehindProxy(fixture, { maxCachedWorkflows: 10 });
    temporal = behind.temporal;
    operator = await KubeClient.connect({ kubeconfig: behind.proxy.kubeconfig });
    fixture.defer(() => operator.close());
    await untilGuarded(fixture.sandbox);
  });
  beforeEach(() => beginDayOn(temporal));
  afterEach(async () => {
    for (const each of started.splice(0))
      if ((await each.status()) === 'RUNNING') await each.handle.terminate();
    await fixture.clear();
  });
  after(() => fixture.close());

  async function beginDayOn(server: SkippingTemporal) {
    clock = server.clock();
    midnight = Math.ceil((await clock.now()) / DAY) * DAY;
    await clock.advanceTo(midnight);
  }

  async function start<T extends KubeObject>(kind: RequestKind<T>, object: T): Promise<RequestRun> {
    started.push(await clock.start(kind, fixture.own(kind.resource, object)));
    return started.at(-1)!;
  }

  async function createWindow(spec: WindowSpec) {
    return fixture.create(maintenanceWindows, {
      metadata: { namespace: fixture.namespace, name: uniqueName('window') },
      spec,
    });
  }

  async function startRun(spec: Spec, options?: RunOptions) {
    const name = fixture.own(runbooks, await createRunbook(fixture, spec)).metadata.name;
    const run = await TestRun.start(fixture, name, options);
    const workflow = await start(runbookRun, run.created);
    const phases = async () => phasesOf((await run.read()).status!);
    return { run, workflow, phases };
  }

  /** `take` resolves to the times of the runs that have been started since, and ends them as their workflows would. */
  async function startSchedule(schedule: Spec['schedule']) {
    const created = await createRunbook(fixture, { schedule, steps: [INSTANT], historyLimit: 2 });
    const { name } = created.metadata;
    const runs = async () => (await fixture.list(runbookRuns)).filter(({ spec }) => spec.runbook === name);
    const take = async () => {
      const open = (await runs()).filter(({ status }) => !status?.outcome);
      const ended = {
        phase: 'Succeeded',
        outcome: 'Succeeded',
        completionTime: timestamp(midnight),
      } as const;
      for (const run of open) await operator.setStatus(runbookRuns, fixture.own(runbookRuns, run), ended);
      return open.map(({ metadata }) => metadata.annotations?.[SCHEDULED_FOR]);
    };
    return { name, runs, take, workflow: await start(runbook, created) };
  }

  it('a window that closes during an approval holds the next step until it opens, against no timeout', async () => {
    const window = (await createWindow(NIGHTLY)).metadata.name;
    await clock.justAfter(midnight + HOUR);
    const { run, workflow, phases } = await startRun({
      steps: [
        { name: 'sign-off', window, approval: { timeout: '4h' } },
        { name: 'work', window, timeout: '30m', sleep: '10m' },
      ],
    });
    await run.asks('sign-off');
    await clock.advanceTo(midnight + 4 * HOUR);
    const { name: by } = await administrator(fixture);
    const sent = await fixture.kube.create(approvals, {
      metadata: { namespace: fixture.namespace, name: 'yes' },
      spec: { run: run.name, runUID: run.created.metadata.uid, step: 'sign-off', decision: 'Approve', by },
    });
    await start(approval, sent);
    await workflow.wake();

    const opening = midnight + DAY + HOUR;
    const { message } = await run.reason('WaitingForWindow');
    assert.equal(message, `work: MaintenanceWindow ${window} is closed, and opens at ${timestamp(opening)}`);
    await clock.justBefore(opening);
    assert.deepEqual(await phases(), ['sign-off Succeeded', 'work Pending']);
    await clock.justAfter(opening);
    assert.deepEqual(await phases(), ['sign-off Succeeded', 'work Running']);
    await clock.advanceTo(opening + 20 * MINUTE);
    await run.ends('Succeeded');
  });

  it('a freeze wins over the openings within it, but not over an override, which is recorded', async () => {
    const freezes = [{ from: timestamp(midnight), until: timestamp(midnight + 2 * DAY), reason: 'Year end' }];
    const created = await createWindow({ ...NIGHTLY, freezes });
    const window = created.metadata.name;
    const opening = midnight + 2 * DAY + HOUR;
    const shown = async () => {
      const latest = await fixture.get(maintenanceWindows, window);
      return [currentCondition(latest)?.reason, latest.status?.nextChange];
    };
    await start(maintenanceWindow, created);
    const spec = { steps: [{ ...INSTANT, window }] };
    const [patient, urgent] = [await startRun(spec), await startRun(spec)];
    await clock.justAfter(midnight + HOUR);
    assert.deepEqual(await shown(), ['Frozen', timestamp(opening)]);

    await urgent.run.annotate({ [OVERRIDE_WINDOW]: `${window}: INC-7` });
    await urgent.workflow.wake();
    assert.equal((await urgent.run.ends('Succeeded')).steps?.[0]?.override, 'INC-7');
    const { message } = await fixture.event(urgent.run.created.metadata, 'WindowOverridden');
    assert.match(message!, /is frozen \(Year end\), .*: INC-7$/);

    await clock.justBefore(opening);
    assert.deepEqual(await patient.phases(), ['instant Pending']);
    await clock.justAfter(opening);
    await patient.run.ends('Succeeded');
    assert.deepEqual(await shown(), ['Open', timestamp(opening + 2 * HOUR)]);
  });

  it('an approval fails at its timeout, and the undo waits for no window', async () => {
    const window = (await createWindow(NIGHTLY)).metadata.name;
    await clock.justAfter(midnight + HOUR);
    const { run, phases } = await startRun({
      onFailure: 'Undo',
      steps: [
        { ...INSTANT, window, undo: { sleep: '0' } },
        { name: 'sign-off', approval: { timeout: '12h' } },
      ],
    });
    const deadline = (await run.asks('sign-off')).since! + 12 * HOUR;
    await clock.justBefore(deadline);
    assert.deepEqual(await phases(), ['instant Succeeded', 'sign-off Running']);
    await clock.justAfter(deadline);
    const { message } = await run.ends('Failed', 'Undone');
    assert.match(message, /sign-off failed: it took more than 12h; it had 0 of 1 approval/);
    assert.deepEqual(await phases(), ['instant Succeeded', 'sign-off Failed', 'undo instant Succeeded']);
  });

  it("each batch of a release starts when its window opens, and the wait is not the batch's deadline", async () => {
    const window = (await createWindow(NIGHTLY)).metadata.name;
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 2 });
    await workload.holdAndChange('v2');
    const controls = {
      [Control.window]: window,
      [Control.soak]: '3h,3h',
      [Control.batchDeadline]: '10m',
      [Control.onFailure]: 'Rollback',
    };
    const release = await releaseWith(workload, controls, { batches: [1, 2], batchPartition: undefined });
    const workflow = await start(batchRelease, await release.read());
    const reason = async () => conditionOf(await release.read())?.reason;
    const wakeUntil = (wanted: string) =>
      passes(wanted, () => workflow.wake().then(async () => assert.equal(await reason(), wanted)));

    await wakeUntil('WaitingForWindow');
    for (const batch of [0, 1]) {
      const opening = midnight + batch * DAY + HOUR;
      await clock.justBefore(opening);
      assert.deepEqual([await reason(), workload.pods('v2').length], ['WaitingForWindow', batch]);
      await clock.justAfter(opening);
      await workload.someOn('v2');
      assert.notEqual(await reason(), 'WaitingForWindow');
      await wakeUntil('Soaking');
      await clock.advanceTo(opening + 4 * HOUR);
    }
    // Every pod has the version, so its end waits for nothing.
    await passes('the end', async () => {
      if ((await workflow.status()) === 'RUNNING') await workflow.wake();
      assert.equal(await reason(), 'Promoted');
    });
  });

  it('after an outage over three due times only the latest runs, and none past its starting deadline', async () => {
    const { temporal: uncached } = await skippingBehindProxy(fixture);
    await beginDayOn(uncached);
    const { name, take, workflow } = await startSchedule({ cron: '0 2 * * *', startingDeadline: '6h' });
    const due = (day: number) => midnight + day * DAY + 2 * HOUR;
    await uncached.miss(due(0), 2 * DAY + 5 * HOUR);
    await workflow.idle();
    assert.deepEqual(await take(), [timestamp(due(2))]);

    await uncached.miss(due(3), 7 * HOUR);
    await workflow.idle();
    assert.deepEqual(await take(), []);
    const { message } = await fixture.event((await fixture.get(runbooks, name)).metadata, 'Skipped');
    assert.equal(
      message,
      `The run of ${timestamp(due(3))} is skipped: spec.schedule.startingDeadline has passed`,
    );
  });

  it('a weekly schedule starts one run each week of a year, across both changes of the clock', async () => {
    await clock.advanceTo(midnight + 12 * HOUR);
    const { runs, take, workflow } = await startSchedule({ cron: '30 2 * * 0', timeZone: 'Europe/Berlin' });
    const first = midnight + (7 - new Date(midnight).getUTCDay()) * DAY;
    for (let week = 0; week < 53; week++) {
      const { time, isChange } = inBerlin(first + week * WEEK);
      if (isChange) {
        await clock.justBefore(time);
        assert.deepEqual(await take(), []);
      }
      await clock.advanceTo(time + MARGIN_MS);
      assert.deepEqual(await take(), [timestamp(time)]);
    }
    await workflow.wake();
    assert.equal((await runs()).length, 2);
    const { length } = (await workflow.handle.fetchHistory()).events!;
    assert.ok(length < 550, `its history has ${length} events`);
  });
});
