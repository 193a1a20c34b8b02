import assert from 'node:assert/strict';
import { writeFile } from 'node:fs/promises';
import { volumeClaims } from '../../../src/api/core/storage.js';
import type { OpsFixture } from '../fixture/fixture.js';
import { census, outcomeOf, uidsOf } from '../portable/outcome.js';
import { dataOf, kubectl, type RealScenario, withData } from './helpers.js';

export function rebuildScenarios(scenario: RealScenario): void {
  scenario('an in-place rebuild leaves the pod on a new volume, and spares its peer', async ({ fixture }) => {
    const db = await fixture.cluster({ components: [withData(2)] });
    const [peer, pod] = [db.podName(0), db.podName(1)];
    const oldUids = await db.podUids();
    const old = await dataOf(fixture, pod);
    await writeFile(old.path('old'), '');
    await writeFile((await dataOf(fixture, peer)).path('peer'), '');
    assert.equal(await filesIn(fixture, pod), 'old');

    const request = await db.request({
      type: 'RebuildInstance',
      force: true,
      rebuildFrom: [{ componentName: 'main', inPlace: true, instances: [{ name: pod }] }],
    });
    const { pods } = await outcomeOf(request);

    assert.deepEqual(census(pods), ['main-0', 'main-1']);
    assert.deepEqual(
      uidsOf(pods).map((uid) => oldUids.includes(uid)),
      [true, false],
    );
    const { claim, volume, path } = await dataOf(fixture, pod);
    assert.equal(claim.status?.phase, 'Bound');
    assert.equal(volume.spec.claimRef?.uid, claim.metadata.uid);
    // A claim that KubeBlocks made again would have an empty volume too, but not this one.
    assert.equal(volume.metadata.annotations?.['operations.kubeblocks.io/rebuild-from'], request.name);
    assert.equal(volume.spec.persistentVolumeReclaimPolicy, 'Delete');
    await writeFile(path('new'), '');
    assert.equal(await filesIn(fixture, pod), 'new');
    assert.equal(await filesIn(fixture, peer), 'peer');
    const claims = (await fixture.list(volumeClaims)).map(({ metadata }) => metadata.name);
    assert.deepEqual(
      claims.filter((name) => name.startsWith('rebuild-')),
      [],
    );
  });
}

/** As its container sees them. */
async function filesIn({ sandbox, namespace }: OpsFixture, pod: string): Promise<string> {
  const args = ['exec', '-n', namespace, pod, '--', 'sh', '-c', 'echo "files: $(ls /data)."'];
  return /files: (.*)\./.exec(await kubectl(sandbox, args))![1]!;
}
