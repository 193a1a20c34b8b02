import assert from 'node:assert/strict';
import { events, jobs, pods } from '../../../src/api/core/objects.js';
import { volumeClaims } from '../../../src/api/core/storage.js';
import { backups, components, restores } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation, Label } from '../../../src/api/ops-request/wire.js';
import { backup as backupOperation } from '../../../src/domain/ops-request/operations/backup.js';
import { restore } from '../../../src/domain/ops-request/operations/restore.js';
import {
  backup,
  claim,
  claimTemplate,
  METHODS,
  observedOf,
  START,
  stored,
  type Stored,
  target,
  UID,
} from './observed.js';

const RESTORE_FROM = 'kubeblocks.io/restore-from-backup';
const SPEC = { type: 'Restore', clusterName: 'db', restore: { backupName: 'nightly' } };
const MAIN = { name: 'main', replicas: 2, volumeClaimTemplates: [claimTemplate('data')] };
const LOADING = 'db-main-abcdef01-postready';

function starting(
  status: object,
  recorded: object = { componentSpecs: [MAIN] },
  more: Stored[] = [],
  force = false,
) {
  const annotations = { 'kubeblocks.io/cluster-snapshot': JSON.stringify({ spec: recorded }) };
  const source = backup(status, { labels: { [Label.component]: 'main' }, annotations });
  return observedOf({ spec: { ...SPEC, force } }, {}, [source, ...more]);
}

/** Its component has been in that phase from the start. */
function running(
  phase: string,
  objects: Stored[],
  seconds = 0,
  annotations: object = { [RESTORE_FROM]: '{}' },
) {
  const status = {
    phase: 'Running',
    components: { main: { lastFailedTime: phase === 'Failed' ? START : undefined } },
  };
  const cluster = {
    metadata: { name: 'db', uid: 'abcdef01-0000', creationTimestamp: START, annotations },
    spec: { componentSpecs: [MAIN] },
    status: { phase, components: { main: { phase } } },
  };
  return observedOf({ spec: SPEC, status }, cluster, objects, seconds);
}

function event(uid: string, message: string, type = 'Warning'): Stored {
  return stored(events, message, { involvedObject: { uid }, type, message });
}

