import { targetNameOf } from '../workloads/workload-ref.js';
import { expiryOf, isTtl } from '../core/expiry.js';
import { isDeleting } from '../../api/core/meta.js';
import { standingOf } from '../conditions.js';
import { earliest, secondsAfter } from '../../api/core/time.js';
import type { Report, RequestKind } from '../../api/request.js';
import { type Summary, UNSEEN } from '../../api/summary.js';
import { DEFAULT_MAX_UNAVAILABLE, type WorkloadRestart, workloadRestarts } from '../../api/workload-restart/wire.js';

/** What each step returns. */
export interface Progress extends Report {
  /** `Settling`: it has ended, but some of its requests may be under way, or its spec has changed since. */
  stage: 'Pending' | 'Running' | 'Settling' | 'Over' | 'Gone';
  until?: number;
}

export const workloadRestart: RequestKind<WorkloadRestart> = {
  resource: workloadRestarts,
  workflowType: 'workloadRestart',
  annotations: [],
  hasWork: (restart) => {
    const { stage, until } = progressOf(restart);
    return stage !== 'Over' || until !== undefined;
  },
  targetOf: ({ spec }) => targetNameOf(spec.workloadRef),
  summarise,
  hasTtl: ({ spec }) => isTtl(spec.ttlSecondsAfterFinished),
};

export function isUnderWay(restart: WorkloadRestart): boolean {
  return !outcomeOf(restart) && !isDeleting(restart);
}

export function deadlineOf({ metadata, spec }: WorkloadRestart): number | undefined {
  return secondsAfter(metadata.creationTimestamp, spec.activeDeadlineSeconds);
}

export function expiresAt(restart: WorkloadRestart): number | undefined {
  return expiryOf(restart, restart.status?.completionTime, restart.spec.ttlSecondsAfterFinished);
}

/** `until` is when a restart that is not over wants another look, besides at its deadline. */
export function progressOf(restart: WorkloadRestart, until?: number): Progress {
  const { phase = 'Pending', restarting, observedGeneration } = restart.status ?? {};
  const common = { phase, outcome: outcomeOf(restart), message: standingOf(restart)?.message };
  if (isDeleting(restart)) return { stage: 'Over', ...common, outcome: common.outcome ?? 'Deleted' };
  if (phase === 'Pending' || phase === 'Running')
    return { stage: phase, ...common, until: earliest([until, deadlineOf(restart)]) };
  if ((restarting ?? 0) > 0 || observedGeneration !== restart.metadata.generation)
    return { stage: 'Settling', ...common, until };
  return { stage: 'Over', ...common, until: expiresAt(restart) };
}

function outcomeOf({ status }: WorkloadRestart): 'Succeeded' | 'Failed' | undefined {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed' ? status.phase : undefined;
}

function summarise(restart: WorkloadRestart): Summary {
  const { containers = [], maxUnavailable = DEFAULT_MAX_UNAVAILABLE } = restart.spec;
  const { phase = 'Pending', total, restarted = 0, replaced = 0 } = restart.status ?? {};
  return {
    title: `Restart ${containers.join(', ') || 'all containers'} in place, ${maxUnavailable} at a time`,
    phase,
    progress: total === undefined ? undefined : { done: restarted + replaced, total },
    message: standingOf(restart)?.message ?? UNSEEN,
    outcome: outcomeOf(restart),
  };
}
