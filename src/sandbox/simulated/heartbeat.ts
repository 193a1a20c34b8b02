import type { Logger } from 'pino';
import { type Node, nodes } from '../../api/core/objects.js';
import { timestamp } from '../../api/core/time.js';
import { pause, stopped } from '../../kube/backoff.js';
import type { KubeClient, Manifest } from '../../kube/client.js';
import { leases, microTime } from '../../kube/lease.js';
import { isNodeReady } from '../cluster/nodes.js';
import { goArch } from '../programs/catalog.js';
import { HOST_IP } from './pod.js';

export const RENEW_EVERY_MS = 10_000;
const ROOM = { cpu: '1000', memory: '4Ti', 'ephemeral-storage': '4Ti', pods: '1000' };

export function nodeManifest(name: string): Manifest<Node> {
  const labels = {
    'kubernetes.io/hostname': name,
    'kubernetes.io/os': 'linux',
    'kubernetes.io/arch': goArch(),
  };
  return {
    metadata: { name, labels },
    status: {
      capacity: ROOM,
      allocatable: ROOM,
      addresses: [{ type: 'InternalIP', address: HOST_IP }],
      conditions: healthy(Date.now()),
    },
  };
}

/** Keeps a node's Lease fresh and the node Ready, until `signal` aborts. `now` is the node's clock. */
export async function keepAlive(
  kube: KubeClient,
  name: string,
  now: () => number,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    await beat(kube.withSignal(signal), name, now()).catch((error: unknown) => {
      if (!stopped(signal)) log.warn({ err: error }, 'missed a heartbeat');
    });
    await pause(RENEW_EVERY_MS, signal);
  }
}

async function beat(kube: KubeClient, name: string, now: number): Promise<void> {
  const node = await kube.get(nodes, { name });
  await renewLease(kube, node, now);
  // After a long outage of the API server, the controller manager has given the node up.
  if (!isNodeReady(node)) await kube.patch(nodes, node, { status: { conditions: healthy(now) } }, 'status');
}

export async function renewLease(
  kube: KubeClient,
  { metadata: { name, uid } }: Node,
  now: number,
): Promise<void> {
  const ownerReferences = [{ apiVersion: 'v1', kind: 'Node', name, uid }];
  await kube.apply(leases, {
    metadata: { namespace: 'kube-node-lease', name, ownerReferences },
    spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime: microTime(now) },
  });
}

function healthy(now: number): NonNullable<Node['status']>['conditions'] {
  const times = { lastHeartbeatTime: timestamp(now), lastTransitionTime: timestamp(now) };
  return [{ type: 'Ready', status: 'True', reason: 'KubeletReady', ...times }];
}
