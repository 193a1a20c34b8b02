import { Annotation, batchReleases } from '../../api/batch-release/wire.js';
import { isRecord, parseJson } from '../../api/core/annotations.js';
import { type KubeObject, type ObjectRef, ownedBy } from '../../api/core/meta.js';

/** A release, as a claim names it. */
export type Claimant = Pick<ObjectRef, 'name' | 'uid'>;

export function claimBy(claimant: Claimant): Record<string, string> {
  return { [Annotation.claim]: JSON.stringify(ownedBy(batchReleases, claimant)) };
}

export const NO_CLAIM = { [Annotation.claim]: undefined };

/** A claim that cannot be read belongs to nobody. */
export function claimantOf({ metadata }: KubeObject): Claimant | undefined {
  const claim = parseJson(metadata.annotations?.[Annotation.claim]);
  if (!isRecord(claim) || typeof claim.name !== 'string' || typeof claim.uid !== 'string') return undefined;
  return { name: claim.name, uid: claim.uid };
}
