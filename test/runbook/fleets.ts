import assert from 'node:assert/strict';
import { deployments } from '../../src/api/core/apps.js';
import { requestRefOf, workflowIdOf } from '../../src/api/request.js';
import type { Status } from '../../src/api/runbook-run/wire.js';
import { runbookRun } from '../../src/domain/runbook-run/lifecycle.js';
import { eventually, passes } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';
import { versionOf } from '../support/watch.js';
import { createRunbook, phasesOf, type Scenario, TestRun } from './fixture.js';
import { createTargets, deploymentRef, fleetOf, gate, openWindow, quick, TIDY } from './helpers.js';

function targetsIn({ targets = [] }: Status, phase: string): string[] {
  return targets.filter((target) => target.phase === phase).map(({ name }) => name);
}

async function deleteTarget(fixture: Fixture, name: string): Promise<void> {
  await fixture.kube.delete(deployments, (await fixture.get(deployments, name)).metadata);
}

/** The versions of its first write as Running and of its end, which order them among all writes. */
async function tenureOf(run: TestRun): Promise<[number, number]> {
  await passes('the watch to show its end', async () =>
    assert.ok((await run.versions()).at(-1)?.status?.outcome),
  );
  const versions = await run.versions();
  const first = (field: keyof Status) => versionOf(versions.find(({ status }) => status?.[field])!);
  return [first('startTime'), first('outcome')];
}

export function fleets(scenario: Scenario): void {
  scenario(
    '100 targets go 10 at a time, a failure past maxFailures holds, and all stays small',
    async (fixture) => {
      await createTargets(
        fixture,
        Array.from({ length: 100 }, (_, index) => `app-${index + 1}`),
      );
      const forEach = { ...fleetOf(), concurrency: 10, maxFailures: 2 };
      const run = await TestRun.start(fixture, {
        forEach,
        steps: [{ name: 'nap', sleep: '1s', window: 'now' }],
        finally: TIDY,
      });
      await run.reason('WaitingForWindow');
      for (const name of ['app-15', 'app-35', 'app-55']) await deleteTarget(fixture, name);
      await openWindow(fixture, 'now');

      const held = await run.until(
        'to rest',
        (status) => status.phase === 'Held' && targetsIn(status, 'Running').length === 0,
      );
      assert.deepEqual(
        [targetsIn(held, 'Failed'), targetsIn(held, 'Held')],
        [['app-15', 'app-35'], ['app-55']],
      );
      assert.ok(targetsIn(held, 'Pending').length >= 30);
      await run.steer('skip');
      const ended = await run.ends('Failed', 'StepFailed');
      assert.match(
        ended.message,
        /^98 of 100 targets succeeded\. app-15 · nap failed: Deployment app-15 has been deleted/,
      );
      assert.deepEqual(phasesOf(ended), [
        'app-15 · nap Failed',
        'app-35 · nap Failed',
        'app-55 · nap Skipped',
      ]);

      const statuses = (await run.versions()).map(({ status = {} }) => status);
      const most = (measure: (status: Status) => number) => Math.max(...statuses.map(measure));
      assert.equal(
        most((status) => targetsIn(status, 'Running').length + targetsIn(status, 'Held').length),
        10,
      );
      assert.ok(most(({ steps = [] }) => steps.length) <= 23);
      assert.ok(most((status) => JSON.stringify(status).length) < 20_000);
      const handle = fixture.temporal.workflow.getHandle(workflowIdOf(requestRefOf(runbookRun, run.created)));
      const { historyLength } = await handle.describe();
      assert.ok(historyLength < 2100, `its history has ${historyLength} events`);
    },
  );

  scenario(
    'with Undo, only the target that failed is undone, and no further one is begun',
    async (fixture) => {
      await createTargets(fixture, ['a', 'b', 'c']);
      const run = await TestRun.start(fixture, {
        forEach: fleetOf(),
        onFailure: 'Undo',
        steps: [quick('one'), gate()],
        finally: TIDY,
      });
      await run.answer('a · gate');
      await run.answer('b · gate', 'Reject');
      const ended = await run.ends('Failed', 'Undone');
      assert.deepEqual(phasesOf(ended).slice(3), [
        'b · one Succeeded',
        'b · gate Failed',
        'b · undo one Succeeded',
        'b · tidy Succeeded',
      ]);
      assert.match(ended.message, /^1 of 3 targets succeeded, 1 not begun.*The steps of b are undone/);
    },
  );

  scenario('a target that is replaced under its name is not worked on', async (fixture) => {
    await createTargets(fixture, ['a']);
    const run = await TestRun.start(fixture, { forEach: fleetOf(), steps: [gate(), quick('next')] });
    await run.asks('a · gate');
    await deleteTarget(fixture, 'a');
    await createTargets(fixture, ['a']);
    await run.answer('a · gate');
    await run.step('a · next', { phase: 'Failed', reason: 'TargetGone' });
  });

  scenario(
    'runs that start together on the same workloads in opposite orders take turns',
    async (fixture) => {
      const inOrder = (...names: string[]) => {
        const steps = names.map((name) => ({
          ...quick(name),
          undo: { restart: { workloadRef: deploymentRef(name) } },
        }));
        return createRunbook(fixture, { steps: [gate(), ...steps] });
      };
      const books = [await inOrder('a', 'b'), await inOrder('b', 'a')];
      const runs = await Promise.all(books.map(({ metadata }) => TestRun.start(fixture, metadata.name)));
      const first = await eventually('one to start', async () => {
        for (const run of runs) if ((await run.versions()).at(-1)?.status?.startTime) return run;
        return undefined;
      });
      const second = runs.find((run) => run !== first)!;
      const { message } = await second.reason('WaitingForLock');
      assert.equal(message, `Waiting for run ${first.name}, which works on Deployment/a, Deployment/b`);
      for (const run of [first, second]) {
        await run.answer('gate');
        await run.ends('Succeeded');
      }
      assert.ok((await tenureOf(first))[1] < (await tenureOf(second))[0]);
    },
  );

  scenario(
    'a run waits for the one that it names, until that is deleted and has run its finally',
    async (fixture) => {
      await createTargets(fixture, ['a', 'b', 'c', 'd']);
      const over = (names: string[], steps = [quick('one')]) =>
        TestRun.start(fixture, {
          forEach: fleetOf(...names),
          steps,
          finally: [{ name: 'tidy', sleep: '1s' }],
        });
      const holder = await over(['a', 'b'], [gate()]);
      await holder.asks('a · gate');
      const [waiter, aborted, unrelated] = [await over(['b', 'c']), await over(['a']), await over(['d'])];
      assert.equal(
        (await waiter.reason('WaitingForLock')).message,
        `Waiting for run ${holder.name}, which works on Deployment/b`,
      );
      await unrelated.ends('Succeeded');
      await aborted.reason('WaitingForLock');
      await aborted.steer('abort');
      assert.equal((await aborted.ends('Aborted')).steps, undefined);

      await holder.delete();
      await holder.gone();
      await waiter.ends('Succeeded');
      const { status } = (await holder.versions()).findLast((run) => run.status?.outcome)!;
      assert.deepEqual(
        [status?.outcome, phasesOf(status!)],
        ['Aborted', ['a · gate Failed', 'a · tidy Succeeded']],
      );
      assert.ok((await tenureOf(holder))[1] < (await tenureOf(waiter))[0]);
    },
  );
}
