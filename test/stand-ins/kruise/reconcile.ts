import { type ApiResource, isDeleting, type ObjectRef, refOf } from '../../../src/api/core/meta.js';
import { type Node, type Pod, pods } from '../../../src/api/core/objects.js';
import type { KubeClient, Manifest } from '../../../src/kube/client.js';
import { availableAt } from './pods.js';
import { syncRevisions } from './revisions.js';
import { type Controller, listOwned, type NewPod, ownerReference, type Workload } from './workload.js';

/**
 * Takes one step for one workload, and returns the milliseconds until time alone makes a pod available.
 * It reads from the API server and not from a cache, so it always sees what its last step did.
 */
export async function reconcile<T extends Workload>(
  kube: KubeClient,
  controller: Controller<T>,
  ref: ObjectRef,
  nodes: Node[],
): Promise<number> {
  const { resource } = controller;
  const workload = await kube.find(resource, ref);
  if (!workload || isDeleting(workload)) return Infinity;
  const [revisions, owned] = await Promise.all([
    syncRevisions(kube, resource, workload),
    listOwned(kube, pods, workload),
  ]);
  const condition = { workload, pods: owned, nodes, ...revisions, now: Date.now() };

  const { create = [], remove = [] } = controller.nextStep(condition);
  for (const pod of create) await kube.create(pods, podManifest(resource, workload, pod));
  for (const pod of remove) if (!isDeleting(pod)) await kube.delete(pods, refOf(pod));
  // Last, so that an observed generation has also been acted on.
  const status = { ...controller.status(condition), observedGeneration: workload.metadata.generation };
  await kube.setStatus<Workload>(resource, workload, status);

  const waits = owned.map((pod) => availableAt(pod, controller.minReadySeconds(workload)) - condition.now);
  return Math.min(...waits.filter((ms) => ms > 0));
}

function podManifest(resource: ApiResource, workload: Workload, pod: NewPod): Manifest<Pod> {
  const { metadata, spec } = pod.revision.template;
  const naming = pod.name ? { name: pod.name } : { generateName: `${workload.metadata.name}-` };
  return {
    metadata: {
      ...naming,
      namespace: workload.metadata.namespace,
      labels: { ...metadata?.labels, ...pod.labels },
      annotations: metadata?.annotations,
      ownerReferences: [ownerReference(resource, workload)],
    },
    spec: { containers: [], ...spec, ...pod.spec },
  };
}
