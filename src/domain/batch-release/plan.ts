import type { BatchRelease, ReleasePlan } from '../../api/batch-release/wire.js';
import { type Amount, AN_AMOUNT, parseAmount } from '../../api/core/amount.js';
import { matchChoice } from '../../api/core/annotations.js';
import { LIMITS, overLimit } from '../../api/core/limits.js';
import { controllerOf } from '../../api/core/meta.js';
import { invalid, type ReleaseCondition } from './condition.js';

const FIELD = 'spec.releasePlan';
const LABEL_VALUE = /^([a-z\d]([\w.-]{0,61}[a-z\d])?)?$/i;
const LABEL_KEY = /^([a-z\d]([a-z\d.-]{0,251}[a-z\d])?\/)?[a-zA-Z\d]([\w.-]{0,61}[a-zA-Z\d])?$/;

export interface Plan {
  batches: Amount[];
  /** The last batch that may run, within `batches`. */
  partition?: number;
  rolloutId?: string;
  failureThreshold: Amount;
}

/** A Rollout depends on upstream's semantics, and owns the spec and annotations of its release. */
export function isOwnedByRollout(release: BatchRelease): boolean {
  return controllerOf(release)?.kind === 'Rollout';
}

export function readPlan(plan: ReleasePlan | undefined): Plan | ReleaseCondition {
  if (!plan?.batches?.length) return invalid(`${FIELD}.batches`, plan?.batches, 'at least one batch');
  const excess = overLimit(`${FIELD}.batches`, plan.batches.length, LIMITS.batches);
  if (excess) return { reason: 'InvalidPlan', message: excess };
  const batches: Amount[] = [];
  for (const [index, { canaryReplicas }] of plan.batches.entries()) {
    const amount = parseAmount(canaryReplicas);
    if (amount === undefined)
      return invalid(`${FIELD}.batches[${index}].canaryReplicas`, canaryReplicas, AN_AMOUNT);
    batches.push(amount);
  }

  const { batchPartition, rolloutID = '', finalizingPolicy } = plan;
  const failureThreshold = parseAmount(plan.failureThreshold ?? 0);
  if (failureThreshold === undefined)
    return invalid(`${FIELD}.failureThreshold`, plan.failureThreshold, AN_AMOUNT);
  if ((batchPartition ?? 0) < 0)
    return invalid(`${FIELD}.batchPartition`, batchPartition, 'a batch index, from 0');
  if (!LABEL_VALUE.test(rolloutID)) return invalid(`${FIELD}.rolloutID`, rolloutID, 'a valid label value');
  if (!finalizingPolicyOf(plan)) {
    return invalid(`${FIELD}.finalizingPolicy`, finalizingPolicy, 'Immediate or WaitResume');
  }
  return (
    invalidPodMetadata(plan) ?? {
      batches,
      partition: batchPartition === undefined ? undefined : Math.min(batchPartition, batches.length - 1),
      rolloutId: rolloutID === '' ? undefined : rolloutID,
      failureThreshold,
    }
  );
}

export function finalizingPolicyOf(plan: ReleasePlan | undefined): 'Immediate' | 'WaitResume' | undefined {
  return plan?.finalizingPolicy
    ? matchChoice(['Immediate', 'WaitResume'], plan.finalizingPolicy)
    : 'Immediate';
}

function invalidPodMetadata({ patchPodTemplateMetadata: patch }: ReleasePlan): ReleaseCondition | undefined {
  const field = `${FIELD}.patchPodTemplateMetadata`;
  for (const [key, value] of Object.entries(patch?.labels ?? {})) {
    if (!LABEL_KEY.test(key)) return invalid(`a key of ${field}.labels`, key, 'a valid label key');
    if (!LABEL_VALUE.test(value)) return invalid(`${field}.labels[${key}]`, value, 'a valid label value');
  }
  const key = Object.keys(patch?.annotations ?? {}).find((each) => !LABEL_KEY.test(each.toLowerCase()));
  return key === undefined
    ? undefined
    : invalid(`a key of ${field}.annotations`, key, 'a valid annotation key');
}
