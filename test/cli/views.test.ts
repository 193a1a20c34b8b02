import assert from 'node:assert/strict';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { events } from '../../src/api/core/objects.js';
import { MINUTE, SECOND, timestamp } from '../../src/api/core/time.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { findRequest, parseReference } from '../../src/cli/references.js';
import type { Session } from '../../src/cli/session.js';
import { KIND_VIEWS, viewOf } from '../../src/cli/views/index.js';
import type { KubeClient } from '../../src/kube/client.js';

const START = Date.parse('2030-01-01T00:00:00Z');
const at = (seconds: number) => timestamp(START + seconds * SECOND);

/** Made at the start, and last written `writtenAfter` seconds later. */
function metadataOf(name: string, resourceVersion: string, writtenAfter: number) {
  const managedFields = [
    { manager: 'kubectl', time: at(0) },
    { manager: 'sandglass', subresource: 'status', time: at(writtenAfter) },
  ];
  return { namespace: 'ns', name, uid: name, resourceVersion, creationTimestamp: at(0), managedFields };
}

describe('where resources have an etcd each, so that their versions cannot be compared', () => {
  /** The notes on a request that was last written at 10 s, ten minutes after a `Blocked` Event. */
  async function notesWith(resourceVersion: string, blockedAfter: number) {
    const request = {
      metadata: metadataOf('request', '500', 10),
      spec: { podName: 'web-0', containers: [{ name: 'app' }] },
      status: { phase: 'Recreating', message: 'Stopping app' },
    };
    const metadata = { resourceVersion, creationTimestamp: at(blockedAfter) };
    const kube = {
      now: () => START + 10 * MINUTE,
      find: () => Promise.resolve(undefined),
      list: (resource: ApiResource) =>
        Promise.resolve(resource === events ? [{ metadata, reason: 'Blocked', message: 'forbidden' }] : []),
    } as unknown as KubeClient;
    const view = KIND_VIEWS.find(({ kind }) => kind.resource === containerRecreateRequests)!;
    const { notes } = await viewOf(view, request, kube);
    return notes.filter(({ label }) => label === 'Blocked').map(({ text }) => text);
  }

  it('status shows a blocker that came after the last write of the request, or in the same second', async () => {
    assert.deepEqual(await notesWith('7', 11), ['forbidden']);
    assert.deepEqual(await notesWith('7', 10), ['forbidden']);
  });

  it('status hides a blocker that the request has got past', async () => {
    assert.deepEqual(await notesWith('9000', 9), []);
  });

  it('of two ended requests made in one second, a workload stands for the one that was written last', async () => {
    const spec = { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, releasePlan: {} };
    const stored = new Map<ApiResource, (KubeObject & { spec: object; status: object })[]>([
      [batchReleases, [{ metadata: metadataOf('first', '9000', 1), spec, status: { phase: 'Completed' } }]],
      [workloadRestarts, [{ metadata: metadataOf('second', '7', 2), spec, status: { phase: 'Succeeded' } }]],
    ]);
    const session = {
      list: (resource: ApiResource) => Promise.resolve(stored.get(resource) ?? []),
    } as unknown as Session;
    const [, found] = await findRequest(session, parseReference(['deployment/web']));
    assert.equal(found.metadata.name, 'second');
  });
});
