import assert from 'node:assert/strict';
import type { WorkflowHandle } from '@temporalio/client';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { concurrently } from '../support/concurrently.js';
import { eventually } from '../support/eventually.js';
import { statesOf } from './fixture.js';
import { RECIPES } from './recipes/index.js';
import type { OpenRun, Recipe } from './recipes/recipe.js';
import { Stage } from './stage.js';

/** The first start on a machine also builds the release, and installs Kubernetes and Temporal. */
const START_TIMEOUT_MS = 1_200_000;

type Started = Awaited<ReturnType<Recipe['start']>>;

for (const dialect of ['current', 'legacy'] as const) {
  describe(`an upgrade from the first release, beside the ${dialect} KubeBlocks`, () => {
    const recipes = Object.entries(RECIPES[dialect]);
    const started = new Map<string, Started>();
    const runIds = new Map<OpenRun, string>();
    let stage: Stage | undefined;

    before(async function () {
      this.timeout(START_TIMEOUT_MS);
      const opened = (stage = await Stage.open(dialect));
      await opened.install(opened.released);
      await opened.start(opened.released);
      for (const isTimed of [false, true]) {
        const wave = recipes.filter(([, recipe]) => (recipe.isTimed ?? false) === isTimed);
        await Promise.all(
          wave.map(async ([name, recipe]) => started.set(name, await start(opened, name, recipe))),
        );
      }
      await opened.stop();
      for (const run of [...started.values()].flatMap(({ runs }) => runs))
        runIds.set(run, await assertWaiting(run));
      await opened.install(packageFile('.'));
      await opened.start(packageFile('.'));
    });
    after(() => stage?.close());

    const scenario = concurrently(recipes.length);
    for (const [name, { title }] of recipes) {
      scenario(`${title}, in the same run`, async () => {
        const recipe = started.get(name)!;
        await recipe.finish();
        for (const run of recipe.runs) await assertEnded(stage!, run, runIds.get(run)!);
      });
    }

    it('terminates no run', async () => {
      const statuses = new Map<string, string>();
      for await (const { runId, status } of stage!.temporal.workflow.list()) statuses.set(runId, status.name);
      assert.ok([...runIds.values()].every((runId) => statuses.has(runId)));
      assert.deepEqual(
        [...statuses].filter(([, status]) => status === 'TERMINATED'),
        [],
      );
    });
  });
}

async function start(stage: Stage, name: string, recipe: Recipe): Promise<Started> {
  const started = await recipe.start(await stage.user(name));
  for (const run of started.runs) {
    await run.of.reaches(run.state);
    await eventually(`${run.of.metadata.name} to wait`, () => assertWaiting(run));
  }
  return started;
}

/** Resolves to the ID of the run. */
async function assertWaiting({ of, state, waits }: OpenRun): Promise<string> {
  const { runId, status, workflowId } = await of.workflow.describe();
  assert.equal(status.name, 'RUNNING', workflowId);
  const timers = new Map<unknown, string>();
  for (const event of (await of.workflow.fetchHistory()).events ?? []) {
    const summary = Buffer.from(event.userMetadata?.summary?.data ?? []).toString();
    if (event.timerStartedEventAttributes)
      timers.set(event.timerStartedEventAttributes.timerId, JSON.parse(summary) as string);
    timers.delete((event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes)?.timerId);
  }
  assert.match([...timers.values()].join('\n'), waits);
  assert.ok(statesOf(await of.read()).includes(state), `${workflowId} is not ${state}`);
  return runId;
}

/** The outcome shows that this very run saw the end, and not one that took over from it. */
async function assertEnded(stage: Stage, { of, outcome }: OpenRun, runId: string): Promise<void> {
  const handle = stage.temporal.workflow.getHandle(of.workflow.workflowId, runId);
  await eventually(`${handle.workflowId} to close`, async () => (await handle.describe()).closeTime);
  const { status, typedSearchAttributes } = await handle.describe();
  const ended = typedSearchAttributes.getAll().find(({ key }) => key.name === 'SandglassOutcome')?.value;
  const closedAs = outcome === 'Aborted' ? 'FAILED' : 'COMPLETED';
  assert.deepEqual(
    [status.name, ended],
    [closedAs, outcome],
    `${handle.workflowId} is ${status.name} as ${String(ended)}: ${await troubleOf(handle)}`,
  );
}

/** It tells a history that no longer replays from tasks that were only late. */
async function troubleOf(handle: WorkflowHandle): Promise<string> {
  const { events } = await handle.fetchHistory();
  const trouble = events!.flatMap(
    (event) =>
      event.workflowTaskFailedEventAttributes ??
      event.workflowTaskTimedOutEventAttributes ??
      event.workflowExecutionTerminatedEventAttributes ??
      [],
  );
  return JSON.stringify(trouble);
}
