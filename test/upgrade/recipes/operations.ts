import assert from 'node:assert/strict';
import type { Handle, UpgradeFixture } from '../fixture.js';
import { backups, definitions, DIALECTS, pods } from '../resources.js';
import type { Recipes } from './recipe.js';
import { podSpec } from './workloads.js';

export const MAIN = { componentName: 'main' };
export const RESTART = { type: 'Restart', restart: [MAIN] };
export const RESIZE = { type: 'VerticalScaling', verticalScaling: [{ ...MAIN, requests: { cpu: '10m' } }] };

/** Named `db`, with one replica. Resolves when it runs. */
export async function createCluster(user: UpgradeFixture, more?: object): Promise<Handle> {
  const { clusters, cluster, component } = DIALECTS[user.stage.dialect];
  const componentSpecs = [{ name: 'main', replicas: 1, ...component, ...more }];
  const db = await user.submit(clusters, 'db', { terminationPolicy: 'Delete', ...cluster, componentSpecs });
  await db.reaches('Running');
  return db;
}

export function request(
  user: UpgradeFixture,
  name: string,
  spec: object,
  annotations?: Record<string, string>,
): Promise<Handle> {
  const { requests, clusterField } = DIALECTS[user.stage.dialect];
  return user.submit(requests, name, { [clusterField]: 'db', ...spec }, { annotations });
}

/** A request that stays Running, because its new pod does not turn ready until `releasePod`. */
export async function stuckRequest(user: UpgradeFixture, db: Handle, spec: object): Promise<Handle> {
  await user.stage.kubeBlocks.hold(user.namespace, 'db-main-0');
  const stuck = await request(user, 'stuck', spec);
  await stuck.reaches('Running');
  await db.reaches('Updating');
  return stuck;
}

export function releasePod(user: UpgradeFixture): Promise<void> {
  return user.stage.kubeBlocks.release(user.namespace, 'db-main-0');
}

export const OPERATIONS_OF_BOTH_DIALECTS: Recipes = {
  running: {
    title: 'an OpsRequest that is running succeeds, and frees its Cluster',
    async start(user) {
      const db = await createCluster(user);
      const running = await stuckRequest(user, db, RESTART);
      return {
        runs: [{ of: running, state: 'Running', waits: /0 of 1 done/, outcome: 'Succeeded' }],
        async finish() {
          await releasePod(user);
          await running.reaches('Succeed');
          await db.until(
            'to have no queue',
            ({ metadata }) => !metadata.annotations?.['kubeblocks.io/ops-request'],
          );
        },
      };
    },
  },

  cancelled: {
    title: 'an OpsRequest that is running obeys cancel',
    async start(user) {
      const db = await createCluster(user);
      const running = await stuckRequest(user, db, RESIZE);
      return {
        runs: [{ of: running, state: 'Running', waits: /0 of 1 done/, outcome: 'Cancelled' }],
        async finish() {
          await user.sandglass('cancel', 'ops/stuck');
          await running.reaches('Cancelling');
          await releasePod(user);
          await running.reaches('Cancelled');
          assert.doesNotMatch(JSON.stringify((await db.read()).spec), /10m/);
        },
      };
    },
  },

  kept: {
    title: 'an OpsRequest that awaits its TTL is deleted',
    async start(user) {
      await createCluster(user);
      const stop = await request(user, 'stop', { type: 'Stop', ttlSecondsAfterSucceed: 3600 });
      return {
        runs: [{ of: stop, state: 'Succeed', waits: /until its TTL is up/, outcome: 'Succeeded' }],
        async finish() {
          await stop.patch({ spec: { ttlSecondsAfterSucceed: 1 } });
          await stop.gone();
        },
      };
    },
  },
};

export const CURRENT_OPERATIONS: Recipes = {
  queued: {
    title: 'an OpsRequest that is queued starts when the one ahead of it has ended',
    async start(user) {
      await stuckRequest(user, await createCluster(user), RESTART);
      const queued = await request(user, 'next', RESIZE);
      return {
        runs: [{ of: queued, state: 'Pending', waits: /^Wait for .*stuck/, outcome: 'Succeeded' }],
        async finish() {
          await releasePod(user);
          await queued.reaches('Succeed');
        },
      };
    },
  },

  restoring: {
    title: 'a Restore whose Cluster does not run yet succeeds once the data is loaded',
    async start(user) {
      const { clusters, component } = DIALECTS.current;
      const spec = {
        terminationPolicy: 'Delete',
        componentSpecs: [{ name: 'main', replicas: 1, ...component }],
      };
      const backup = await user.submit(
        backups,
        'nightly',
        { backupPolicyName: 'origin', backupMethod: 'dump' },
        {
          labels: { 'apps.kubeblocks.io/component-name': 'main' },
          annotations: { 'kubeblocks.io/cluster-snapshot': JSON.stringify({ spec }) },
        },
      );
      const backupMethod = { name: 'dump', actionSetName: 'dump' };
      const target = { podSelector: { strategy: 'Any' }, selectedTargetPods: ['origin-main-0'] };
      await backup.patch({ status: { phase: 'Completed', backupMethod, target } }, 'status');
      await user.stage.kubeBlocks.hold(user.namespace, 'db-main-0');
      const restore = await request(user, 'restore', { type: 'Restore', restore: { backupName: 'nightly' } });
      return {
        runs: [{ of: restore, state: 'Running', waits: /^Wait for Cluster db to run/, outcome: 'Succeeded' }],
        async finish() {
          await releasePod(user);
          await restore.reaches('Succeed');
          const { annotations } = (await user.get(clusters, 'db')).metadata;
          assert.equal(annotations?.['kubeblocks.io/restore-from-backup'], undefined);
        },
      };
    },
  },

  custom: {
    title: 'a Custom request succeeds when its Job does, and its OpsDefinition can be deleted',
    async start(user) {
      await createCluster(user);
      const actions = [
        { name: 'check', workload: { type: 'Job', podSpec: { containers: podSpec().containers } } },
      ];
      const definition = await user.submit(definitions, 'check', { actions });
      await definition.reaches('Available');
      const custom = await request(user, 'check', {
        type: 'Custom',
        custom: { opsDefinitionName: 'check', components: [MAIN] },
      });
      return {
        runs: [{ of: custom, state: 'Running', waits: /^Wait for action check/, outcome: 'Succeeded' }],
        async finish() {
          const task = await user.discover(pods, ({ spec }) => spec?.restartPolicy !== 'Always');
          await task.annotate({ 'sandbox.sandglass.dev/run-for': '1' });
          await custom.reaches('Succeed');
          await definition.delete();
        },
      };
    },
  },
};
