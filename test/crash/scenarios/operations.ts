import assert from 'node:assert/strict';
import { type Pod, pods } from '../../../src/api/core/objects.js';
import { opsRequests } from '../../../src/api/ops-request/wire.js';
import { PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import type { ClusterOptions, TestCluster } from '../../ops-request/fixture/cluster.js';
import type { AnySpec } from '../../ops-request/fixture/dialect.js';
import { NEW_VERSION } from '../../ops-request/legacy/catalog.js';
import * as legacy from '../../ops-request/legacy/helpers.js';
import { REPLICATED } from '../../ops-request/legacy/jobs.js';
import type { LegacyStandIn } from '../../ops-request/legacy/stand-in/index.js';
import { define, job } from '../../ops-request/scenarios/custom.js';
import {
  expand,
  MAIN,
  reconfigure,
  resize,
  scaleOut,
  SINGLE,
  switchOver,
  withVolume,
} from '../../ops-request/scenarios/helpers.js';
import { backupOfAll, STEP } from '../../ops-request/scenarios/rebuild.js';
import { recordedBackup } from '../../ops-request/scenarios/restore.js';
import { eventually } from '../../support/eventually.js';
import { fewestReady } from '../invariants.js';
import type { Story } from '../journal.js';
import { outcomeOf, remove, type Scenario } from '../scenario.js';

interface Recipe {
  cluster?: ClusterOptions;
  /** Runs before any fault. */
  spec: AnySpec | ((db: TestCluster) => AnySpec | Promise<AnySpec>);
  /** Plays the part of what the request sets going. */
  meanwhile?: (db: TestCluster, story: Story) => Promise<void>;
  /** It makes one call to the database's agent. */
  calls?: boolean;
  /** It replaces two pods, one at a time. */
  rolls?: boolean;
  /** A second request, which has to queue behind it. */
  next?: AnySpec;
}

const STORED: ClusterOptions = { components: [withVolume()] };
const RESTART = { type: 'Restart', restart: [MAIN] };

function operation({ rolls, cluster = rolls ? {} : SINGLE, spec, meanwhile, calls, next }: Recipe): Scenario {
  return {
    async prepare(fixture, story) {
      const db = await fixture.cluster({ ...cluster, metadata: { name: story.name } });
      const orders = typeof spec === 'function' ? await spec(db) : spec;
      const callsMade = async () =>
        (await fixture.backend.switchoverCalls(fixture.namespace, db.name)).length;
      const since = Number((await db.read()).metadata.resourceVersion);
      let gaveUp = false;
      return {
        async run() {
          const { ref } = await db.request(orders, { name: `${story.name}-request` });
          const hasStarted = () => story.of(opsRequests).some(({ latest }) => latest.status?.startTimestamp);
          if (next) await eventually('the first to start', hasStarted, 180_000);
          const queued = next && (await db.request(next, { name: `${story.name}-request-behind` })).ref;
          const [outcome] = await Promise.all([outcomeOf(story, ref), meanwhile?.(db, story)]);
          const ended = JSON.stringify((story.lives.get(ref.uid)?.latest as { status?: object }).status);
          gaveUp = calls === true && outcome !== 'Succeeded' && /not known|unknown/.test(ended);
          assert.ok(gaveUp || outcome === 'Succeeded', ended);
          if (queued) assert.equal(await outcomeOf(story, queued), 'Succeeded');
          for (const each of [ref, queued ?? []].flat()) await remove(fixture, story, each);
        },
        async check() {
          if (calls) assert.equal(await callsMade(), gaveUp ? 0 : 1);
          if (rolls) assert.equal(fewestReady(story, since), 1);
        },
        gaveUp: () => gaveUp,
      };
    },
  };
}

/** A simulated pod runs until it is told to end. */
async function endTask({ fixture }: TestCluster, story: Story) {
  const isTask = ({ spec }: Pod) => spec.restartPolicy !== 'Always';
  const { metadata } = await eventually(
    'a task',
    () =>
      story
        .of(pods)
        .map(({ latest }) => latest)
        .find(isTask),
    120_000,
  );
  const annotations = { [`${PREFIX}run-for`]: '1' };
  await eventually('the task to be ended', () =>
    fixture.patch(pods, metadata.name, { metadata: { annotations } }),
  );
}

async function start(db: TestCluster): Promise<AnySpec> {
  await (await db.request({ type: 'Stop' }, { name: `${db.name}-stop` })).phase('Succeed');
  return { type: 'Start' };
}

const rebuild = (inPlace: boolean, backupName?: string) => (db: TestCluster) => ({
  type: 'RebuildInstance',
  force: true,
  rebuildFrom: [{ ...MAIN, inPlace, backupName, instances: [{ name: db.podName(0) }] }],
});

const SHARED: Record<string, Recipe> = {
  restart: { spec: RESTART, rolls: true },
  stop: { spec: { type: 'Stop' } },
  start: { spec: start },
  resize: { spec: resize('10m') },
  expand: { cluster: STORED, spec: expand('20Gi') },
  backup: { cluster: STORED, spec: { type: 'Backup' } },
};

const CURRENT: Record<string, Recipe> = {
  ...SHARED,
  scale: { spec: scaleOut(1) },
  queued: { spec: RESTART, next: scaleOut(1) },
  upgrade: {
    spec: { type: 'Upgrade', upgrade: { components: [{ ...MAIN, serviceVersion: '1.37.0' }] } },
    rolls: true,
  },
  reconfigure: { spec: reconfigure() },
  expose: {
    spec: {
      type: 'Expose',
      expose: [{ ...MAIN, switch: 'Enable', services: [{ name: 'outside', serviceType: 'NodePort' }] }],
    },
  },
  switchover: {
    cluster: { components: [{ componentDef: 'replicated' }] },
    // A call that was never made is otherwise waited for for five minutes.
    spec: (db) => ({ ...switchOver(db), timeoutSeconds: 90 }),
    calls: true,
  },
  restore: {
    spec: async (db) => ({
      type: 'Restore',
      clusterName: `${db.name}-copy`,
      restore: { backupName: await recordedBackup(db.fixture) },
    }),
  },
  'rebuild-by-replacement': { cluster: {}, spec: rebuild(false) },
  'rebuild-in-place': { cluster: STORED, spec: rebuild(true), meanwhile: endTask },
  'rebuild-from-backup': {
    cluster: STORED,
    spec: async (db) =>
      rebuild(true, await backupOfAll(db, { prepareData: STEP, postReady: [{ job: STEP }] }))(db),
  },
  custom: {
    async spec({ fixture }) {
      const opsDefinitionName = await define(fixture, { actions: [job('once')] });
      return { type: 'Custom', custom: { opsDefinitionName, components: [MAIN] } };
    },
    meanwhile: endTask,
  },
};

const LEGACY: Record<string, Recipe> = {
  ...SHARED,
  scale: { spec: legacy.scaleTo(2) },
  upgrade: { spec: { type: 'Upgrade', upgrade: { clusterVersionRef: NEW_VERSION } } },
  reconfigure: { cluster: legacy.CONFIGURED, spec: legacy.reconfigure({ server: legacy.PARAMETER }) },
  expose: { spec: legacy.expose({ name: 'node', serviceType: 'NodePort' }) },
  switchover: {
    cluster: REPLICATED,
    spec: legacy.switchTo('*'),
    async meanwhile(db, story) {
      await endTask(db, story);
      (db.fixture.backend as LegacyStandIn).promote(db.fixture.namespace, db.podName(1));
    },
  },
  script: { spec: (db) => legacy.createCredential(db).then(() => legacy.script()), meanwhile: endTask },
};

function named(prefix: string, recipes: Record<string, Recipe>, isLegacy: boolean): Record<string, Scenario> {
  return Object.fromEntries(
    Object.entries(recipes).map(([name, recipe]) => [
      `${prefix}-${name}`,
      { ...operation(recipe), isLegacy },
    ]),
  );
}

export const OPERATIONS = named('ops', CURRENT, false);
export const LEGACY_OPERATIONS = named('legacy', LEGACY, true);