describe('a Restore', () => {
  const sharded = { shardings: [{ name: 'main', shards: 1, template: MAIN }] };
  const templated = { target: target('All', ['db-main-0', 'db-main-big-0']) };
  const leftOver = stored(
    volumeClaims,
    'data-db-main-0',
    {},
    { labels: { [Label.component]: 'main', [Label.claimTemplate]: 'data' } },
  );
  const REFUSALS: [string, ReturnType<typeof starting>, RegExp][] = [
    [
      'an ActionSet that restores nothing',
      starting({ backupMethod: { actionSetName: 'none' } }),
      /no way to restore it/,
    ],
    [
      'files of no volume that it has',
      starting({}, { componentSpecs: [{ name: 'main' }] }),
      /none of the volumes/,
    ],
    ['a component that is not recorded', starting({}, { componentSpecs: [] }), /has no component main/],
    ['a sharding whose Backup has no target for a shard', starting({}, sharded), /0 targets, for 1 shards/],
    [
      'a sharding with too few shards',
      starting({ target: undefined, targets: [target('Any', [], 'a'), target('Any', [], 'b')] }, sharded),
      /2 targets, for 1 shards/,
    ],
    [
      "snapshots of every pod, which would all become the first pod's",
      starting({ backupMethod: METHODS.snapshot, target: target('All', ['db-main-0', 'db-main-1']) }),
      /several pods the data of db-main-0/,
    ],
    [
      'files of every pod of several instance templates',
      starting(templated),
      /several pods the data of db-main-0/,
    ],
    [
      'a claim that is left over, whose old data would stay',
      starting({}, undefined, [leftOver]),
      /data-db-main-0 exists/,
    ],
  ];
  for (const [what, observed, message] of REFUSALS) {
    it(`is refused for ${what}`, async () =>
      assert.match((await restore.checkAtTurn!(observed))?.condition.message ?? 'accepted', message));
  }

  it("gives several pods one pod's data if it is forced", async () =>
    assert.equal(await restore.checkAtTurn!(starting(templated, undefined, [], true)), undefined));

  for (const [method, order] of [
    ['files', [2, 9, 10]],
    ['dump', [10, 2, 9]],
  ] as const) {
    it(`first puts the pods of a Backup of ${method} in the order in which KubeBlocks hands them out`, async () => {
      const ofPods = (ordinals: readonly number[]) =>
        target(
          'All',
          ordinals.map((ordinal) => `db-main-${ordinal}`),
        );
      const changesFor = async (ordinals: readonly number[]) =>
        (await restore.write(starting({ backupMethod: METHODS[method], target: ofPods(ordinals) }))).changes!;
      const [first] = await changesFor([9, 10, 2]);
      assert.deepEqual(first?.do === 'patchStatus' && first.status, {
        target: ofPods(order),
        targets: undefined,
      });
      assert.deepEqual(
        (await changesFor(order)).map((change) => change.do),
        ['create'],
      );
    });
  }

  const loading = (status: object, name = LOADING) => stored(restores, name, { status });
  const RESULTS: [string, ReturnType<typeof running>, RegExp][] = [
    ['waits while the annotation is there', running('Running', []), /^waits for KubeBlocks to load/],
    ['succeeds once that is gone', running('Running', [], 0, {}), /^succeeds/],
    ['outlasts a passing Failed phase', running('Failed', [], 29), /^waits for Cluster db to run/],
    ['fails on a lasting one', running('Failed', [], 30), /^fails: Cluster db has been Failed for 30s/],
    [
      'outlasts one while data is being loaded',
      running('Failed', [loading({ phase: 'Running' })], 99),
      /^waits for Restore/,
    ],
    [
      'counts one from the end of the loading',
      running('Failed', [loading({ phase: 'Completed', completionTimestamp: '2030-01-01T00:01:00Z' })], 89),
      /^waits for Cluster/,
    ],
    [
      'ignores a failed Restore of an earlier Cluster of its name',
      running('Creating', [loading({ phase: 'Failed' }, 'db-main-99999999-postready')]),
      /^waits for Cluster/,
    ],
    [
      'fails with the reason of a Restore that was refused',
      running('Creating', [
        loading({
          phase: 'Failed',
          conditions: [{ status: 'False', reason: 'ValidateFailed', message: 'no base' }],
        }),
      ]),
      /^fails: Restore db-main-abcdef01-postready has failed: no base/,
    ],
    [
      "keeps a job's log, which may hold a password, out of its failure",
      running('Creating', [
        loading({
          phase: 'Failed',
          actions: {
            postReady: [{ objectKey: 'Job/load', status: 'Failed', message: 'Log Collector Output: secret' }],
          },
        }),
      ]),
      /has failed: Job\/load failed, and status.actions has the end of its log$/,
    ],
    [
      "passes on a Restore's condition",
      running('Creating', [
        loading({ conditions: [{ status: 'False', reason: 'WaitForBackupRepo', message: 'no repo here' }] }),
      ]),
      /^waits for Restore .*: no repo here/,
    ],
    [
      "passes on a Restore's warning",
      running('Running', [loading({ phase: 'Running' }), event(LOADING, 'no pod matches')]),
      /^waits for Restore .*: no pod matches/,
    ],
    [
      "passes on why its job's claim is not bound",
      running('Creating', [
        loading({
          phase: 'Running',
          actions: { prepareData: [{ objectKey: 'Job/fill', status: 'Processing' }] },
        }),
        stored(
          pods,
          'fill-x',
          {
            spec: { volumes: [{ persistentVolumeClaim: { claimName: 'data' } }] },
            status: { phase: 'Pending' },
          },
          { labels: { 'job-name': 'fill' } },
        ),
        claim('data', {}, { phase: 'Pending' }),
        event('data', 'no storage class is set', 'Normal'),
      ]),
      /^waits for Restore .*: claim data is not bound: no storage class is set/,
    ],
    [
      'passes on why its job has no pod',
      running('Creating', [
        loading({
          phase: 'Running',
          actions: { prepareData: [{ objectKey: 'Job/fill', status: 'Processing' }] },
        }),
        stored(jobs, 'fill'),
        event('fill', 'exceeded quota'),
      ]),
      /^waits for Restore .*: exceeded quota/,
    ],
    [
      'says that no controller has taken a Restore up',
      running('Creating', [loading({})], 15),
      /has not taken it up/,
    ],
    [
      "passes on a component's warning",
      running('Creating', [stored(components, 'db-main'), event('db-main', 'backup not found')]),
      /^waits for Cluster db to run: backup not found/,
    ],
  ];
  for (const [what, observed, outcome] of RESULTS) {
    it(what, async () => {
      const { result, waitingFor } = await restore.track(observed);
      const ended = result?.failure ? `fails: ${result.failure}` : 'succeeds';
      assert.match(result ? ended : `waits for ${waitingFor ?? ''}`, outcome);
    });
  }

  it('still knows a Cluster that upstream has made, once its annotation is gone', () => {
    const { request, cluster } = running('Running', [], 0, {
      [Annotation.queue]: '[{"name":"request","type":"Restore"}]',
    });
    assert.equal(restore.ownsCluster!(request, cluster), false);
    request.metadata.ownerReferences = [
      { apiVersion: '', kind: 'Cluster', name: 'db', uid: cluster.metadata.uid },
    ];
    assert.equal(restore.ownsCluster!(request, cluster), true);
  });
});

describe('a Backup', () => {
  const track = (status: object, more: Stored[] = [], metadata = {}) => {
    const own = stored(
      backups,
      'nightly',
      { status },
      { annotations: { [Annotation.madeBy]: UID }, ...metadata },
    );
    return backupOperation.track(observedOf({ spec: { type: 'Backup' } }, {}, [own, ...more]));
  };

  it('passes on why it waits', async () => {
    const { waitingFor } = await track({ phase: 'Running' }, [event('nightly', 'a restore is in progress')]);
    assert.equal(waitingFor, 'Backup nightly: a restore is in progress');
  });

  it('fails once it is being deleted, which a Retain policy makes last for ever', async () => {
    const { result } = await track({ phase: 'Deleting' }, [], { deletionTimestamp: START });
    assert.match(result?.failure ?? 'waits', /being deleted/);
  });
});
