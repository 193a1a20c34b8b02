import { z } from 'zod';
import { Annotation, Label } from '../../api/batch-release/wire.js';
import { parseJson } from '../../api/core/annotations.js';
import type { Deployment } from '../../api/core/apps.js';
import { mark } from '../../api/core/change.js';
import type { IntOrString, KubeObject } from '../../api/core/meta.js';
import { owns, valueAt, writersOf } from '../core/writers.js';
import { limitsSchema, NEVER_AVAILABLE_SECONDS, type Originals, savedOriginals } from './blue-green.js';

// Where a Deployment's own strategy is kept while a release has replaced it, and how it comes back.

const DEFAULT_LIMIT = '25%';
const steeringSchema = z.object({ rollingUpdate: limitsSchema.optional().catch(undefined) });

export const NO_SAVED_STRATEGY = {
  [Annotation.deploymentStrategy]: undefined,
  [Annotation.deploymentExtraStatus]: undefined,
  [Annotation.originalStrategy]: undefined,
  [Annotation.ownStrategy]: undefined,
};

interface OwnStrategy {
  isRecreate: boolean;
  /** For a `Recreate` Deployment, the defaults by which a release moves its pods. */
  rollingUpdate: { maxUnavailable: IntOrString; maxSurge: IntOrString };
}

/** What BlueGreen has saved, with whatever someone has written over its settings since. */
export function ownOriginals(deployment: Deployment): Originals | undefined {
  const saved = savedOriginals(deployment);
  if (!saved) return undefined;
  const { strategy } = deployment.spec;
  // BlueGreen's own maxUnavailable is 0.
  const { maxUnavailable, maxSurge } = strategy?.rollingUpdate?.maxUnavailable
    ? strategy.rollingUpdate
    : saved;
  const ownSeconds = (field: 'minReadySeconds' | 'progressDeadlineSeconds'): number | undefined =>
    (deployment.spec[field] ?? 0) >= NEVER_AVAILABLE_SECONDS ? saved[field] : deployment.spec[field];
  const [minReadySeconds, deadline] = [ownSeconds('minReadySeconds'), ownSeconds('progressDeadlineSeconds')];
  // The API server refuses a deadline that is not the longer of the two.
  const progressDeadlineSeconds = deadline && Math.max(deadline, (minReadySeconds ?? 0) + 1);
  return { maxUnavailable, maxSurge, minReadySeconds, progressDeadlineSeconds };
}

export function ownStrategy(deployment: Deployment): OwnStrategy {
  const { strategy } = deployment.spec;
  const annotations = deployment.metadata.annotations ?? {};
  const steering = steeringSchema.safeParse(parseJson(annotations[Annotation.deploymentStrategy])).data;
  const originals = ownOriginals(deployment);
  const isReplaced = originals !== undefined || (strategy?.type === 'Recreate' && steering !== undefined);

  // Values that someone has written since are the user's newest word, so they win over the saved ones.
  const limits = isReplaced ? (originals ?? steering?.rollingUpdate) : strategy?.rollingUpdate;
  const { maxSurge = DEFAULT_LIMIT, maxUnavailable = DEFAULT_LIMIT } = limits ?? {};
  const isZero = (limit: IntOrString): boolean => Number.parseInt(String(limit), 10) === 0;
  return {
    isRecreate: (isReplaced ? annotations[Annotation.ownStrategy] : strategy?.type) === 'Recreate',
    rollingUpdate:
      isZero(maxSurge) && isZero(maxUnavailable)
        ? { maxUnavailable: 1, maxSurge: 0 }
        : { maxUnavailable, maxSurge },
  };
}

/**
 * Makes the built-in controller leave the ReplicaSets to us. Paused alone is not enough: with `RollingUpdate`
 * it would go on spreading its surge over them.
 */
export function takeOverReplicaSets(copy: Deployment, partition: IntOrString): void {
  const { isRecreate, rollingUpdate } = ownStrategy(copy);
  copy.spec.paused = true;
  copy.spec.strategy = { type: 'Recreate' };
  mark(copy, 'labels', { [Label.controlled]: 'true' });
  mark(copy, 'annotations', {
    [Annotation.deploymentStrategy]: JSON.stringify({ rollingStyle: 'Partition', rollingUpdate, partition }),
    [Annotation.ownStrategy]: isRecreate ? 'Recreate' : undefined,
  });
}

export function isTakenOver({ metadata, spec }: Deployment): boolean {
  return (
    spec.strategy?.type === 'Recreate' && metadata.annotations?.[Annotation.deploymentStrategy] !== undefined
  );
}

/** Whether a manifest states the strategy, so that each apply would put it back. */
export function isStrategyDeclared(object: KubeObject): boolean {
  const applied = parseJson(
    object.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'],
  );
  const fields = ['spec.strategy.type', 'spec.strategy.rollingUpdate'];
  const appliers = writersOf(object).filter(({ operation }) => operation === 'Apply');
  return fields.some(
    (field) => valueAt(applied, field) !== undefined || appliers.some((writer) => owns(writer, field)),
  );
}

/** Undoes every style's settings and marks, other than the claim and the pause. */
export function restoreOwnStrategy(copy: Deployment): void {
  const { isRecreate, rollingUpdate } = ownStrategy(copy);
  const originals = ownOriginals(copy);
  copy.spec.strategy = isRecreate ? { type: 'Recreate' } : { type: 'RollingUpdate', rollingUpdate };
  if (originals) {
    copy.spec.minReadySeconds = originals.minReadySeconds;
    copy.spec.progressDeadlineSeconds = originals.progressDeadlineSeconds;
  }
  mark(copy, 'labels', { [Label.controlled]: undefined, [Label.stableRevision]: undefined });
  mark(copy, 'annotations', NO_SAVED_STRATEGY);
}
