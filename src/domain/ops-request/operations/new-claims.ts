import { volumeClaims } from '../../../api/core/storage.js';
import type { ClaimTemplate } from '../../../api/ops-request/kubeblocks.js';
import type { Instance } from '../instances.js';
import type { ObservedState, Target } from '../observed.js';

// The claims that a request makes for a pod, or has a Restore make, as KubeBlocks itself would make them.

export interface NewPod {
  observed: ObservedState;
  target: Target;
  instance: Instance;
}

/** Its component's, or its instance template's version of each, and any that only its instance template has. */
export function claimTemplatesOf({ spec }: Target, instance: Instance): ClaimTemplate[] {
  const shared = spec.volumeClaimTemplates ?? [];
  const own = instance.template?.volumeClaimTemplates ?? [];
  return [
    ...shared.map((template) => own.find(({ name }) => name === template.name) ?? template),
    ...own.filter(({ name }) => !shared.some((template) => template.name === name)),
  ];
}

export async function newClaimSpec(
  pod: NewPod,
  { name, spec }: ClaimTemplate,
): Promise<NonNullable<ClaimTemplate['spec']>> {
  const storageClassName = spec?.storageClassName ? spec.storageClassName : await defaultClass(pod, name);
  return { accessModes: ['ReadWriteOnce'], ...spec, storageClassName };
}

/** A Restore keeps a claim that exists, and reports success even if it has left it as it was. */
export function leftOver(claim: string): string {
  return `claim ${claim} exists already, and its old data would stay. Delete it first`;
}

/**
 * An empty class means none to Kubernetes. To KubeBlocks it means the default, which may be a setting of its own
 * that shows only in the claims that it has made. With none to go by, Kubernetes' default applies.
 */
async function defaultClass(
  { observed, target, instance }: NewPod,
  volume: string,
): Promise<string | undefined> {
  const claims = new Map((await observed.owned(volumeClaims)).map((claim) => [claim.metadata.name, claim]));
  const hasDefault = (each: Instance): boolean =>
    claimTemplatesOf(target, each).some(({ name, spec }) => name === volume && !spec?.storageClassName);
  return [instance, ...(await observed.instances(target))]
    .filter(hasDefault)
    .map(({ name }) => claims.get(`${volume}-${name}`)?.spec.storageClassName)
    .find(Boolean);
}
