import { mark } from '../../api/core/change.js';
import { keyOf } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { containerStatuses, findContainerStatus, isPodReady, podCondition } from '../../domain/core/pod.js';
import type { Manifest } from '../../kube/client.js';
import { PREFIX } from './behaviour.js';
import type { Member } from './members.js';
import { podManifest } from './pod-template.js';
import { Label } from './wire.js';
import type { Step } from './world.js';

const FAILING_FOR_MS = 10 * SECOND;

/** A member's pods as a step found them. */
export interface Census {
  present: number;
  /** Exactly the pods that the spec asks for, each up to date and available. */
  isSettled: boolean;
  failed: string[];
}

/** Creates and removes pods all at once, and updates them one at a time. */
export async function syncPods(step: Step, member: Member): Promise<Census> {
  const store = step.stores.pods;
  const instances = member.spec.stop ? [] : member.instances;
  const wanted = new Map(instances.map((each) => [each.name, podManifest(step, member, each)]));
  const present = store.of(step.cluster, member.name);
  const staying = present.flatMap((pod) => {
    const manifest = wanted.get(pod.metadata.name);
    return manifest && !store.isGoing(pod) ? { pod, manifest } : [];
  });
  const available = staying.filter(({ pod }) => isAvailable(member, pod));
  const outdated = staying.filter(({ pod, manifest }) => !isCurrent(pod, manifest));
  const isWhole = available.length === wanted.size && present.length === wanted.size;

  for (const pod of present) if (!wanted.has(pod.metadata.name)) await store.delete(pod);
  for (const [name, manifest] of wanted) {
    if (!present.some(({ metadata }) => metadata.name === name)) await store.create(manifest);
  }
  // While a pod is out, KubeBlocks replaces only those that have not begun to run.
  const due = isWhole
    ? outdated.toSorted((a, b) => updateOrder(member, a.pod, b.pod)).slice(0, 1)
    : outdated.filter(({ pod }) => pod.status?.phase === 'Pending');
  for (const { pod, manifest } of due) await update(step, pod, manifest);
  for (const each of staying) if (!due.includes(each)) await syncFault(step, each.pod);

  const failed = staying.filter(({ pod }) => hasFailed(step, pod)).map(({ pod }) => pod.metadata.name);
  return { present: present.length, isSettled: isWhole && outdated.length === 0, failed };
}

/** Labels each ready pod: one with the definition's first role, and the rest with its last. */
export async function syncRoles(
  step: Step,
  { name, definition, component, instances }: Member,
): Promise<void> {
  const { cluster, stores, leaders } = step;
  const { roles = [] } = definition.spec;
  const chosen = leaders.get(component.metadata.uid);
  const leader = (instances.find((instance) => instance.name === chosen) ?? instances[0])?.name;
  const leads = ({ metadata }: Pod): boolean => metadata.name === leader;

  const serving = stores.pods.of(cluster, name).filter((pod) => isServing(pod) && !stores.pods.isGoing(pod));
  // The leader last, so that there are never two.
  for (const pod of serving.toSorted((a, b) => Number(leads(a)) - Number(leads(b)))) {
    const role = roles.at(leads(pod) ? 0 : -1)?.name;
    if (!role || pod.metadata.labels?.[Label.role] === role) continue;
    await stores.pods.edit(pod, (copy) => mark(copy, 'labels', { [Label.role]: role }));
  }
}

/** Ready, and on the images of its spec: after a change in place, the status is stale for a moment. */
function isServing(pod: Pod): boolean {
  const runsItsImage = ({ name, image = '' }: Pod['spec']['containers'][number]): boolean =>
    findContainerStatus(pod, name)?.image.endsWith(image) ?? false;
  return isPodReady(pod) && pod.spec.containers.every(runsItsImage);
}

function isAvailable({ definition }: Member, pod: Pod): boolean {
  return (
    isServing(pod) && (!definition.spec.roles?.length || pod.metadata.labels?.[Label.role] !== undefined)
  );
}

function isSameRevision({ metadata }: Pod, manifest: Manifest<Pod>): boolean {
  return metadata.labels?.[Label.revision] === manifest.metadata.labels?.[Label.revision];
}

function isCurrent(pod: Pod, manifest: Manifest<Pod>): boolean {
  const images = ({ spec }: Manifest<Pod>): string => spec.containers.map(({ image }) => image).join();
  return isSameRevision(pod, manifest) && images(pod) === images(manifest);
}

/** Lesser roles first, then from the highest ordinal down. */
function updateOrder({ definition }: Member, a: Pod, b: Pod): number {
  const priority = ({ metadata }: Pod): number =>
    definition.spec.roles?.find(({ name }) => name === metadata.labels?.[Label.role])?.updatePriority ?? 0;
  return priority(a) - priority(b) || b.metadata.name.localeCompare(a.metadata.name, 'en', { numeric: true });
}

async function update({ stores }: Step, pod: Pod, manifest: Manifest<Pod>): Promise<void> {
  const { containers } = manifest.spec;
  const isInPlace = isSameRevision(pod, manifest) && containers.length === pod.spec.containers.length;
  if (!isInPlace || pod.status?.phase === 'Pending') {
    await stores.pods.delete(pod);
    return;
  }
  await stores.pods.edit(pod, ({ metadata, spec }) => {
    metadata.annotations = { ...metadata.annotations, ...manifest.metadata.annotations };
    for (const [index, container] of spec.containers.entries()) container.image = containers[index]?.image;
  });
}

/** A fault spares a pod that is ready already. */
async function syncFault({ stores, faults }: Step, pod: Pod): Promise<void> {
  const fault = faults.get(keyOf(pod.metadata));
  const isMarked = (key: string): boolean => pod.metadata.annotations?.[PREFIX + key] === 'true';
  const wrong = ['unready', 'crash'].filter((key) => isMarked(key) !== (key === fault));
  if (wrong.length === 0 || (fault && isPodReady(pod))) return;
  await stores.pods.edit(pod, ({ metadata }) => {
    for (const key of wrong) (metadata.annotations ??= {})[PREFIX + key] = String(key === fault);
  });
}

function hasFailed({ reached }: Step, pod: Pod): boolean {
  const isFailing = containerStatuses(pod).some(
    ({ ready, state, lastState }) =>
      !ready && Boolean(state?.waiting?.message ?? (state?.terminated ?? lastState?.terminated)?.exitCode),
  );
  const since = podCondition(pod, 'ContainersReady')?.lastTransitionTime ?? pod.metadata.creationTimestamp;
  return isFailing && reached(Date.parse(since) + FAILING_FOR_MS);
}
