import { refOf } from '../../src/api/core/meta.js';
import { type Pod, pods } from '../../src/api/core/objects.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Replica } from '../operator/helpers.js';

/** The pod that `submit` aims a request of this name at, running on the first node. */
export async function podFor({ kube, nodes }: Sandbox, namespace: string, request: string): Promise<Pod> {
  const pod = await kube.create(pods, {
    metadata: { namespace, name: `pod-of-${request}` },
    spec: { nodeName: nodes[0]!.name, containers: [{ name: 'app', image: 'busybox:1.35' }] },
  });
  await waitFor('the pod to be ready', async () => isPodReady(await kube.get(pods, refOf(pod))));
  return pod;
}

/** The value of a series, named as `/metrics` prints it. */
export async function valueOf(replica: Replica, series: string): Promise<number | undefined> {
  const lines = (await replica.get('/metrics')).body.split('\n');
  const value = lines.find((line) => line.startsWith(`${series} `))?.slice(series.length);
  return value === undefined ? undefined : Number(value);
}

export async function reaches(replica: Replica, series: string, expected: number): Promise<void> {
  await waitFor(`${series} to be ${expected}`, async () => {
    const value = await valueOf(replica, series);
    if (value !== expected) throw new Error(`it is ${value}`);
    return true;
  });
}
