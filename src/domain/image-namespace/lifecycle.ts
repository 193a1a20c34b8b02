import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import {
  FINALIZER,
  type ImageNamespace,
  imageNamespaces,
  PROJECT,
  type RegistryNamespace,
  SPEC_FINALIZER,
  type Status,
} from '../../api/image-namespace/wire.js';
import type { RequestKind, StepResult } from '../../api/request.js';
import { standingOf } from './standing.js';

/** What every step returns. */
export interface ImageNamespaceResult extends StepResult {
  stage: 'ToCreate' | 'Watching' | 'ToDelete' | 'NotDeletable' | 'ToFinalize' | 'Gone';
}

export const imageNamespace: RequestKind<ImageNamespace> = {
  resource: imageNamespaces,
  workflowType: 'imageNamespace',
  annotations: [],
  isLongLived: true,
  hasWork: (object) => !isDeleting(object) || isHeldByUs(object) || isLingering(object),
  targetOf: ({ metadata }) => `RegistryNamespace/${metadata.name}`,
  standingOf,
  summarise: (object) => ({
    title: 'Keep a registry namespace',
    phase: phaseOf(object),
    message: object.status?.reason,
  }),
};

export function isHeldByUs(object: ImageNamespace): boolean {
  return hasFinalizer(object, FINALIZER) || (object.spec?.finalizers?.includes(SPEC_FINALIZER) ?? false);
}

/** TKEStack's server can keep an object that nothing holds, until it is deleted once more. */
export function isLingering({ metadata, spec }: ImageNamespace): boolean {
  return !metadata.finalizers?.length && !spec?.finalizers?.length;
}

export function phaseOf({ status }: ImageNamespace): string {
  return status?.phase ? status.phase : 'Pending';
}

export function isMatch({ spec }: RegistryNamespace, object: ImageNamespace): boolean {
  return spec?.name === object.metadata.name && (spec.tenantID ?? '') === (object.spec?.tenantID ?? '');
}

/** Of a match. Only one that is ours is ever changed or deleted. */
export function isOurs({ metadata }: RegistryNamespace, object: ImageNamespace): boolean {
  return metadata.annotations?.[PROJECT] === object.metadata.namespace;
}

// Upstream has the short label in `message` and the sentence in `reason`, and clients rely on that.

export const creationFailed = (reason: string): Status => ({
  phase: 'Failed',
  message: 'CreateRegistryNamespace failed',
  reason,
});
export const deletionFailed = (reason: string): Status => ({
  phase: 'Terminating',
  message: 'DeleteRegistryNamespace failed',
  reason,
});
const REMOVED: Status = {
  phase: 'Failed',
  message: 'ListRegistryNamespace failed',
  reason: 'RegistryNamespace may have been removed.',
};
const LOCKED: Status = {
  phase: 'Locked',
  message: 'RegistryNamespace locked',
  reason: 'RegistryNamespace has been locked.',
};

/** The status that the registry's matches give the object. `undefined` leaves it as it is. */
export function healthOf(object: ImageNamespace, matches: RegistryNamespace[]): Status | undefined {
  const isUp = ['Available', 'Locked'].includes(phaseOf(object));
  // One that names no project is enough to stay up, as upstream has it, but not to come up.
  const unclaimed = isUp
    ? matches.find(({ metadata }) => metadata.annotations?.[PROJECT] === undefined)
    : undefined;
  const found = matches.find((match) => isOurs(match, object)) ?? unclaimed;
  if (found) return found.status?.locked ? LOCKED : { phase: 'Available' };
  return isUp ? REMOVED : undefined;
}
