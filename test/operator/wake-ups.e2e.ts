import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import { type ApiResource, type ObjectRef, refOf } from '../../src/api/core/meta.js';
import { CHECKPOINT } from '../../src/api/installation.js';
import { leaderQueueOf, workflowIdOf } from '../../src/api/request.js';
import { leases } from '../../src/kube/lease.js';
import { SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { rolling } from '../batch-release/fixture/deployments.js';
import { deployment, statefulSet } from '../batch-release/fixture/drivers.js';
import { TestRelease } from '../batch-release/fixture/release.js';
import { broken } from '../batch-release/fixture/template.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { createPod, createRequest, succeeded } from '../container-recreate/helpers.js';
import { OpsFixture } from '../ops-request/fixture/fixture.js';
import { standInOn } from '../ops-request/fixture/stand-in.js';
import { simulatedCluster } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { Fixture, SAME_REPLICA, uniqueName } from '../support/fixture.js';
import { LONG_LEASE } from './helpers.js';

const RELEASES = ['--kinds', 'BatchRelease', '--cluster-id', 'test'];
/** A busy machine can only add events, by making a change late. */
const TRIES = 8;

function runOf(fixture: Fixture, kind: ApiResource['kind'], ref: ObjectRef) {
  const handle = fixture.temporal.workflow.getHandle(workflowIdOf({ kind, ...ref }));
  const events = async () => (await handle.fetchHistory()).events ?? [];
  const rows = async () =>
    (await events()).flatMap(
      ({ userMetadata }) => Buffer.from(userMetadata?.summary?.data ?? []).toString() || [],
    );
  return {
    handle,
    events,
    rows,
    /** Resolves once the run has done all that it was told of, and its last row is this wait. */
    waits: (pattern: RegExp) =>
      eventually(`the run to wait for ${pattern.source}`, async () => {
        const { raw } = await handle.describe();
        const timers = (await events()).filter((event) => event.timerStartedEventAttributes);
        const summary = Buffer.from(timers.at(-1)?.userMetadata?.summary?.data ?? []).toString();
        return !raw.pendingWorkflowTask && !raw.pendingActivities?.length && pattern.test(summary);
      }),
  };
}

type Run = ReturnType<typeof runOf>;

async function staysWithin(budget: number, play: () => Promise<Run>): Promise<Run> {
  const tried: string[] = [];
  while (tried.length < TRIES) {
    const run = await play();
    await run.handle.result();
    const { length } = await run.events();
    if (length <= budget) return run;
    tried.push(`${length} events: ${(await run.rows()).join(', ')}`);
  }
  assert.fail(`over ${budget} every time:\n${tried.join('\n')}`);
}

/** As a person does it, who approves each batch once the release waits. */
async function releaseInThreeBatches(fixture: Fixture): Promise<Run> {
  const workload = await TestWorkload.pending(fixture, deployment, {
    replicas: 3,
    spec: { strategy: rolling(1, 0) },
  });
  const release = await TestRelease.create(workload, { batches: [1, 2, 3] });
  const run = runOf(fixture, 'BatchRelease', release.ref);
  for (const batch of [0, 1, 2]) {
    await release.batch(batch);
    await run.waits(new RegExp(`Batch ${batch + 1}/3: wait for approval`));
    await (batch < 2 ? release.allow(batch + 1) : release.promote());
  }
  await release.completed();
  return run;
}

async function use(body: (fixture: Fixture) => Promise<unknown>) {
  await new Fixture(await simulatedCluster()).use(body);
}

describe('the history of a request', () => {
  it('has at most 24 events for a container restart', () =>
    use(async (fixture) => {
      const node = await fixture.addNode();
      await Promise.all([
        fixture.startAgent(node),
        fixture.startOperator({ args: ['--kinds', 'ContainerRecreateRequest', ...LONG_LEASE] }),
      ]);
      await staysWithin(24, async () => {
        const name = uniqueName('pod');
        await createPod(fixture, name, { nodeName: node.name });
        const request = await createRequest(fixture, name, ['app']);
        await succeeded(fixture, name, ['app']);
        return runOf(fixture, 'ContainerRecreateRequest', refOf(request));
      });
    }));

  it('has at most 80 for a release in three approved batches, and a row for each', () =>
    use(async (fixture) => {
      await fixture.startOperator({ args: [...RELEASES, ...LONG_LEASE] });
      const rows = (await (await staysWithin(80, () => releaseInThreeBatches(fixture))).rows()).join();
      for (const batch of [1, 2, 3]) assert.ok(rows.includes(`Batch ${batch}/3: ${batch} of 3 pods`), rows);
    }));

  it('has at most 50 for the restart of a Cluster', async () => {
    const namespace = uniqueName('test');
    const standIn = await standInOn(await simulatedCluster(), [namespace]);
    const fixture = new OpsFixture(standIn, namespace);
    fixture.defer(() => standIn.stop());
    await fixture.use(async () => {
      await fixture.startOperator({ args: LONG_LEASE });
      await staysWithin(50, async () => {
        const request = await (await fixture.cluster()).restart();
        return runOf(fixture, 'OpsRequest', refOf(await request.phase('Succeed')));
      });
    });
  });

  it('has little more with two replicas, since the steps that follow go to the leader', () =>
    use(async (fixture) => {
      await fixture.startOperator({ args: [...RELEASES, ...LONG_LEASE] });
      await fixture.startOperator({ args: [...RELEASES, ...LONG_LEASE] });
      const queue = leaderQueueOf(`${fixture.namespace}-test`);
      const hasMoved = async (run: Run) =>
        (await run.events()).some(
          (event) => event.activityTaskScheduledEventAttributes?.taskQueue?.name === queue,
        );
      // Temporal chooses who gets a step, and may give all of a run's to the leader.
      await staysWithin(110, () =>
        eventually('a run with a step on each replica', async () => {
          const run = await releaseInThreeBatches(fixture);
          return (await hasMoved(run)) && run;
        }),
      );
    }));
});

describe('a step that follows', () => {
  /** A release whose new pod never gets ready, and whose `raise` or `verify` is under way. */
  async function following(fixture: Fixture, queue?: string) {
    return eventually('a step that follows', async () => {
      const workload = await TestWorkload.create(fixture, deployment, { replicas: 2 });
      await workload.holdAndChange(broken('v2'));
      const release = await TestRelease.create(workload, { batches: [1, 2] });
      const run = runOf(fixture, 'BatchRelease', release.ref);
      await release.batch(0, 'Verifying');
      const scheduled = (await run.events()).flatMap(
        (event) => event.activityTaskScheduledEventAttributes ?? [],
      );
      return (queue === undefined || scheduled.at(-1)?.taskQueue?.name === queue) && { release, run };
    });
  }

  it('is dismissed when its workflow is cancelled', () =>
    use(async (fixture) => {
      await fixture.startOperator({ args: [...RELEASES, ...LONG_LEASE] });
      // On a busy machine the step may have ended by itself.
      await eventually('a cancellation in mid-step', async () => {
        const { release, run } = await following(fixture);
        await run.handle.cancel();
        await release.reason('Aborted');
        return (await run.events()).some((event) => event.activityTaskCancelRequestedEventAttributes);
      });
    }));

  it('goes on in the same run when the leader that it was sent to is killed', () =>
    use(async (fixture) => {
      const leader = await fixture.startOperator({ args: RELEASES });
      await fixture.startOperator({ args: RELEASES });
      const { release, run } = await following(fixture, leaderQueueOf(`${fixture.namespace}-test`));
      const { runId } = await run.handle.describe();
      await leader.stop('SIGKILL');
      await release.annotate({ [Control.abort]: 'true' });
      await release.reason('Aborted');
      assert.equal((await run.handle.describe()).runId, runId);
    }));
});

describe('a new leader', () => {
  let fixture: Fixture;

  before(async () => (fixture = await new Fixture(await simulatedCluster()).open()));
  after(() => fixture.close());

  it('wakes no run at rest, but those whose objects changed or went, and starts one that was lost', async () => {
    const start = () => fixture.startOperator({ args: [...RELEASES, ...SAME_REPLICA] });
    const first = await start();
    const [resting, edited, orphaned, lost] = await Promise.all([waiting(), waiting(), waiting(), waiting()]);
    await checkpointed();
    const { length } = await resting.run.events();
    await first.stop('SIGKILL');

    await edited.release.annotate({ [Control.abort]: 'true' });
    await orphaned.workload.delete();
    await lost.run.handle.terminate();
    await eventually('Temporal to list the run as closed', async () => {
      const query = `WorkflowId = "${lost.run.handle.workflowId}" AND ExecutionStatus = "Terminated"`;
      return (await fixture.temporal.workflow.count(query)).count > 0;
    });
    await start();

    await edited.release.reason('Aborted');
    await orphaned.release.completed('WorkloadGone');
    await eventually('a new run', async () => (await lost.run.handle.describe()).status.name === 'RUNNING');
    await checkpointed();
    assert.equal((await resting.run.events()).length, length);
  });

  async function waiting() {
    const workload = await TestWorkload.pending(fixture, statefulSet, { replicas: 2 });
    const release = await TestRelease.create(workload, { batches: [1, 2] });
    await release.reason('WaitingForApproval');
    await workload.until('to count both as ready', ({ status }) => status?.availableReplicas === 2);
    return { workload, release, run: runOf(fixture, 'BatchRelease', release.ref) };
  }

  /** Resolves once the Lease has a checkpoint that was taken after now, and every run is at rest. */
  async function checkpointed() {
    const lease = { namespace: SYSTEM_NAMESPACE, name: `${fixture.namespace}-test` };
    const renewals = new Set<unknown>();
    await eventually('a later checkpoint', async () => {
      const { metadata, spec } = await fixture.kube.get(leases, lease);
      if (metadata.annotations?.[CHECKPOINT]) renewals.add(spec?.renewTime);
      return renewals.size > 3;
    });
  }
});
