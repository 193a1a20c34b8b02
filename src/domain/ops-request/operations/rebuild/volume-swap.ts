import { z } from 'zod';
import { parseJson } from '../../../../api/core/annotations.js';
import { type Change, edit, mark } from '../../../../api/core/change.js';
import { isDeleting } from '../../../../api/core/meta.js';
import { compareQuantities } from '../../../../api/core/quantity.js';
import { type Volume, type VolumeClaim, volumeClaims, volumes } from '../../../../api/core/storage.js';
import type { ClaimTemplate } from '../../../../api/ops-request/kubeblocks.js';
import type { Move } from '../operation.js';

// Puts a new volume behind the claim of an old one. Each move is one write, chosen from what exists alone, so
// that the swap goes on from wherever a crash has left it. Two things hold from the first move to the last:
// - The new volume is retained until its claim is bound, so no deletion can take it.
// - It always names a claim of ours, so no other claim can get it.

export const Mark = {
  /** A label on the new volume, by which it is found once that claim is gone. */
  temporaryClaim: 'operations.kubeblocks.io/rebuild-tmp-pvc',
  rebuiltBy: 'operations.kubeblocks.io/rebuild-from',
  reclaimPolicy: 'operations.kubeblocks.io/source-reclaim-policy',
  /** What the original claim must be made with again. */
  claim: 'sandglass.dev/rebuilt-claim',
  /** Set last: the UID of the pod that may still have the old volume. */
  stalePod: 'sandglass.dev/stale-pod',
} as const;

const strings = z.record(z.string(), z.string()).optional();
const owner = z.looseObject({ apiVersion: z.string(), kind: z.string(), name: z.string(), uid: z.string() });
const keptSchema = z.object({
  labels: strings,
  annotations: strings,
  ownerReferences: z.array(owner).optional(),
});

/** One claim of one pod, and the objects as they are now. */
export interface Swap {
  request: string;
  namespace: string;
  claimName: string;
  temporaryName: string;
  template: ClaimTemplate;
  /** For a claim that has to be made with no original to go by. */
  labels: Record<string, string>;
  claim?: VolumeClaim;
  temporary?: VolumeClaim;
  oldVolume?: Volume;
  newVolume: Volume;
  podUid?: string;
}

/** The first move. Every volume of a pod has it before any claim is touched. */
export function retain({ request, temporaryName, claim, oldVolume, newVolume }: Swap): Move | undefined {
  if (newVolume.metadata.labels?.[Mark.temporaryClaim] === temporaryName) return undefined;
  const changes = edit(volumes, newVolume, (copy) => {
    mark(copy, 'labels', { [Mark.temporaryClaim]: temporaryName });
    mark(copy, 'annotations', {
      [Mark.rebuiltBy]: request,
      [Mark.reclaimPolicy]: (oldVolume ?? newVolume).spec.persistentVolumeReclaimPolicy,
      [Mark.claim]: claim && JSON.stringify(keptOf(claim)),
    });
    copy.spec.persistentVolumeReclaimPolicy = 'Retain';
  });
  return { summary: `Retain the new volume ${newVolume.metadata.name}`, changes };
}

export function isSwapped({ newVolume }: Swap): boolean {
  return newVolume.metadata.annotations?.[Mark.stalePod] !== undefined;
}

/** After `retain`. `undefined` once the swap is done, and while the volume controller has yet to bind. */
export function nextMove(swap: Swap): Move | undefined {
  const { namespace, claimName, claim, temporary, newVolume } = swap;
  const volumeName = newVolume.metadata.name;
  if (isSwapped(swap)) return undefined;
  if (temporary) return remove(temporary, 'the temporary claim');

  const reference = newVolume.spec.claimRef;
  const isReserved = reference?.namespace === namespace && reference.name === claimName;
  if (!isReserved || (reference.uid && reference.uid !== claim?.metadata.uid)) {
    return editing(`Reserve volume ${volumeName} for claim ${claimName}`, swap, ({ spec }) => {
      spec.claimRef = { apiVersion: 'v1', kind: volumeClaims.kind, namespace, name: claimName };
    });
  }

  if (!claim)
    return { summary: `Create claim ${claimName} on volume ${volumeName}`, changes: [recreate(swap)] };
  // KubeBlocks may have made it again before we did, and it may have been given a volume of its own since.
  if (claim.spec.volumeName !== volumeName || isDeleting(claim)) return remove(claim, 'the old claim');
  if (claim.status?.phase !== 'Bound' || !reference.uid) return undefined;

  return editing(`Give volume ${volumeName} the old reclaim policy`, swap, (copy) => {
    copy.spec.persistentVolumeReclaimPolicy = copy.metadata.annotations?.[Mark.reclaimPolicy] ?? 'Retain';
    mark(copy, 'annotations', { [Mark.claim]: undefined, [Mark.stalePod]: swap.podUid ?? '' });
  });
}

function editing(summary: string, { newVolume }: Swap, mutate: (copy: Volume) => void): Move {
  return { summary, changes: edit(volumes, newVolume, mutate) };
}

/** A pod still uses it, so its finalizers must go too. Cleared before the deletion, they would be put back. */
function remove(claim: VolumeClaim, what: string): Move {
  const { name } = claim.metadata;
  if (!isDeleting(claim))
    return {
      summary: `Delete ${what} ${name}`,
      // One that is unbound may be bound to the new volume by the time that this lands.
      changes: [{ do: 'delete', resource: volumeClaims, object: claim, ifUnchanged: true }],
    };
  const changes = edit(volumeClaims, claim, ({ metadata }) => (metadata.finalizers = undefined));
  return { summary: `Release ${what} ${name}`, changes };
}

function recreate({ request, namespace, claimName, labels, template, newVolume }: Swap): Change {
  const kept = keptSchema.safeParse(parseJson(newVolume.metadata.annotations?.[Mark.claim])).data ?? {
    labels,
  };
  const {
    accessModes,
    storageClassName = '',
    volumeMode,
    volumeAttributesClassName,
    capacity,
  } = newVolume.spec;
  // A volume may have been rounded up, and KubeBlocks would take a claim of that size for an order to shrink it.
  // But a claim for more than the volume has, as after an expansion meanwhile, would never be bound.
  const wanted = template.spec?.resources?.requests?.storage;
  const storage = wanted && compareQuantities(wanted, capacity?.storage) < 0 ? wanted : capacity?.storage;
  const annotations = { ...kept.annotations, [Mark.rebuiltBy]: request };
  const manifest = {
    metadata: { ...kept, namespace, name: claimName, annotations },
    spec: {
      accessModes: template.spec?.accessModes ?? accessModes,
      storageClassName,
      volumeMode,
      volumeAttributesClassName,
      resources: { requests: { storage } },
      volumeName: newVolume.metadata.name,
    },
  };
  return { do: 'create', resource: volumeClaims, manifest };
}

/** Without Kubernetes' own annotations, which tell of the old binding. */
function keptOf({ metadata: { labels, annotations = {}, ownerReferences } }: VolumeClaim): object {
  const own = Object.entries(annotations).filter(([key]) => !/^[^/]*kubernetes\.io\//.test(key));
  return { labels, annotations: Object.fromEntries(own), ownerReferences };
}
