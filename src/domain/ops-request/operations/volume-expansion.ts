import { didYouMean } from '../../../api/core/names.js';
import { compareQuantities } from '../../../api/core/quantity.js';
import { storageClasses, type VolumeClaim, volumeClaims } from '../../../api/core/storage.js';
import { MINUTE } from '../../../api/core/time.js';
import type { ClaimTemplate } from '../../../api/ops-request/kubeblocks.js';
import type { FrozenSpec } from '../../../api/ops-request/wire.js';
import { quoted } from '../../core/pod-cause.js';
import type { ObservedState, Target } from '../observed.js';
import { type Outcome, refused } from '../status.js';
import type { Item, Judgement } from '../tracking.js';
import { editing, firstRefusal, namedIn, namesOf, type Operation, snapshotOf } from './operation.js';

type Size = NonNullable<FrozenSpec['volumeExpansion']>[number]['volumeClaimTemplates'][number];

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
    snapshotOf(observed, observed.frozenSpec.volumeExpansion, (target, entry) => ({
      volumeClaimTemplates: entry.volumeClaimTemplates.map(({ name }) => ({
        name,
        storage: templateOf(target, name)?.spec?.resources?.requests?.storage ?? 0,
      })),
    })),

  write: editing((observed, target) => {
    for (const { componentName, volumeClaimTemplates } of observed.frozenSpec.volumeExpansion ?? []) {
      for (const { name, storage } of volumeClaimTemplates) {
        const template = templateOf(target(componentName), name);
        if (template) (((template.spec ??= {}).resources ??= {}).requests ??= {}).storage = storage;
      }
    }
  }),

  async track(observed) {
    const items: Item[] = [];
    const { volumeExpansion: entries = [] } = observed.frozenSpec;
    for (const { componentName: component, volumeClaimTemplates } of entries) {
      for (const size of volumeClaimTemplates) {
        for (const [name, claim] of await claimsOf(observed, observed.target(component), size.name))
          items.push({ component, objectKey: `PVC/${name}`, group: size.name, ...judge(name, claim, size) });
      }
    }
    return { components: namesOf(entries), items };
  },
};

function checkClaims(observed: ObservedState): Promise<Outcome | undefined> {
  return firstRefusal('spec.volumeExpansion', observed.frozenSpec.volumeExpansion, (entry, path) => {
    if (entry.volumeClaimTemplates.length === 0) return refused(`${path}.volumeClaimTemplates is empty`);
    return firstRefusal(`${path}.volumeClaimTemplates`, entry.volumeClaimTemplates, (size, field) =>
      checkSize(observed, observed.target(entry.componentName), size, field),
    );
  });
}

async function checkSize(
  observed: ObservedState,
  target: Target,
  size: Size,
  field: string,
): Promise<Outcome | undefined> {
  if (!templateOf(target, size.name)) {
    const names = (target.spec.volumeClaimTemplates ?? []).map(({ name }) => name);
    return refused(
      `${field}.name: component ${target.name} has no volume claim template ${size.name}${didYouMean(names, size.name)}`,
    );
  }
  if (compareQuantities(size.storage, 0) <= 0)
    return refused(`${field}.storage: ${size.storage} is not a size`);
  for (const [name, claim] of await claimsOf(observed, target, size.name)) {
    if (!claim) continue;
    const capacity = claim.status?.capacity?.storage;
    if (compareQuantities(size.storage, capacity) < 0) {
      return refused(
        `${field}.storage: ${size.storage} is less than the ${capacity ?? ''} that claim ${name} has`,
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
function judge(name: string, claim: VolumeClaim | undefined, { storage }: Size): Judgement {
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
