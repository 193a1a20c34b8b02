import assert from 'node:assert/strict';
import { type Pod, pods } from '../../../src/api/core/objects.js';
import { type VolumeClaim, volumeClaims, volumes } from '../../../src/api/core/storage.js';
import { components, restores } from '../../../src/api/ops-request/kubeblocks.js';
import { Label } from '../../../src/api/ops-request/wire.js';
import { rebuildInstance } from '../../../src/domain/ops-request/operations/rebuild/rebuild.js';
import { Mark } from '../../../src/domain/ops-request/operations/rebuild/volume-swap.js';
import type { RestoreSpec } from '../../../src/sandbox/kubeblocks/restores.js';
import {
  backup,
  claim,
  claimTemplate,
  created,
  METHODS,
  observedOf,
  pod,
  stored,
  type Stored,
  target,
} from './observed.js';

const FILLING = 'rebuild-12345678-preparedata-request-main-0';
const TEMPORARY = 'rebuild-12345678-main-data-0';
const ALL = target('All', ['db-main-1', 'db-main-0', 'db-main-2']);
const completed = (spec: object = {}) => stored(restores, FILLING, { spec, status: { phase: 'Completed' } });

interface Setting {
  name?: string;
  entry?: object;
  component?: object;
}

function rebuilding(objects: Stored[], { name = 'db-main-2', entry, component }: Setting = {}) {
  const rebuildFrom = [
    { componentName: 'main', inPlace: true, instances: [{ name }], backupName: 'nightly', ...entry },
  ];
  const main = { name: 'main', replicas: 3, volumeClaimTemplates: [claimTemplate('data')], ...component };
  return observedOf(
    { spec: { type: 'RebuildInstance', force: true, rebuildFrom } },
    { spec: { componentSpecs: [main] } },
    [pod(name), ...objects],
  );
}

function rebuildingShard(status: object, entry?: object) {
  const rebuildFrom = [
    {
      componentName: 'main',
      inPlace: true,
      instances: [{ name: 'db-main-b-0' }],
      backupName: 'nightly',
      ...entry,
    },
  ];
  const template = { replicas: 1, volumeClaimTemplates: [claimTemplate('data')] };
  const shards = ['a', 'b'].map((id) =>
    stored(components, `db-main-${id}`, {}, { labels: { [Label.sharding]: 'main' } }),
  );
  return observedOf(
    { spec: { type: 'RebuildInstance', force: true, rebuildFrom } },
    { spec: { shardings: [{ name: 'main', shards: 2, template }] } },
    [...shards, pod('db-main-b-0', 'main-b'), backup(status)],
  );
}

type ObservedState = ReturnType<typeof rebuilding>;
const changesOf = async (observed: ObservedState) => (await rebuildInstance.track(observed)).move?.changes;
const restoreOf = async (observed: ObservedState) =>
  created<{ spec: RestoreSpec }>(await changesOf(observed), restores)[0]!.spec;
const claimsOf = async (observed: ObservedState) =>
  created<VolumeClaim>(await changesOf(observed), volumeClaims);
const itemOf = async (observed: ObservedState) => (await rebuildInstance.track(observed)).items![0]!;

