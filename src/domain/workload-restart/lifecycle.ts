import { isDeleting } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { earliest, secondsAfter } from '../../api/core/time.js';
import { counted } from '../../api/core/words.js';
import { type RequestKind, type StepResult, type Summary, UNSEEN } from '../../api/request.js';
import { DEFAULT_MAX_UNAVAILABLE } from '../../api/workload-restart/schema.js';
import { type WorkloadRestart, workloadRestarts } from '../../api/workload-restart/wire.js';
import { currentCondition } from '../conditions.js';
import { expiryOf, isTtl } from '../core/expiry.js';
import { targetNameOf } from '../workloads/workload-ref.js';
import { standingOf } from './standing.js';

/** What each step returns. */
export interface RestartResult extends StepResult {
  /** `Settling`: it has ended, but some of its requests may be under way, or its spec has changed since. */
  stage: 'Pending' | 'Running' | 'Settling' | 'Over' | 'Gone';
  until?: number;
}

export const workloadRestart: RequestKind<WorkloadRestart> = {
  resource: workloadRestarts,
  workflowType: 'workloadRestart',
  annotations: [],
  hasWork: (restart) => {
    const { stage, until } = resultOf(restart);
    return stage !== 'Over' || until !== undefined;
  },
  targetOf: ({ spec }) => targetNameOf(spec.workloadRef),
  summarise,
  standingOf,
  hasTtl: ({ spec }) => isTtl(spec.ttlSecondsAfterFinished),
};

export function isUnderWay(restart: WorkloadRestart): boolean {
  return !outcomeOf(restart) && !isDeleting(restart);
}

export function deadlineOf({ metadata, spec }: WorkloadRestart): number | undefined {
  return secondsAfter(metadata.creationTimestamp, spec.activeDeadlineSeconds);
}

export function expiresAt(restart: WorkloadRestart): number | undefined {
  const { stage, until } = resultOf(restart);
  return stage === 'Over' ? until : undefined;
}

/** `until` is when a restart that is not over wants another step, besides at its deadline. */
export function resultOf(restart: WorkloadRestart, until?: number): RestartResult {
  const { phase = 'Pending', restarting, observedGeneration, completionTime } = restart.status ?? {};
  const common = { phase, outcome: outcomeOf(restart), message: currentCondition(restart)?.message };
  if (isDeleting(restart)) return { stage: 'Over', ...common, outcome: common.outcome ?? 'Deleted' };
  if (phase === 'Pending' || phase === 'Running')
    return { stage: phase, ...common, until: earliest([until, deadlineOf(restart)]) };
  if ((restarting ?? 0) > 0 || observedGeneration !== restart.metadata.generation)
    return { stage: 'Settling', ...common, until };
  return {
    stage: 'Over',
    ...common,
    until: expiryOf(restart, completionTime, restart.spec.ttlSecondsAfterFinished),
  };
}

function outcomeOf({ status }: WorkloadRestart): 'Succeeded' | 'Failed' | undefined {
  return status?.phase === 'Succeeded' || status?.phase === 'Failed' ? status.phase : undefined;
}

function summarise(restart: WorkloadRestart): Summary {
  const { containers = [], maxUnavailable = DEFAULT_MAX_UNAVAILABLE } = restart.spec;
  const { phase = 'Pending', total, restarted = 0, replaced = 0 } = restart.status ?? {};
  return {
    title: `Restart ${containers.join(', ') || 'all containers'} in place, ${maxUnavailable} at a time`,
    change: `${someOf(containers) || 'all containers'} in ${total === undefined ? 'each pod' : counted(total, 'pod')}`,
    phase,
    progress: total === undefined ? undefined : { done: restarted + replaced, total },
    message: currentCondition(restart)?.message ?? UNSEEN,
    outcome: outcomeOf(restart),
  };
}
