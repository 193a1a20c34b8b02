import type { ApiResource, KubeObject } from '../../resources/core/meta.js';
import { compareQuantities, parseQuantity } from '../../resources/core/quantity.js';
import type { VolumeClaim } from '../../resources/core/storage.js';
import type { ClaimTemplate } from '../../resources/ops-request/kubeblocks.js';
import { Label } from '../../resources/ops-request/wire.js';
import { EXPANDABLE_CLASS, PROVISIONER } from './catalog.js';
import type { Member } from './members.js';
import { metadataOf, type Step } from './world.js';

const GROWS_FOR_MS = 200;
const BILLION = 10n ** 9n;

const volumes: ApiResource<KubeObject & { spec: object }> = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  plural: 'persistentvolumes',
  namespaced: false,
};

/** Plays the storage driver too. No pod mounts the claims. Resolves to whether each has its size. */
export async function syncClaims(step: Step, member: Member): Promise<boolean> {
  const store = step.stores.claims;
  const wanted = new Map<string, ClaimTemplate>();
  for (const { name, template } of member.instances) {
    const templates = [
      ...(member.spec.volumeClaimTemplates ?? []),
      ...(template?.volumeClaimTemplates ?? []),
    ];
    for (const each of templates) wanted.set(`${each.name}-${name}`, each);
  }
  const present = new Map(store.of(step.cluster, member.name).map((claim) => [claim.metadata.name, claim]));
  for (const [name, claim] of present) if (!wanted.has(name)) await store.delete(claim);

  let isSettled = true;
  for (const [name, template] of wanted) {
    const storage = String(template.spec?.resources?.requests?.storage ?? '1Gi');
    const claim = present.get(name) ?? (await provision(step, member, name, template, storage));
    if (claim.status?.phase !== 'Bound' || !(await grow(step, claim, storage))) isSettled = false;
  }
  return isSettled;
}

async function provision(
  { kube, stores, cluster }: Step,
  member: Member,
  name: string,
  template: ClaimTemplate,
  storage: string,
): Promise<VolumeClaim> {
  const defaults = { storageClassName: EXPANDABLE_CLASS, accessModes: ['ReadWriteOnce'] };
  const claim = await stores.claims.create({
    metadata: metadataOf(cluster, name, { ...member.labels, [Label.claimTemplate]: template.name }),
    spec: { ...defaults, ...template.spec, resources: { requests: { storage } } },
  });
  const { namespace, uid } = claim.metadata;
  const { storageClassName, accessModes } = claim.spec;
  await kube.create(volumes, {
    metadata: { name: `pvc-${uid}` },
    spec: {
      storageClassName,
      accessModes,
      capacity: { storage },
      claimRef: { namespace, name, uid },
      csi: { driver: PROVISIONER, volumeHandle: uid },
    },
  });
  return claim;
}

/** The request, then the condition, then the capacity: one for each step. */
async function grow(
  { stores, behaviour, elapsed }: Step,
  claim: VolumeClaim,
  storage: string,
): Promise<boolean> {
  const { metadata, spec, status } = claim;
  if (compareQuantities(spec.resources?.requests?.storage, storage) < 0) {
    await stores.claims.edit(claim, (copy) => {
      copy.spec.resources = { requests: { storage } };
    });
  } else if (compareQuantities(status?.capacity?.storage, storage) >= 0) {
    return true;
  } else if (!status?.conditions?.length) {
    await stores.claims.setStatus(claim, { ...status, conditions: [{ type: 'Resizing', status: 'True' }] });
  } else if (behaviour.tasks !== 'hold' && elapsed(`${metadata.uid}/${storage}`, GROWS_FOR_MS)) {
    const capacity = { storage: roundedUp(storage, behaviour.roundUp) };
    await stores.claims.setStatus(claim, { ...status, capacity, conditions: undefined });
  }
  return false;
}

function roundedUp(storage: string, multiple: string | undefined): string {
  const [size, unit] = [parseQuantity(storage), parseQuantity(multiple)];
  if (!size || !unit) return storage;
  const bytes = (((size + unit - 1n) / unit) * unit) / BILLION;
  return bytes % 2n ** 30n === 0n ? `${bytes / 2n ** 30n}Gi` : String(bytes);
}
