import { type BatchRelease, Control, type Style, type WorkloadRef } from '../../api/batch-release/wire.js';
import type { Amount } from '../../api/core/amount.js';
import { isCondition } from './condition.js';
import { readControls } from './controls.js';
import { statedTarget } from './target.js';

// The release that the flags of `sandglass release` come to, and a runbook's step with the same fields.

export interface Terms {
  batches: Amount[];
  style?: Style;
  soak?: string;
  deadline?: string;
  rollback?: boolean;
  manual?: boolean;
  /** As their annotations have them. */
  change?: string;
  checks?: string;
  traffic?: string;
  smokeTests?: string;
}

export interface Draft {
  annotations: Record<string, string>;
  spec: BatchRelease['spec'];
}

export function draftRelease(workloadRef: WorkloadRef, terms: Terms): Draft {
  const { batches, style } = terms;
  // After a last batch of 100% there is nothing left to approve.
  const gates = batches.map((_, index) => index + 1).slice(0, batches.at(-1) === '100%' ? -1 : undefined);
  const controls = {
    [Control.change]: terms.change,
    [Control.soak]: terms.soak,
    [Control.batchDeadline]: terms.deadline,
    [Control.onFailure]: terms.rollback ? 'Rollback' : undefined,
    [Control.approveAfter]: terms.manual ? gates.join(',') : undefined,
    [Control.checks]: terms.checks,
    [Control.traffic]: terms.traffic,
    [Control.smokeTests]: terms.smokeTests,
  };
  const releasePlan = {
    batches: batches.map((canaryReplicas) => ({ canaryReplicas })),
    rollingStyle: style,
    enableExtraWorkloadForCanary: style === 'Canary',
  };
  return {
    annotations: Object.fromEntries(
      Object.entries(controls).filter((entry): entry is [string, string] => Boolean(entry[1])),
    ),
    spec: { workloadRef, releasePlan },
  };
}

/** What the operator would refuse in it. `names` has what its author calls each field. */
export function draftProblem(
  { annotations, spec }: Draft,
  names: Record<string, string>,
): string | undefined {
  const release = { metadata: { annotations }, spec } as BatchRelease;
  const problem = [statedTarget(release), readControls(release, spec?.releasePlan.batches?.length ?? 0)].find(
    isCondition,
  );
  return (
    problem &&
    Object.entries(names).reduce((text, [field, name]) => text.replace(field, name), problem.message)
  );
}
