import type { Plan } from '../../api/container-recreate/record.js';
import {
  Annotation,
  type ContainerRecreateRequest,
  containerRecreateRequests,
  type ContainerState,
  DRAIN_FINALIZER,
  Label,
  type Status,
  STOP_FINALIZER,
} from '../../api/container-recreate/wire.js';
import { shortened } from '../../api/core/limits.js';
import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { SECOND, secondsAfter, timestamp } from '../../api/core/time.js';
import { type RequestKind, type Summary, UNSEEN } from '../../api/request.js';
import { expiryOf, isTtl } from '../core/expiry.js';
import { standingOf } from './standing.js';
import { syncAskedAt } from './volumes.js';

export const RESPONSE_TIMEOUT_MS = 60 * SECOND;

export const containerRecreate: RequestKind<ContainerRecreateRequest> = {
  resource: containerRecreateRequests,
  workflowType: 'containerRecreateRequest',
  annotations: [Annotation.record, Annotation.nudge, Annotation.volumeSync],
  hasWork: (request) => isUnderWay(request) || needsRelease(request) || expiresAt(request) !== undefined,
  targetOf: (request) => `Pod/${request.spec?.podName ?? ''}`,
  summarise,
  standingOf: (request) => (isFinished(request) ? undefined : standingOf(request)),
  hasTtl: ({ spec }) => isTtl(spec?.ttlSecondsAfterFinished),
};

/** `completionTime` is the test, not the phase. */
export function isFinished({ status }: ContainerRecreateRequest): boolean {
  return status?.completionTime !== undefined;
}

export function isUnderWay(request: ContainerRecreateRequest): boolean {
  return !isFinished(request) && !isDeleting(request);
}

/** Whether a request that is over still holds its Pod, or the attention of an agent. */
export function needsRelease(request: ContainerRecreateRequest): boolean {
  if (isUnderWay(request)) return false;
  const isActive = request.metadata.labels?.[Label.active] !== undefined;
  const isHeld = hasFinalizer(request, DRAIN_FINALIZER) || hasFinalizer(request, STOP_FINALIZER);
  return isHeld || (isActive && !isDeleting(request));
}

export function hasSucceeded(request: ContainerRecreateRequest): boolean {
  return isFinished(request) && failureOf(request) === undefined;
}

/** Whether its Pod must count as down, however ready it looks. */
export function occupiesPod(request: ContainerRecreateRequest): boolean {
  return isUnderWay(request) || (hasFinalizer(request, STOP_FINALIZER) && !hasSucceeded(request));
}

/**
 * kruise-daemon can set two requests for one Pod `Recreating`, and then forgets the one that it does not finish.
 * Our agent always says what a request is waiting for, so one with no message may be such a case.
 */
export function mayAwaitItsTurn({ status }: ContainerRecreateRequest): boolean {
  if (status?.phase !== 'Recreating') return status?.phase === 'Pending';
  return ![status, ...(status.containerRecreateStates ?? [])].some(({ message }) => message);
}

export function deadlineOf({ metadata }: ContainerRecreateRequest, plan: Plan): number | undefined {
  return secondsAfter(metadata.creationTimestamp, plan.activeDeadlineSeconds);
}

export function expiresAt(request: ContainerRecreateRequest): number | undefined {
  if (isDeleting(request)) return undefined;
  return expiryOf(request, request.status?.completionTime, request.spec?.ttlSecondsAfterFinished);
}

/** When the first stop may come: `undefined` while the Pod is yet to be drained, 0 if it need not be. */
export function drainedAt({ metadata }: ContainerRecreateRequest, { strategy }: Plan): number | undefined {
  if (strategy.unreadyGracePeriodSeconds === undefined) return 0;
  const stamp = Date.parse(metadata.annotations?.[Annotation.drainStamp] ?? '');
  return Number.isNaN(stamp) ? undefined : stamp + strategy.unreadyGracePeriodSeconds * SECOND;
}

/** One state for each container of the plan, in its order. */
export function containerStates({ status }: ContainerRecreateRequest, plan: Plan): ContainerState[] {
  const states = status?.containerRecreateStates ?? [];
  return plan.containers.map(
    ({ name }) => states.find((state) => state.name === name) ?? { name, phase: 'Pending' },
  );
}

export function isSettled({ phase }: ContainerState): boolean {
  return phase === 'Succeeded' || phase === 'Failed';
}

export function completed(now: number, message?: string, states?: ContainerState[]): Status {
  const outcome = message || describeFailures(states) ? 'Failed' : 'Succeeded';
  return {
    phase: 'Completed',
    completionTime: timestamp(now),
    outcome,
    message,
    containerRecreateStates: states,
  };
}

/** No container is left reading as if it were still on its way. */
export function endedEarly(
  request: ContainerRecreateRequest,
  plan: Plan,
  message: string,
  now: number,
): Status {
  return completed(now, message, failUnsettled(containerStates(request, plan), message));
}

/** An agent may have started on a filled-in request before we saw it, and what it did stays on record. */
export function refused({ status }: ContainerRecreateRequest, refusal: string, now: number): Status {
  const message = shortened(refusal);
  const states = status?.containerRecreateStates;
  return completed(now, message, states && failUnsettled(states, message));
}

function failUnsettled(states: ContainerState[], message: string): ContainerState[] {
  return states.map((state) => (isSettled(state) ? state : { ...state, phase: 'Failed', message }));
}

export function describeFailures(states: ContainerState[] = []): string | undefined {
  const failures = states
    .filter(({ phase }) => phase === 'Failed')
    .map(({ name, message }) => `container ${name} failed${message ? `: ${message}` : ''}`);
  return failures.length > 0 ? failures.join('; ') : undefined;
}

/** Why a finished request failed, if it did. kruise-daemon says so only in the container's state. */
export function failureOf({ status }: ContainerRecreateRequest): string | undefined {
  return status?.message ? status.message : describeFailures(status?.containerRecreateStates);
}

function summarise(request: ContainerRecreateRequest): Summary {
  const { spec, status, metadata } = request;
  const names = (spec?.containers ?? []).map(({ name }) => name);
  const states = status?.containerRecreateStates ?? [];
  const progress = { done: states.filter(({ phase }) => phase === 'Succeeded').length, total: names.length };
  const title = `Restart ${names.join(', ')}`;
  const change = `${someOf(names)} in pod ${spec?.podName ?? ''}`;
  if (isFinished(request)) {
    const message = failureOf(request);
    const outcome = message ? 'Failed' : 'Succeeded';
    return { title, change, phase: outcome, progress, message, outcome };
  }
  const isAdmitted = status !== undefined || metadata.labels?.[Label.active] !== undefined;
  const waiting = [status, ...states].find((each) => each?.message)?.message;
  const unadmitted = syncAskedAt(request) ? "Waiting for the kubelet to sync the pod's volumes" : UNSEEN;
  return {
    title,
    change,
    phase: status?.phase ?? 'Pending',
    progress,
    message: waiting ?? (isAdmitted ? "Waiting for the node's agent" : unadmitted),
  };
}
