import { readFile } from 'node:fs/promises';
import { opsDefinitions } from '../../../src/api/ops-definition/wire.js';
import { clusters } from '../../../src/api/ops-request/kubeblocks.js';
import { opsRequests, type Spec } from '../../../src/api/ops-request/wire.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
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

function define({ kube }: Sandbox, name: string) {
  const podSpec = { containers: [{ name: 'check', image: 'busybox:1.36' }] };
  return kube.create(opsDefinitions, { metadata: { name }, spec: { actions: [{ name: 'check', workload: { type: 'Job', podSpec } }] } });
}

await record('ops-request', {
  queued: { play: requests(scaleOut, restart) },
  // Open, since nothing ends a Job on a simulated node.
  custom: {
    async play(sandbox, namespace) {
      await define(sandbox, namespace);
      const custom = { opsDefinitionName: namespace, components: [{ componentName: 'main' }] };
      return requests({ type: 'Custom', custom })(sandbox, namespace);
    },
    openAt: 'Wait for action check of main (0 of 1 done)',
  },
  definition: { play: define },
  refused: { play: requests({ ...restart, restart: [{ componentName: 'absent' }] }) },
  'awaiting-ttl': {
    play: requests({ ...scaleOut, ttlSecondsAfterSucceed: 3600 }),
    openAt: 'Keep the request until its TTL is up',
  },
});
