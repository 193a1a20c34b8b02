import type { Plan } from '../../api/container-recreate/record.js';
import { Annotation, type ContainerRecreateRequest } from '../../api/container-recreate/wire.js';
import type { Pod } from '../../api/core/objects.js';
import { SECOND } from '../../api/core/time.js';
import { findContainer } from '../core/pod.js';

// The kubelet rewrites a changed ConfigMap's files when it next syncs the Pod, and does not wait for that. If the
// stop is what makes it sync, the new container may read the old files, or fail to mount one by subPath:
// https://github.com/kubernetes/kubernetes/issues/127602

type Volume = NonNullable<Pod['spec']['volumes']>[number];

/** Nothing tells when the kubelet is done. It takes two loops of 100 ms each. */
const SYNC_MS = 2 * SECOND;

/** How long before the first stop the kubelet must be asked to sync. `undefined` if it need not be. */
export function syncLeadOf({ containers, strategy }: Plan, pod: Pod): number | undefined {
  const volumes = new Map(pod.spec.volumes?.map((volume) => [volume.name, volume]));
  const mounts = containers
    .flatMap(({ name }) => findContainer(pod, name)?.volumeMounts ?? [])
    .map(({ name, subPath, subPathExpr }) => ({ volume: volumes.get(name), path: subPath ?? subPathExpr }));
  if (mounts.some(({ volume, path }) => volume && path && isRewritten(volume))) {
    // A drain is lead enough, though it starts on a whole second.
    return (strategy.unreadyGracePeriodSeconds ?? 0) * SECOND > SYNC_MS ? 0 : SYNC_MS;
  }
  // A whole volume is read only once the new container runs, and the stop and the start take longer than the sync.
  return mounts.some(({ volume }) => volume && holdsSettings(volume)) ? 0 : undefined;
}

/** When this request asked for the sync. A copied manifest may bring an earlier one's time. */
export function syncAskedAt({ metadata }: ContainerRecreateRequest): number | undefined {
  const askedAt = Date.parse(metadata.annotations?.[Annotation.volumeSync] ?? '');
  return askedAt >= Date.parse(metadata.creationTimestamp) ? askedAt : undefined;
}

function isRewritten({ configMap, secret, projected, downwardAPI }: Volume): boolean {
  return (configMap ?? secret ?? projected ?? downwardAPI) !== undefined;
}

/** Not the service account's volume, which nearly every Pod has, nor the Pod's own fields, whose change is a sync. */
function holdsSettings(volume: Volume): boolean {
  if (volume.name.startsWith('kube-api-access-')) return false;
  return [volume, ...(volume.projected?.sources ?? [])].some(({ configMap, secret }) => configMap ?? secret);
}
