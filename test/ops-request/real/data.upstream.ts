import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { controllerOf } from '../../../src/api/core/meta.js';
import { type Pod, pods } from '../../../src/api/core/objects.js';
import { backupPolicies, backups, type ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import { Label, type Spec } from '../../../src/api/ops-request/wire.js';
import { PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import { concurrently } from '../../support/concurrently.js';
import { uniqueName } from '../../support/fixture.js';
import { realDataProtection } from '../../support/kubeblocks-dataprotection.js';
import type { RealKubeBlocks } from '../../support/kubeblocks.js';
import type { ClusterOptions, TestCluster } from '../fixture/cluster.js';
import { OpsFixture } from '../fixture/fixture.js';
import { dataOf, kubectl } from '../real-node/helpers.js';
import { scaleOut } from '../scenarios/helpers.js';
import { restoreAs } from '../scenarios/restore.js';

/** For a request that runs several pods, one after the other. */
const JOBS_MS = 60_000;

/** `data` is of the default class, and of a size that is rounded up. `logs` waits for a consumer, and is not backed up. */
function stored(replicas: number): ComponentSpec {
  const claim = (name: string, storageClassName: string) => ({
    name,
    spec: {
      storageClassName,
      accessModes: ['ReadWriteOnce'],
      resources: { requests: { storage: '1500Mi' } },
    },
  });
  const volumeClaimTemplates = [claim('data', ''), claim('logs', 'sandbox-late')];
  return { componentDef: 'stored', replicas, volumeClaimTemplates };
}

describe("OpsRequest against KubeBlocks' real data protection", () => {
  let backend: RealKubeBlocks | undefined;
  let fixture: OpsFixture;

  before(async function () {
    backend = await realDataProtection(this);
    fixture = await new OpsFixture(backend, 'data').open();
    await fixture.startOperator({ args: ['--kubeblocks-tools-image', 'busybox:1.36'] });
  });

  after(async () => {
    if (backend) await fixture.close().finally(() => backend!.stop());
  });

  async function podsOf(cluster: string): Promise<Pod[]> {
    const all = await fixture.list(pods, { [Label.cluster]: cluster });
    return all.filter((pod) => controllerOf(pod)?.kind === 'InstanceSet');
  }

  /** Gives each pod bytes that no other has, nor this one at another time. Resolves to them, in the order of names. */
  async function write(db: TestCluster, when: string): Promise<string[]> {
    const written: string[] = [];
    for (const { metadata } of await podsOf(db.name)) {
      written.push(`${metadata.name} ${when}`);
      await writeFile((await dataOf(fixture, metadata.name)).path('content'), written.at(-1)!);
    }
    return written;
  }

  /** As each pod's container sees them. */
  async function read(cluster: string): Promise<string[]> {
    const found: string[] = [];
    for (const { metadata } of await podsOf(cluster)) {
      const script = 'echo "content: $(cat /data/content 2>/dev/null)."';
      const args = ['exec', '-n', fixture.namespace, metadata.name, '--', 'sh', '-c', script];
      found.push(/content: (.*)\./.exec(await kubectl(fixture.sandbox, args))![1]!);
    }
    return found;
  }

  /** A Cluster whose pods held `saved` when it was backed up, and hold `later` now. */
  async function backedUp(options: ClusterOptions, backupMethod: 'files' | 'dump', strategy: 'Any' | 'All') {
    const db = await fixture.cluster({
      ...options,
      metadata: { annotations: { [`${PREFIX}round-up`]: '1Gi' } },
    });
    const saved = await write(db, 'saved');
    const members = new Set(
      (await podsOf(db.name)).map(({ metadata }) => metadata.labels![Label.component]!),
    );
    const targets = [...members].map((name) => {
      const matchLabels = {
        [Label.managedBy]: 'kubeblocks',
        [Label.cluster]: db.name,
        [Label.component]: name,
      };
      return { name: options.shardings && name, podSelector: { matchLabels, strategy } };
    });
    const targetVolumes = { volumeMounts: [{ name: 'data', mountPath: '/data' }] };
    const spec = {
      ...(options.shardings ? { targets } : { target: targets[0] }),
      backupMethods: [{ name: backupMethod, actionSetName: backupMethod, targetVolumes }],
    };
    await fixture.kube.create(backupPolicies, {
      metadata: { namespace: fixture.namespace, name: db.name },
      spec,
    });
    await fixture.until(
      backupPolicies,
      db.name,
      'to be available',
      ({ status }) => status?.phase === 'Available',
    );

    const backupName = uniqueName('nightly');
    await succeeds(db, { type: 'Backup', backup: { backupName, backupPolicyName: db.name, backupMethod } });
    return { db, backupName, saved, later: await write(db, 'later') };
  }

  async function succeeds(db: TestCluster, spec: Spec): Promise<void> {
    await (await db.request(spec)).phase('Succeed', JOBS_MS);
  }

  function rebuild(name: string, more: object): Spec {
    const rebuildFrom = [{ componentName: 'main', inPlace: true, instances: [{ name }], ...more }];
    return { type: 'RebuildInstance', force: true, rebuildFrom };
  }

  async function restored(backupName: string): Promise<string[]> {
    const name = uniqueName('copy');
    await (await restoreAs(fixture, name, { backupName })).phase('Succeed', JOBS_MS);
    return read(name);
  }

  /** KubeBlocks lists the pods of a Backup in any order. This one is never the right one by chance. */
  async function rotatePods(backupName: string): Promise<void> {
    const [first, ...rest] = (
      await fixture.get(backups, backupName)
    ).status!.target!.selectedTargetPods!.sort();
    const status = { target: { selectedTargetPods: [...rest, first!] } };
    await fixture.patch(backups, backupName, { status }, { subresource: 'status' });
  }

  const test = concurrently(3);

  test('a pod that is rebuilt from a Backup of every pod gets its own files, and can then be restarted', async () => {
    const { db, backupName, saved, later } = await backedUp({ components: [stored(3)] }, 'files', 'All');
    await rotatePods(backupName);
    await succeeds(db, rebuild(db.podName(2), { backupName }));
    assert.deepEqual(await read(db.name), [later[0], later[1], saved[2]]);

    await succeeds(db, { type: 'Restart', restart: [{ componentName: 'main' }], force: true });
    assert.deepEqual(await read(db.name), [later[0], later[1], saved[2]]);
  });

  test('a Restore from a Backup of every pod gives each its own files', async () => {
    const { db, backupName, saved } = await backedUp({ components: [stored(2)] }, 'files', 'All');
    await rotatePods(backupName);
    assert.deepEqual(await restored(backupName), saved);
    assert.match(
      await (await db.request(scaleOut(1, { fromBackup: { name: backupName } }))).refused(),
      /every pod/,
    );
  });

  test('a Restore or a rebuild from a dump has loaded it when it succeeds', async () => {
    const { db, backupName, saved, later } = await backedUp({ components: [stored(2)] }, 'dump', 'All');
    await rotatePods(backupName);
    assert.deepEqual(await restored(backupName), saved);
    await rotatePods(backupName);
    await succeeds(db, rebuild(db.podName(0), { backupName }));
    assert.deepEqual(await read(db.name), [saved[0], later[1]]);
  });

  test('a scale-out from a Backup has its files, and a rebuild without one empties only its own pod', async () => {
    const { db, backupName, saved, later } = await backedUp({ components: [stored(1)] }, 'files', 'Any');
    await succeeds(db, scaleOut(1, { fromBackup: { name: backupName } }));
    assert.deepEqual(await read(db.name), [later[0], saved[0]]);

    // Copying from a peer is the database's work, and this one has none.
    await succeeds(db, rebuild(db.podName(0), { inPlace: false }));
    assert.deepEqual(await read(db.name), [saved[0], '']);
    const last = await write(db, 'last');
    await succeeds(db, rebuild(db.podName(1), {}));
    assert.deepEqual(await read(db.name), ['', last[1]]);
  });

  test("a shard gets its own shard's files, in a rebuild and in a Restore", async () => {
    const shardings = [{ name: 'part', shards: 2, template: stored(1) }];
    const { db, backupName, saved, later } = await backedUp({ shardings }, 'files', 'Any');
    const [, second] = await podsOf(db.name);
    await succeeds(db, rebuild(second!.metadata.name, { componentName: 'part', backupName }));
    assert.deepEqual(await read(db.name), [later[0], saved[1]]);
    // The new shards have new names.
    assert.deepEqual((await restored(backupName)).sort(), saved);
  });

  test('a dump that cannot be loaded fails a Restore, and is refused for a scale-out', async () => {
    const { db, backupName } = await backedUp({ components: [stored(1)] }, 'dump', 'Any');
    const request = await restoreAs(fixture, uniqueName('copy'), {
      backupName,
      env: [{ name: 'BREAK', value: 'yes' }],
    });
    assert.match(
      await request.ends('Failed', 'OpsRequestFailed', JOBS_MS),
      /Restore copy-.*-postready has failed: Job/,
    );
    const scaling = await db.request(scaleOut(1, { fromBackup: { name: backupName } }));
    assert.match(await scaling.refused(), /only into a running database/);
  });
});
