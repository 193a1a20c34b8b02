import { Control } from '../../api/batch-release/wire.js';
import { hasFinalizer, isDeleting, type KubeObject } from '../../api/core/meta.js';
import type { EventSpec } from '../../api/core/objects.js';
import { HELM_HOOK } from '../../api/release-policy/helm.js';
import { POLICY_LABEL, releasePolicies, type ReleasePolicy } from '../../api/release-policy/wire.js';
import { type RequestKind, type StepResult, UNSEEN } from '../../api/request.js';
import { type Undo, undoOf } from '../batch-release/undo.js';
import { currentCondition } from '../conditions.js';
import { targetNameOf } from '../workloads/workload-ref.js';
import { standingOf } from './standing.js';

/** What each step returns. */
export interface PolicyResult extends StepResult {
  stage: 'Governing' | 'Retiring' | 'Gone';
  until?: number;
}

export const releasePolicy: RequestKind<ReleasePolicy> = {
  resource: releasePolicies,
  workflowType: 'releasePolicy',
  annotations: [Control.retry, Control.undo, HELM_HOOK],
  isLongLived: true,
  hasWork: (policy) => !isDeleting(policy) || hasFinalizer(policy, POLICY_LABEL),
  targetOf: ({ spec }) => targetNameOf(spec.workloadRef),
  standingOf,
  summarise(policy) {
    const { reason = 'Pending', message = UNSEEN } = currentCondition(policy) ?? {};
    return {
      title: `Release each version in batches ${policy.spec.batches.join(', ')}`,
      phase: reason,
      message,
    };
  },
};

/** The name of the policy that a workload or a release is under. */
export function owningPolicyOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.[POLICY_LABEL];
}

export function pendingUndo(policy: ReleasePolicy): Undo | undefined {
  const undo = undoOf(policy);
  return undo?.request === policy.status?.observedUndo ? undefined : undo;
}

export function eventsOf(before: ReleasePolicy | undefined, after: ReleasePolicy): EventSpec[] {
  const condition = currentCondition(after);
  if (!condition || (before && currentCondition(before)?.reason === condition.reason)) return [];
  const type = condition.type === 'Stalled' ? 'Warning' : 'Normal';
  return [{ ...condition, type, occasion: String(after.status?.releaseCount) }];
}
