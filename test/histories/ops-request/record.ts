import { readFile } from 'node:fs/promises';
import { clusters } from '../../../src/resources/ops-request/kubeblocks.js';
import { opsRequests, type Spec } from '../../../src/resources/ops-request/wire.js';
import { packageFile } from '../../../src/sandbox/sandglass.js';
import { waitFor } from '../../../src/sandbox/wait-for.js';
import { type Recipe, record } from '../recorder.js';

const restart = { type: 'Restart', restart: [{ componentName: 'main' }] };
const scaleOut = { type: 'HorizontalScaling', horizontalScaling: [{ componentName: 'main', scaleOut: { replicaChanges: 1 } }] };

/** Records the last of the requests. */
function requests(...specs: Spec[]): Recipe['play'] {
  return async (sandbox, namespace) => {
    const { kube } = sandbox;
    await sandbox.createNamespace(namespace);
    await sandbox.apply(await readFile(packageFile('examples/ops-request/cluster.yaml'), 'utf8'), namespace);
    await waitFor('the Cluster', async () => (await kube.get(clusters, { namespace, name: 'db' })).status?.phase === 'Running');
    const created = [];
    for (const [index, spec] of specs.entries()) {
      created.push(await kube.create(opsRequests, { metadata: { namespace, name: `r${index}` }, spec: { ...spec, clusterName: 'db' } }));
    }
    return created.at(-1)!;
  };
}

await record('ops-request', {
  queued: { play: requests(scaleOut, restart) },
  refused: { play: requests({ ...restart, restart: [{ componentName: 'absent' }] }) },
  'awaiting-ttl': {
    play: requests({ ...scaleOut, ttlSecondsAfterSucceed: 3600 }),
    openAt: 'Keep the request until its TTL is up',
  },
});
