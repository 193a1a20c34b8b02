import assert from 'node:assert/strict';
import { mkdir, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { realCluster } from '../support/cluster.js';
import { passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import { createMonitor, HEALTHY } from './fixture.js';

describe('a static pod on the real node', () => {
  let fixture: Fixture | undefined;
  let path: string | undefined;

  before(async function () {
    const sandbox = await realCluster(this);
    fixture = await new Fixture(sandbox, 'static').open();
    await mkdir(sandbox.realNode!.staticPodDirectory, { recursive: true });
    path = join(sandbox.realNode!.staticPodDirectory, 'cache.json');
    await writeManifest('busybox:1.36');
    await fixture.startOperator({ args: ['--kinds', 'StaticPodMonitor'] });
  });
  after(async () => {
    if (path) await rm(path, { force: true });
    await fixture?.close();
  });

  /** Renamed into place, so that the kubelet never reads half of it. */
  async function writeManifest(image: string, command?: string[]) {
    const spec = { terminationGracePeriodSeconds: 1, containers: [{ name: 'c', image, command }] };
    const draft = join(fixture!.sandbox.directory, 'static-pod-draft.json');
    const metadata = { namespace: 'static', name: 'cache' };
    await writeFile(draft, JSON.stringify({ apiVersion: 'v1', kind: 'Pod', metadata, spec }));
    await rename(draft, path!);
  }

  it('is followed as its manifest makes it crash, and then recover on a new version', async () => {
    const monitor = await createMonitor(fixture!, 'cache', { nodeSelector: undefined });
    await monitor.shows('versions', [{ name: 'cache', version: '1.36' }]);
    await monitor.is(HEALTHY);

    await writeManifest('busybox:1.37', ['sh', '-c', 'exit 3']);
    await passes('the crash', async () => {
      const { status, message = '' } = (await monitor.condition()) ?? {};
      assert.equal(status, 'True');
      assert.match(
        message,
        /^pod\/cache-node-1 container "c" is (terminated: Error|waiting: CrashLoopBackOff): /,
      );
    });

    await writeManifest('busybox:1.37');
    await monitor.becomes(HEALTHY);
    await monitor.shows('versions', [{ name: 'cache', version: '1.37' }]);
    await monitor.shows('ready', '1/1');
  });
});
