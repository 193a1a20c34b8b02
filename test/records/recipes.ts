import type { UpgradeFixture } from '../upgrade/fixture.js';
import { createImageNamespace } from '../upgrade/recipes/long-lived.js';
import {
  createCluster,
  MAIN,
  releasePod,
  request,
  RESIZE,
  RESTART,
  stuckRequest,
} from '../upgrade/recipes/operations.js';
import { createRelease, startRelease } from '../upgrade/recipes/releases.js';
import { createPod, recreate } from '../upgrade/recipes/restarts.js';
import { createWorkload, MISSING, NEW, OLD, refTo, setImage } from '../upgrade/recipes/workloads.js';
import {
  checks,
  daemonSets,
  definitions,
  deployments,
  type Dialect,
  monitors,
  pods,
  policies,
  releases,
  restarts,
  statefulSets,
} from '../upgrade/resources.js';

// They reach the phases and marks that the recipes of the upgrade test do not.

export type Play = (user: UpgradeFixture) => Promise<void>;

const OPERATIONS: Record<string, Play> = {
  async 'ops-refused'(user) {
    await createCluster(user);
    await (
      await request(user, 'refused', { ...RESTART, restart: [{ componentName: 'absent' }] })
    ).reaches('Failed');
  },
  async 'ops-deleted'(user) {
    const stuck = await stuckRequest(user, await createCluster(user), RESTART);
    await user.sandbox.kube.delete(stuck.resource, stuck.metadata);
    await releasePod(user);
    await stuck.gone();
  },
};

