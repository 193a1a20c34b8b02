import type { WorkflowHandle } from '@temporalio/client';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { startApiProxy } from '../support/api-proxy.js';
import { eventually } from '../support/eventually.js';
import type { UpgradeFixture } from '../upgrade/fixture.js';
import { createImageNamespace } from '../upgrade/recipes/long-lived.js';
import { createCluster, MAIN, releasePod, request, RESIZE, stuckRequest } from '../upgrade/recipes/operations.js';
import { startRelease } from '../upgrade/recipes/releases.js';
import { createPod, recreate } from '../upgrade/recipes/restarts.js';
import { createWorkload, OLD, setImage } from '../upgrade/recipes/workloads.js';
import { Stage } from '../upgrade/stage.js';
import { isRecorded, save } from './recorder.js';

// Histories of the released build, whatever `dist` holds: failures, cancellations and hand-overs.

/** Resolves to the run to record, which is about to close. */
type Recipe = (user: UpgradeFixture) => Promise<WorkflowHandle>;

/** The first write to the request is answered with this status. */
const failingOnce =
  (status: number): Recipe =>
  async (user) => {
    await createPod(user);
    let failures = 0;
    proxy.faults.add(({ method, path }) =>
      method === 'PATCH' && path.includes(`/${user.namespace}/containerrecreaterequests/`) && failures++ === 0
        ? status
        : undefined,
    );
    const { workflow } = await recreate(user, 'web');
    return workflow;
  };

const RECIPES: Record<string, Recipe> = {
  'container-recreate/retried-by-temporal': failingOnce(503),

  async 'ops-request/retried-by-workflow'(user) {
    await createCluster(user);
    let isForbidden = true;
    proxy.faults.add(({ method, path }) =>
      isForbidden && method !== 'GET' && path.includes(`/${user.namespace}/clusters/`) ? 403 : undefined,
    );
    const { workflow } = await request(user, 'stop', { type: 'Stop' });
    await eventually('a pause to end', async () =>
      (await workflow.fetchHistory()).events?.some((event) => event.timerFiredEventAttributes),
    );
    isForbidden = false;
    return workflow;
  },

  async 'ops-request/cancelled-while-failing'(user) {
    await createCluster(user);
    let isForbidden = true;
    proxy.faults.add(({ method, path }) =>
      isForbidden && method !== 'GET' && path.includes(`/${user.namespace}/clusters/`) ? 403 : undefined,
    );
    const { workflow } = await request(user, 'stop', { type: 'Stop' });
    const failures = async () =>
      (await workflow.fetchHistory()).events!.filter((event) => event.activityTaskFailedEventAttributes).length;
    await eventually('a step to fail', async () => (await failures()) > 0);
    await workflow.cancel();
    const before = await failures();
    await eventually('it to fail again', async () => (await failures()) > before + 1);
    isForbidden = false;
    return workflow;
  },

  async 'batch-release/cancelled'(user) {
    const workload = await createWorkload(user);
    const release = await startRelease(user, workload, { batchPartition: 0 });
    await release.reaches('WaitingForApproval');
    await release.workflow.cancel();
    await release.reaches('Aborted');
    await setImage(workload, OLD);
    return release.workflow;
  },

  async 'ops-request/cancelled'(user) {
    const resize = await stuckRequest(user, await createCluster(user), RESIZE);
    await resize.workflow.cancel();
    await resize.reaches('Cancelling');
    await releasePod(user);
    return resize.workflow;
  },

  async 'ops-request/switchover'(user) {
    await createCluster(user, { componentDef: 'replicated', replicas: 2 });
    const switchover = [{ ...MAIN, instanceName: 'db-main-0', candidateName: 'db-main-1' }];
    return (await request(user, 'switchover', { type: 'Switchover', switchover, ttlSecondsAfterSucceed: 3 }))
      .workflow;
  },

  /** It lives until its history is long enough for a hand-over. The next run is cancelled, and carries on. */
  async 'image-namespace/continued'(user) {
    const [images, registry] = await createImageNamespace(user);
    const { workflowId, runId } = await images.workflow.describe();
    for (let locked = true; (await images.workflow.describe()).runId === runId; locked = !locked) {
      await registry.patch({ status: { locked } }, 'status');
      await images.reaches(locked ? 'Locked' : 'Available');
    }
    await record('image-namespace/continuing', stage.temporal.workflow.getHandle(workflowId, runId));
    await images.workflow.cancel();
    await images.delete();
    return images.workflow;
  },
};

async function record(name: string, run: WorkflowHandle): Promise<void> {
  await eventually(`${name} to close`, async () => (await run.describe()).closeTime);
  await save(name, historyToJSON(await run.fetchHistory()));
}

const stage = await Stage.open('current');
await stage.install(stage.released);
const proxy = await startApiProxy(stage.sandbox, 'sandglass-operator');
try {
  await stage.start(stage.released, proxy.kubeconfig);
  const missing = Object.entries(RECIPES).filter(([name]) => !isRecorded(name));
  await Promise.all(
    missing.map(async ([name, recipe]) => {
      await record(name, await recipe(await stage.user(name.replace('/', '-'))));
    }),
  );
} finally {
  await proxy.stop();
  await stage.close();
}
