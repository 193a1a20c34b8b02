import { join } from 'node:path';
import type { Logger } from 'pino';
import { isDeleting } from '../../api/core/meta.js';
import { parseQuantity } from '../../api/core/quantity.js';
import { type VolumeClaim, volumes } from '../../api/core/storage.js';
import { ignoring } from '../../kube/errors.js';
import { WorkQueue } from '../../kube/work-queue.js';
import { behaviourOf, DATA } from './behaviour.js';
import { EXPANDABLE_CLASS, FIXED_CLASS, LATE_CLASS, PROVISIONER } from './catalog.js';
import { Label } from './wire.js';
import type { World } from './world.js';

/** The scheduler puts it on a claim once it has a node for the claim's first pod. */
export const SELECTED_NODE = 'volume.kubernetes.io/selected-node';
const BILLION = 10n ** 9n;

type Site = Pick<World, 'kube' | 'stores' | 'volumeDirectory'>;

/** Makes a volume for any claim of our classes, which Kubernetes then binds. Its keys are `<namespace>/<claim>`. */
export function provisionerOf(world: Site, log: Logger): WorkQueue {
  return new WorkQueue({
    async work(key): Promise<void> {
      const [namespace, name = ''] = key.split('/');
      const claim = world.stores.claims.find(name, namespace);
      if (claim && needsVolume(claim)) await ignoring(provision(world, claim), 'AlreadyExists');
    },
    onError: (claim, err) => log.warn({ err, claim }, 'a volume was not made'),
    concurrency: 4,
    backoff: { initialMs: 20, maxMs: 2000 },
  });
}

function needsVolume(claim: VolumeClaim): boolean {
  const { volumeName, storageClassName = '' } = claim.spec;
  const isOurs = [EXPANDABLE_CLASS, FIXED_CLASS, LATE_CLASS].includes(storageClassName);
  return !isDeleting(claim) && !volumeName && isOurs && !awaitsConsumer(claim);
}

export function awaitsConsumer({ metadata, spec }: VolumeClaim): boolean {
  return spec.storageClassName === LATE_CLASS && !spec.volumeName && !metadata.annotations?.[SELECTED_NODE];
}

export function roundedUp(storage: string, multiple: string | undefined): string {
  const [size, unit] = [parseQuantity(storage), parseQuantity(multiple)];
  if (!size || !unit) return storage;
  const bytes = (((size + unit - 1n) / unit) * unit) / BILLION;
  return bytes % 2n ** 30n === 0n ? `${bytes / 2n ** 30n}Gi` : String(bytes);
}

function provision(
  { kube, stores, volumeDirectory }: Site,
  { metadata, spec }: VolumeClaim,
): Promise<unknown> {
  const { namespace, name, uid, labels, annotations } = metadata;
  const cluster = stores.clusters.find(labels?.[Label.cluster] ?? '', namespace);
  const storage = roundedUp(spec.resources?.requests?.storage ?? '', cluster && behaviourOf(cluster).roundUp);
  const data = annotations?.[DATA];
  const volume = `pvc-${uid}`;
  const source = volumeDirectory
    ? {
        hostPath: { path: join(volumeDirectory, volume), type: 'DirectoryOrCreate' },
        persistentVolumeReclaimPolicy: 'Delete',
      }
    : { csi: { driver: PROVISIONER, volumeHandle: uid } };
  return kube.create(volumes, {
    metadata: { name: volume, annotations: data ? { [DATA]: data } : undefined },
    spec: {
      storageClassName: spec.storageClassName,
      accessModes: spec.accessModes,
      capacity: { storage },
      claimRef: { namespace, name, uid },
      ...source,
    },
  });
}