describe('the data of an in-place rebuild', () => {
  const SHARDS = {
    target: undefined,
    targets: ['a', 'b'].map((id) => target('Any', [`db-main-${id}-0`], `main-${id}`)),
  };

  const REFUSALS: [string, ObservedState, RegExp][] = [
    [
      'a Backup of every pod but this one',
      rebuilding([backup({ target: target('All', ['db-main-0']) })]),
      /not db-main-2/,
    ],
    [
      'a Backup of none of its volumes',
      rebuilding([backup()], { component: { volumeClaimTemplates: [claimTemplate('logs')] } }),
      /none of the volumes/,
    ],
    [
      'a Backup of another shard',
      rebuildingShard({ target: target('Any', ['db-main-a-0']) }),
      /no target for db-main-b/,
    ],
    [
      'a target that the Backup lacks',
      rebuildingShard(SHARDS, { sourceBackupTargetName: 'x' }),
      /it has main-a, main-b/,
    ],
  ];
  for (const [what, observed, message] of REFUSALS) {
    it(`is refused from ${what}`, async () =>
      assert.match((await rebuildInstance.checkAtTurn!(observed))?.condition.message ?? 'accepted', message));
  }

  it("is the pod's own, in a Backup of every pod", async () => {
    const { prepareDataConfig } = await restoreOf(rebuilding([backup({ target: ALL })]));
    assert.deepEqual(prepareDataConfig?.requiredPolicyForAllPodSelection, {
      dataRestorePolicy: 'OneToMany',
      sourceOfOneToMany: { targetPodName: 'db-main-2' },
    });
  });

  it("is its own shard's, unless the request names another", async () => {
    const states = [rebuildingShard(SHARDS), rebuildingShard(SHARDS, { sourceBackupTargetName: 'main-a' })];
    const specs = await Promise.all(states.map(restoreOf));
    assert.deepEqual(
      specs.map((spec) => spec.backup.sourceTargetName),
      ['main-b', 'main-a'],
    );
  });

  it("is not swapped in if a Restore from before an upgrade has filled it with another pod's", async () => {
    const earlier = completed({
      prepareDataConfig: { requiredPolicyForAllPodSelection: { dataRestorePolicy: 'OneToOne' } },
    });
    const { status, message } = await itemOf(
      rebuilding([backup({ target: ALL }), earlier, claim(TEMPORARY)]),
    );
    assert.equal(status, 'Failed');
    assert.match(message, /left as it is: .*db-main-1/);
  });

  it('is restored only into the volumes that were backed up, and the others are made empty', async () => {
    const component = { volumeClaimTemplates: [claimTemplate('data'), claimTemplate('logs')] };
    const { prepareDataConfig } = await restoreOf(rebuilding([backup()], { component }));
    assert.deepEqual(
      prepareDataConfig?.volumeClaims?.map(({ volumeSource }) => volumeSource),
      ['data'],
    );
    const made = await claimsOf(rebuilding([backup(), completed(), claim(TEMPORARY)], { component }));
    assert.deepEqual(
      made.map(({ metadata }) => metadata.name),
      ['rebuild-12345678-main-logs-0'],
    );
  });

  it('gets a pod for its claims, if they are made from a snapshot', async () => {
    const observed = rebuilding([backup({ backupMethod: METHODS.snapshot }), completed(), claim(TEMPORARY)]);
    const [consumer] = created<Pod>(await changesOf(observed), pods);
    assert.deepEqual(consumer?.spec.volumes?.[0]?.persistentVolumeClaim, { claimName: TEMPORARY });
  });

  it('is not replaced by an empty volume if its claim has been deleted', async () => {
    const observed = rebuilding([backup({ backupMethod: METHODS.snapshot }), completed()]);
    assert.match((await itemOf(observed)).message, /left as it is: claim .* is missing/);
  });

  it('covers a volume that only its instance template has', async () => {
    const component = { instances: [{ name: 'big', volumeClaimTemplates: [claimTemplate('cache')] }] };
    const observed = rebuilding([], { name: 'db-main-big-0', entry: { backupName: undefined }, component });
    assert.deepEqual(
      (await claimsOf(observed)).map(({ metadata }) => metadata.name),
      [TEMPORARY, 'rebuild-12345678-main-cache-0'],
    );
  });

  const CLASSES: [string, string, Stored[], string | undefined][] = [
    ["the template's class", 'fast', [claim('data-db-main-2', { storageClassName: 'old' })], 'fast'],
    [
      "its own claim's class, if the template's is empty",
      '',
      [
        claim('data-db-main-0', { storageClassName: 'peers' }),
        claim('data-db-main-2', { storageClassName: 'own' }),
      ],
      'own',
    ],
    [
      "a peer's class, if its own claim is gone too",
      '',
      [claim('data-db-main-0', { storageClassName: 'peers' })],
      'peers',
    ],
    ['the default class, if there is no claim to go by', '', [], undefined],
  ];
  for (const [what, className, claims, expected] of CLASSES) {
    it(`goes on a volume of ${what}`, async () => {
      const component = { volumeClaimTemplates: [claimTemplate('data', className)] };
      const [empty] = await claimsOf(rebuilding(claims, { entry: { backupName: undefined }, component }));
      const { prepareDataConfig } = await restoreOf(rebuilding([backup(), ...claims], { component }));
      const specs = [empty!.spec, prepareDataConfig!.volumeClaims![0]!.volumeClaimSpec];
      assert.deepEqual(
        specs.map((spec) => spec.storageClassName),
        [expected, expected],
      );
    });
  }

  for (const [what, capacity, requested] of [
    ["the template's size, of a volume that was rounded up", '12Gi', '10Gi'],
    ["the volume's size, if the template has grown meanwhile", '8Gi', '8Gi'],
  ] as const) {
    it(`is claimed with ${what}`, async () => {
      const spec = {
        capacity: { storage: capacity },
        claimRef: { namespace: 'shop', name: 'data-db-main-2' },
      };
      const volume = stored(volumes, 'new', { spec }, { labels: { [Mark.temporaryClaim]: TEMPORARY } });
      const [made] = await claimsOf(rebuilding([volume]));
      assert.equal(made?.spec.resources?.requests?.storage, requested);
    });
  }
});
