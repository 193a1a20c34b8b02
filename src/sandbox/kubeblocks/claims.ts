import { mark } from '../../api/core/change.js';
import { compareQuantities } from '../../api/core/quantity.js';
import type { VolumeClaim } from '../../api/core/storage.js';
import type { ClaimTemplate } from '../../api/ops-request/kubeblocks.js';
import { EXPANDABLE_CLASS } from './catalog.js';
import type { Instance } from './instances.js';
import type { Member } from './members.js';
import { awaitsConsumer, roundedUp, SELECTED_NODE } from './provisioner.js';
import { Label } from './wire.js';
import { metadataOf, type Step } from './world.js';

const GROWS_FOR_MS = 200;

/** Plays the resizer too. Resolves to whether each has its size. */
export async function syncClaims(step: Step, member: Member): Promise<boolean> {
  const store = step.stores.claims;
  const wanted = new Map<string, { instance: Instance; template: ClaimTemplate }>();
  for (const instance of member.instances) {
    for (const [name, template] of claimsOf(member, instance)) wanted.set(name, { instance, template });
  }
  for (const claim of store.of(step.cluster, member.name)) {
    const { name, labels, ownerReferences } = claim.metadata;
    // A rebuild's temporary claims may carry the same labels.
    const isOurs = name.startsWith(`${labels?.[Label.claimTemplate]}-${member.component.metadata.name}-`);
    if (isOurs && ownerReferences && !wanted.has(name)) await store.delete(claim);
    // A Restore makes its claims before their pods are asked for, and with no owner.
    if (!ownerReferences && wanted.has(name)) {
      const owners = metadataOf(step.cluster, name).ownerReferences;
      await store.edit(claim, ({ metadata }) => (metadata.ownerReferences = owners));
    }
  }

  let isSettled = true;
  for (const [name, { instance, template }] of wanted) {
    const storage = String(template.spec?.resources?.requests?.storage ?? '1Gi');
    const metadata = metadataOf(step.cluster, name, labelsOf(member, instance, template));
    const claim =
      store.find(name, metadata.namespace) ?? (await store.create({ metadata, spec: claimSpecOf(template) }));
    refuseToShrink(claim, storage);
    // No pod on a simulated node mounts its claims, so the scheduler never sees them.
    if (!step.volumeDirectory) await consume(step, claim);
    if (claim.status?.phase !== 'Bound' || !(await grow(step, claim, storage))) isSettled = false;
  }
  return isSettled;
}

/** By the name of each claim. */
export function claimsOf({ spec }: Member, { name, template }: Instance): Map<string, ClaimTemplate> {
  const templates = [...(spec.volumeClaimTemplates ?? []), ...(template?.volumeClaimTemplates ?? [])];
  return new Map(templates.map((each) => [`${each.name}-${name}`, each]));
}

/** An empty class means the default one to KubeBlocks, though to Kubernetes it means none. */
export function claimSpecOf({ spec }: ClaimTemplate): VolumeClaim['spec'] {
  return {
    accessModes: ['ReadWriteOnce'],
    ...spec,
    storageClassName: spec?.storageClassName ? spec.storageClassName : EXPANDABLE_CLASS,
    resources: { requests: { storage: String(spec?.resources?.requests?.storage ?? '1Gi') } },
  };
}

/** Does to a claim what scheduling a pod that uses it would. */
export async function consume({ stores }: Step, claim: VolumeClaim): Promise<void> {
  if (!awaitsConsumer(claim)) return;
  await stores.claims.edit(claim, (copy) => mark(copy, 'annotations', { [SELECTED_NODE]: 'node-1' }));
}

/** KubeBlocks, too, then acts on no change to the component. A capacity that was only rounded up does not count. */
function refuseToShrink({ metadata, spec, status }: VolumeClaim, storage: string): void {
  const requested = spec.resources?.requests?.storage;
  if (
    compareQuantities(requested, status?.capacity?.storage) === 0 &&
    compareQuantities(storage, requested) < 0
  )
    throw new Error(`claim ${metadata.name} cannot shrink from ${requested ?? ''} to ${storage}`);
}

export function labelsOf(
  member: Member,
  { template }: Instance,
  claim: ClaimTemplate,
): Record<string, string> {
  return {
    ...member.labels,
    ...(template && { [Label.instanceTemplate]: template.name }),
    [Label.claimTemplate]: claim.name,
  };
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
