import { compareQuantities, type Quantity } from '../../../api/core/quantity.js';
import { storageClasses, type VolumeClaim, volumeClaims } from '../../../api/core/storage.js';
import { MINUTE } from '../../../api/core/time.js';
import type { ClaimTemplate } from '../../../api/ops-request/kubeblocks.js';
import type { LastConfiguration } from '../../../api/ops-request/wire.js';
import { quoted } from '../../core/pod-cause.js';
import type { ObservedState, Target } from '../observed.js';
import { type Outcome, refused } from '../status.js';
import type { Item } from '../tracking.js';
import { firstRefusal, namedIn, namesOf, type Operation, snapshotOf } from './operation.js';

interface Order {
  name: string;
  storage: Quantity;
}

export const volumeExpansion: Operation = {
  field: 'volumeExpansion',
  startCondition: { type: 'VolumeExpanding', reason: 'VolumeExpansionStarted' },
  lane: 'own',
  timeLimitMs: 30 * MINUTE,
  components: (spec) => namedIn('volumeExpansion', spec.volumeExpansion),
  check: checkClaims,
  // An expansion ahead of this one may have grown the claims past it.
  checkAtTurn: checkClaims,

  snapshot: (observed) =>
    snapshotOf(
      (observed.frozenSpec.volumeExpansion ?? []).map(
        ({ componentName, volumeClaimTemplates }): [string, LastConfiguration] => {
          const before = volumeClaimTemplates.map(({ name }) => {
            const storage =
              templateOf(observed.target(componentName), name)?.spec?.resources?.requests?.storage ?? 0;
            return { name, storage };
          });
          return [componentName, { volumeClaimTemplates: before }];
        },
      ),
    ),

  write: (observed) => ({
    changes: observed.editCluster((target) => {
      for (const { componentName, volumeClaimTemplates } of observed.frozenSpec.volumeExpansion ?? []) {
        for (const { name, storage } of volumeClaimTemplates) {
          const template = templateOf(target(componentName), name);
          if (template) (((template.spec ??= {}).resources ??= {}).requests ??= {}).storage = storage;
        }
      }
    }),
  }),

  async track(observed) {
    const items: Item[] = [];
    for (const { componentName: component, volumeClaimTemplates } of observed.frozenSpec.volumeExpansion ??
      []) {
      for (const order of volumeClaimTemplates) {
        for (const [name, claim] of await claimsOf(observed, observed.target(component), order.name)) {
          items.push({
            component,
            objectKey: `PVC/${name}`,
            group: order.name,
            ...judge(name, claim, order),
          });
        }
      }
    }
    return { components: namesOf(observed.frozenSpec.volumeExpansion), items };
  },
};

function checkClaims(observed: ObservedState): Promise<Outcome | undefined> {
  return firstRefusal('spec.volumeExpansion', observed.frozenSpec.volumeExpansion, (entry, path) => {
    if (entry.volumeClaimTemplates.length === 0) return refused(`${path}.volumeClaimTemplates is empty`);
    return firstRefusal(`${path}.volumeClaimTemplates`, entry.volumeClaimTemplates, (order, field) =>
      checkOrder(observed, observed.target(entry.componentName), order, field),
    );
  });
}

async function checkOrder(
  observed: ObservedState,
  target: Target,
  order: Order,
  field: string,
): Promise<Outcome | undefined> {
  if (!templateOf(target, order.name)) {
    return refused(`${field}.name: component ${target.name} has no volume claim template ${order.name}`);
  }
  if (compareQuantities(order.storage, 0) <= 0)
    return refused(`${field}.storage: ${order.storage} is not a size`);
  for (const [name, claim] of await claimsOf(observed, target, order.name)) {
    if (!claim) continue;
    const capacity = claim.status?.capacity?.storage;
    if (compareQuantities(order.storage, capacity) < 0) {
      return refused(
        `${field}.storage: ${order.storage} is less than the ${capacity ?? ''} that claim ${name} has`,
      );
    }
    const className = claim.spec.storageClassName ?? '';
    if (!(await observed.find(storageClasses, className))?.allowVolumeExpansion) {
      return refused(
        `${field}: StorageClass "${className}" of claim ${name} does not set allowVolumeExpansion`,
      );
    }
  }
  return undefined;
}

function templateOf({ spec }: Target, name: string): ClaimTemplate | undefined {
  return spec.volumeClaimTemplates?.find((template) => template.name === name);
}

/** By name. An instance template with a claim template of its own is not affected. */
async function claimsOf(
  observed: ObservedState,
  target: Target,
  claimTemplate: string,
): Promise<[string, VolumeClaim | undefined][]> {
  const claims = new Map((await observed.owned(volumeClaims)).map((claim) => [claim.metadata.name, claim]));
  return (await observed.instances(target))
    .filter(({ template }) => !template?.volumeClaimTemplates?.some(({ name }) => name === claimTemplate))
    .map(({ name }) => [`${claimTemplate}-${name}`, claims.get(`${claimTemplate}-${name}`)]);
}

/** A provisioner may round the size up, so the capacity need only reach it. */
function judge(
  name: string,
  claim: VolumeClaim | undefined,
  { storage }: Order,
): Pick<Item, 'status' | 'message'> {
  const capacity = claim?.status?.capacity?.storage;
  const isRequested = compareQuantities(claim?.spec.resources?.requests?.storage, storage) === 0;
  if (claim?.status?.phase === 'Bound' && isRequested && compareQuantities(capacity, storage) >= 0) {
    return { status: 'Succeed', message: `PVC/${name} has ${capacity ?? ''}` };
  }
  const conditions = claim?.status?.conditions?.filter(({ type }) => /Resiz/.test(type)) ?? [];
  const resizing = conditions.find(({ type }) => type.endsWith('Error')) ?? conditions[0];
  const words = resizing?.message ? ` (${quoted(resizing.message)})` : '';
  return resizing
    ? { status: 'Processing', message: `PVC/${name} is growing to ${storage}: ${resizing.type}${words}` }
    : { status: 'Pending', message: `PVC/${name} has not begun to grow to ${storage}` };
}