const CURRENT: Record<string, Play> = {
  ...OPERATIONS,
  async 'ops-timed-out'(user) {
    const stuck = await stuckRequest(user, await createCluster(user), RESTART);
    await stuck.patch({ spec: { timeoutSeconds: 1 } });
    await stuck.reaches('Aborted');
    await (
      await request(user, 'waiting', { ...RESTART, preConditionDeadlineSeconds: 3600 })
    ).reaches('Pending');
  },
  async 'ops-dependent'(user) {
    await stuckRequest(user, await createCluster(user), RESTART);
    const next = await request(user, 'next', RESIZE, {
      'operations.kubeblocks.io/dependent-on-successful-ops': 'stuck',
    });
    await next.reaches('Pending');
    await releasePod(user);
    await next.reaches('Succeed');
  },
  async 'bad-definition'(user) {
    const actions = [
      { name: 'check', workload: { type: 'Job', podSpec: { containers: [{ name: 'app', image: OLD }] } } },
    ];
    const preConditions = [{ rule: { expression: '{{ if', message: 'never' } }];
    await (await user.submit(definitions, 'bad', { actions, preConditions })).reaches('Unavailable');
  },

  async 'stateful-set'(user) {
    const workload = await createWorkload(user, statefulSets);
    const release = await startRelease(
      user,
      workload,
      { rolloutID: 'one' },
      { 'approve-after': '1', paused: 'true' },
    );
    await release.reaches('Paused');
    await release.annotate({ 'sandglass.dev/paused': null });
    await release.reaches('WaitingForApproval');
    await release.annotate({ 'sandglass.dev/abort': 'true' });
    await release.reaches('Aborted');
    await workload.delete();
    await release.reaches('WorkloadGone');
  },
  async 'daemon-set'(user) {
    const release = await startRelease(user, await createWorkload(user, daemonSets), { batchPartition: 0 });
    await release.reaches('WaitingForApproval');
    await release.delete();
  },
  async 'missed-deadline'(user) {
    const workload = await createWorkload(user, deployments, { strategy: { type: 'Recreate' } });
    const release = await startRelease(user, workload, {}, { 'batch-deadline': '8s' }, MISSING);
    await release.reaches('DeadlineExceeded');
    await setImage(workload, OLD);
    await release.reaches('RolledBack');
  },
  async overridden(user) {
    const workload = await createWorkload(user);
    const release = await startRelease(user, workload, { batchPartition: 0 });
    await release.reaches('WaitingForApproval');
    for (let count = 0; count < 3; count++) {
      await workload.until('to be held', ({ spec }) => JSON.stringify(spec?.strategy).includes('Recreate'));
      await workload.patch({ spec: { strategy: { type: 'RollingUpdate' } } });
    }
    await release.reaches('FieldConflict');
  },
  async 'invalid-release'(user) {
    const workload = await createWorkload(user);
    const release = await createRelease(user, workload, {}, { soak: 'long' });
    await release.reaches('InvalidPlan');
    await release.annotate({ 'sandglass.dev/soak': null });
    await release.reaches('WaitingForNewRevision');
    const spec = (await release.read()).spec!;
    await (await user.submit(releases, 'rival', spec)).reaches('WorkloadClaimed');
    const workloadRef = { ...refTo(workload), name: 'absent' };
    await (await user.submit(releases, 'absent', { ...spec, workloadRef })).reaches('WorkloadNotFound');
  },
  async superseded(user) {
    const workload = await createWorkload(user);
    const spec = { workloadRef: refTo(workload), batches: [1, '100%'], approveAfter: [1] };
    const policy = await user.submit(policies, 'web', spec);
    await policy.reaches('UpToDate');
    await (await user.submit(policies, 'second', spec)).reaches('DuplicatePolicy');
    await setImage(workload, NEW);
    await policy.reaches('WaitingForApproval');
    const release = await user.discover(releases);
    await setImage(workload, MISSING);
    await release.reaches('Superseded');
    await policy.reaches('PodFailing');
    await policy.delete();
  },
  async 'policy-paused'(user) {
    const workload = await createWorkload(user);
    await user.submit(checks, 'errors', { query: '2', max: 1, failureLimit: 100 });
    const spec = { workloadRef: refTo(workload), batches: [1, '100%'], soak: '1h' };
    const policy = await user.submit(policies, 'web', spec);
    await policy.reaches('UpToDate');
    await setImage(workload, NEW);
    const release = await user.discover(releases);
    await release.reaches('Soaking');
    await policy.patch({ spec: { checks: ['errors'] } });
    await policy.reaches('CheckFailing');
    await release.annotate({ 'sandglass.dev/paused': 'true' });
    await policy.patch({ spec: { checks: null, soak: null } });
    await policy.reaches('Paused');
  },
  async 'policy-claimed'(user) {
    const workload = await createWorkload(user);
    await (await createRelease(user, workload)).reaches('WaitingForNewRevision');
    const policy = await user.submit(policies, 'web', { workloadRef: refTo(workload), batches: ['100%'] });
    await policy.reaches('WorkloadClaimed');
  },
  async 'policy-overridden'(user) {
    const workload = await createWorkload(user);
    const policy = await user.submit(policies, 'web', { workloadRef: refTo(workload), batches: ['100%'] });
    await policy.reaches('UpToDate');
    for (let count = 0; count < 3; count++) {
      await workload.until('to be held', ({ spec }) => spec?.paused === true);
      await workload.patch({ spec: { paused: false } });
    }
    await policy.reaches('FieldConflict');
  },
  async 'no-pods'(user) {
    const workload = await createWorkload(user);
    const policy = await user.submit(policies, 'web', { workloadRef: refTo(workload), batches: ['100%'] });
    await policy.reaches('UpToDate');
    await workload.patch({ spec: { replicas: 0 } });
    await setImage(workload, NEW);
    await policy.reaches('WaitingForPods');
  },
  async 'invalid-policy'(user) {
    const spec = {
      workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'absent' },
      batches: ['100%'],
    };
    const policy = await user.submit(policies, 'web', spec);
    await policy.reaches('WorkloadNotFound');
    await policy.patch({ spec: { batches: ['+5'] } });
    await policy.reaches('InvalidPolicy');
  },
  async unsupported(user) {
    const release = await createRelease(
      user,
      await createWorkload(user, statefulSets, { updateStrategy: { type: 'OnDelete' } }),
    );
    await release.reaches('UnsupportedStrategy');
    const workloadRef = { apiVersion: 'batch/v1', kind: 'Job', name: 'web' };
    await (
      await user.submit(releases, 'job', { ...(await release.read()).spec, workloadRef })
    ).reaches('UnsupportedWorkload');
  },
  async 'check-absent'(user) {
    await (
      await startRelease(user, await createWorkload(user), {}, { checks: 'absent' })
    ).reaches('InvalidCheck');
  },
  async 'check-held'(user) {
    await (
      await user.submit(checks, 'errors', { query: '2', max: 1, failureLimit: 1, intervalSeconds: 10 })
    ).reaches('Accepted');
    const release = await startRelease(
      user,
      await createWorkload(user),
      {},
      { checks: 'errors', soak: '1h' },
    );
    await release.reaches('CheckFailed');
  },

  async 'recreate-refused'(user) {
    await createPod(user);
    await (await recreate(user, 'refused', { containers: [{ name: 'absent' }] })).reaches('Completed');
    const strategy = {
      orderedRecreate: true,
      forceRecreate: true,
      terminationGracePeriodSeconds: 5,
      unreadyGracePeriodSeconds: 600,
      minStartedSeconds: 1,
    };
    const draining = await recreate(user, 'deleted', { strategy, activeDeadlineSeconds: 900 });
    await (await user.discover(pods)).reaches('KruisePodReady=False');
    await draining.delete();
  },
  async 'restart-failed'(user) {
    const workload = await createWorkload(user);
    const spec = { workloadRef: refTo(workload), podDeadlineSeconds: 3, ttlSecondsAfterFinished: 3600 };
    const strategy = { minStartedSeconds: 600 };
    await (await user.submit(restarts, 'web', { ...spec, strategy })).reaches('Failed');
  },

  async 'images-removed'(user) {
    const [images, registry] = await createImageNamespace(user);
    await registry.delete();
    await images.reaches('Failed');
  },
  async 'monitor-invalid'(user) {
    const spec = { namespace: user.namespace, staticPodName: 'cache', nodeSelector: { 'no such': 'label' } };
    const monitor = await user.submit(monitors, 'invalid', spec);
    await monitor.reaches('InvalidSpec');
    await monitor.patch({ spec: { managementState: 'Unmanaged' } });
  },
};

const LEGACY: Record<string, Play> = {
  ...OPERATIONS,
  async 'ops-script'(user) {
    await createCluster(user);
    const metadata = { namespace: user.namespace, name: 'db-conn-credential' };
    await user.sandbox.apply([
      { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { username: 'root', password: 'none' } },
    ]);
    const scriptSpec = { ...MAIN, image: OLD, script: ['select 1'] };
    await (await request(user, 'script', { type: 'DataScript', scriptSpec })).reaches('Running');
  },
};

/** They would spoil any other. */
export const LAST_RECIPES: Record<string, Play> = {
  async 'prometheus-down'(user) {
    const workload = await createWorkload(user);
    await user.stage.prometheus!.stop();
    await (await user.submit(checks, 'errors', { query: '0', max: 1 })).reaches('PrometheusUnreachable');
    const policy = await user.submit(policies, 'web', {
      workloadRef: refTo(workload),
      batches: ['100%'],
      checks: ['errors'],
    });
    await policy.reaches('UpToDate');
    await setImage(workload, NEW);
    await policy.reaches('PrometheusUnreachable');
  },
};

export const MORE_RECIPES: Record<Dialect, Record<string, Play>> = { current: CURRENT, legacy: LEGACY };
