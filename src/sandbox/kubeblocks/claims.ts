import { compareQuantities, parseQuantity } from '../../resources/core/quantity.js';
import type { VolumeClaim } from '../../resources/core/storage.js';
import type { ClaimTemplate } from '../../resources/ops-request/kubeblocks.js';
import { EXPANDABLE_CLASS } from './catalog.js';
import type { Instance } from './instances.js';
import type { Member } from './members.js';
import { Label } from './wire.js';
import { metadataOf, type Step } from './world.js';

const GROWS_FOR_MS = 200;
const BILLION = 10n ** 9n;

/** Plays the resizer too. Resolves to whether each has its size. */
export async function syncClaims(step: Step, member: Member): Promise<boolean> {
  const store = step.stores.claims;
  const wanted = new Map<string, { instance: Instance; template: ClaimTemplate }>();
  for (const instance of member.instances) {
    for (const [name, template] of claimsOf(member, instance)) wanted.set(name, { instance, template });
  }
  for (const claim of store.of(step.cluster, member.name)) {
    const { name, labels } = claim.metadata;
    // A rebuild's temporary claims may carry the same labels.
    const isOurs = name.startsWith(`${labels?.[Label.claimTemplate]}-${member.component.metadata.name}-`);
    if (isOurs && !wanted.has(name)) await store.delete(claim);
  }

  let isSettled = true;
  for (const [name, { instance, template }] of wanted) {
    const storage = String(template.spec?.resources?.requests?.storage ?? '1Gi');
    const claim =
      store.find(name, step.cluster.metadata.namespace) ??
      (await createClaim(step, name, labelsOf(member, instance, template), template, storage));
    if (claim.status?.phase !== 'Bound' || !(await grow(step, claim, storage))) isSettled = false;
  }
  return isSettled;
}

/** By the name of each claim. */
export function claimsOf({ spec }: Member, { name, template }: Instance): Map<string, ClaimTemplate> {
  const templates = [...(spec.volumeClaimTemplates ?? []), ...(template?.volumeClaimTemplates ?? [])];
  return new Map(templates.map((each) => [`${each.name}-${name}`, each]));
}

function labelsOf(member: Member, { template }: Instance, claim: ClaimTemplate): Record<string, string> {
  return {
    ...member.labels,
    ...(template && { [Label.instanceTemplate]: template.name }),
    [Label.claimTemplate]: claim.name,
  };
}

function createClaim(
  { stores, cluster }: Step,
  name: string,
  labels: Record<string, string>,
  template: ClaimTemplate,
  storage: string,
): Promise<VolumeClaim> {
  const defaults = { storageClassName: EXPANDABLE_CLASS, accessModes: ['ReadWriteOnce'] };
  return stores.claims.create({
    metadata: metadataOf(cluster, name, labels),
    spec: { ...defaults, ...template.spec, resources: { requests: { storage } } },
  });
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
