import type { AdmissionRecord } from '../../api/container-recreate/record.js';
import { type ContainerRecreateRequest, FailureMessage } from '../../api/container-recreate/wire.js';
import { isDeleting } from '../../api/core/meta.js';
import { MINUTE, SECOND } from '../../api/core/time.js';
import type { Outcome, StepResult } from '../../api/request.js';
import { DEFAULT_GRACE_SECONDS } from './admission.js';
import {
  containerStates,
  deadlineOf,
  drainedAt,
  expiresAt,
  failureOf,
  isFinished,
  isSettled,
  needsRelease,
  RESPONSE_TIMEOUT_MS,
} from './lifecycle.js';

/** Beyond the time that the request itself allows a container, before we call it a stall. */
const PATIENCE_MS = 2 * MINUTE;

interface UnderWay extends StepResult {
  pod: string;
  node: string;
  deadline?: number;
}

/** A stage that only the agent can end, and that has no timeout unless the request sets a deadline. */
export interface InAgentsHands extends UnderWay {
  stage: 'Queued' | 'Recreating';
  waitingFor: string;
  /** The request that has the Pod. */
  ahead?: string;
  stallsAfterMs: number;
}

interface Over extends StepResult {
  stage: 'Over';
  outcome: Outcome;
  needsRelease: boolean;
  /** Set while a stop outlasts the request. */
  stopEndsBy?: number;
  expiresAt?: number;
}

/** What every step of the workflow returns. */
export type RecreateResult =
  | (StepResult & { stage: 'Gone' | 'Unadmitted' })
  | (StepResult & { stage: 'SyncingVolumes'; pod: string; syncedAt: number })
  | (UnderWay & { stage: 'AwaitingAgent'; respondBy: number })
  | (UnderWay & { stage: 'ToDrain' })
  | (UnderWay & { stage: 'Draining'; drainedAt: number })
  | InAgentsHands
  | Over;

export const UNADMITTED: RecreateResult = { stage: 'Unadmitted' };

/** The message to end an admitted request with, once it is out of time. */
export function expiredTimeout(
  request: ContainerRecreateRequest,
  { plan, admittedAt }: AdmissionRecord,
  now: number,
): string | undefined {
  if (!request.status?.phase && now >= admittedAt + RESPONSE_TIMEOUT_MS) return FailureMessage.noResponse;
  return now >= (deadlineOf(request, plan) ?? Infinity) ? FailureMessage.deadline : undefined;
}

/** `ahead` names the request that has the Pod, when this one is queued. */
export function resultUnderWay(
  request: ContainerRecreateRequest,
  { plan, admittedAt }: AdmissionRecord,
  now: number,
  ahead?: string,
): RecreateResult {
  const phase = request.status?.phase;
  const common = { phase, pod: plan.podName, node: plan.nodeName, deadline: deadlineOf(request, plan) };
  if (!phase) return { stage: 'AwaitingAgent', ...common, respondBy: admittedAt + RESPONSE_TIMEOUT_MS };

  const { terminationGracePeriodSeconds = DEFAULT_GRACE_SECONDS, minStartedSeconds = 0 } = plan.strategy;
  const stallsAfterMs =
    PATIENCE_MS + (terminationGracePeriodSeconds + Math.max(minStartedSeconds, 0)) * SECOND;
  if (phase !== 'Recreating') {
    const waitingFor = ahead ? `request ${ahead} to finish` : 'the agent to take the request';
    return { stage: 'Queued', ...common, waitingFor, ahead, stallsAfterMs };
  }

  const drained = drainedAt(request, plan);
  if (drained === undefined) return { stage: 'ToDrain', ...common };
  if (now < drained) return { stage: 'Draining', ...common, drainedAt: drained };

  const unsettled = containerStates(request, plan).filter((state) => !isSettled(state));
  const names = unsettled.map(({ name }) => name).join(', ');
  const waitingFor = names ? `${names} to restart` : 'the agent to complete the request';
  return { stage: 'Recreating', ...common, waitingFor, stallsAfterMs };
}

export function resultOver(request: ContainerRecreateRequest): Over {
  const message = isFinished(request) ? failureOf(request) : undefined;
  const finishedAs = message === undefined ? 'Succeeded' : 'Failed';
  return {
    stage: 'Over',
    phase: request.status?.phase,
    outcome: isDeleting(request) && !isFinished(request) ? 'Deleted' : finishedAs,
    message,
    needsRelease: needsRelease(request),
    expiresAt: expiresAt(request),
  };
}

/** Kruise or the janitor may have tidied up first, but the outcome is still ours to report. */
export function justOver(request: ContainerRecreateRequest): Over {
  return { ...resultOver(request), needsRelease: true };
}
