import assert from 'node:assert/strict';
import { join } from 'node:path';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { kruiseCluster, startKruiseManager } from '../support/kruise.js';
import { realLegacyKubeBlocks } from '../support/kubeblocks-legacy.js';
import { realKubeBlocks } from '../support/kubeblocks.js';
import { DATA } from './recordings/clusters.js';
import { factsOf } from './recordings/facts.js';
import { KRUISE } from './recordings/kruise.js';
import { KUBEBLOCKS_LEGACY } from './recordings/kubeblocks-legacy.js';
import { CLAIMS, KUBEBLOCKS } from './recordings/kubeblocks.js';
import { readRecording, writeRecording } from './recordings/recording.js';
import { play, type Script } from './recordings/script.js';
import { servedUnder } from './recordings/served.js';

// With RECORD_UPSTREAM set, these write the recordings instead.

const NAMESPACE = 'recording';

describe('the recordings of the real managers', function () {
  this.timeout(900_000);
  let sandbox: Sandbox | undefined;
  afterEach(() => sandbox?.stop());

  it('hold what KubeBlocks does', async function () {
    ({ sandbox } = await realKubeBlocks(this));
    await addVolumes(sandbox);
    await check(sandbox, KUBEBLOCKS, 'kubeblocks.io');
  });

  it('hold what legacy KubeBlocks does', async function () {
    ({ sandbox } = await realLegacyKubeBlocks(this));
    await addVolumes(sandbox);
    await check(sandbox, KUBEBLOCKS_LEGACY, 'kubeblocks.io');
  });

  it('hold what Kruise does', async function () {
    sandbox = await kruiseCluster(this, 'KRUISE_MANAGER');
    await startKruiseManager(sandbox);
    await check(sandbox, KRUISE, 'apps.kruise.io');
  });
});

async function check(sandbox: Sandbox, script: Script, domain: string): Promise<void> {
  await sandbox.createNamespace(NAMESPACE);
  const steps = await play(sandbox, NAMESPACE, script);
  const served = await servedUnder(sandbox, domain);
  if (process.env.RECORD_UPSTREAM) {
    writeRecording(script.upstream, { served, steps });
    return;
  }
  const recorded = readRecording(script.upstream);
  const isRead = (fact: string) => script.read.test(fact);
  assert.deepEqual(served, recorded.served);
  assert.deepEqual(factsOf(steps, script).filter(isRead), factsOf(recorded.steps, script).filter(isRead));
}

/** Nothing provisions volumes beside a real manager. */
async function addVolumes(sandbox: Sandbox): Promise<void> {
  const { storageClassName, accessModes, resources } = DATA.spec;
  await sandbox.apply(
    Array.from({ length: CLAIMS }, (_, index) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: `volume-${index}` },
      spec: {
        storageClassName,
        accessModes,
        capacity: resources.requests,
        hostPath: { path: join(sandbox.directory, `volume-${index}`), type: 'DirectoryOrCreate' },
      },
    })),
  );
}
