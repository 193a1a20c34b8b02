import { shortened } from '../../api/core/limits.js';
import { timestamp } from '../../api/core/time.js';
import type {
  Condition,
  FinalPhase,
  OpsRequest,
  ProgressDetail,
  Status,
} from '../../api/ops-request/wire.js';
import { setConditions } from '../conditions.js';

export const RECEIVED = 'The request has been received';
export const WAITING = 'Waiting for ';
export const SUPERSEDED = 'Superseded by request ';

export type ConditionSpec = Omit<Condition, 'lastTransitionTime'>;

/** How a request ends: its phase, and the condition that says why. */
export interface Outcome {
  phase: FinalPhase;
  condition: ConditionSpec;
}

function outcome(
  phase: FinalPhase,
  type: string,
  holds: boolean,
  reason: string,
): (message: string) => Outcome {
  return (message) => ({ phase, condition: { type, status: holds ? 'True' : 'False', reason, message } });
}

export const succeeded = outcome('Succeed', 'Succeed', true, 'OpsRequestProcessedSuccessfully');
export const refused = outcome('Failed', 'Validated', false, 'ValidateFailed');
export const clusterNotFound = outcome('Failed', 'Validated', false, 'ClusterNotFound');
export const typeNotSupported = outcome('Failed', 'Validated', false, 'OpsTypeNotSupported');
/** Upstream sets this condition to False, and clients rely on that. */
export const failed = outcome('Failed', 'Failed', false, 'OpsRequestFailed');
export const cancelled = outcome('Cancelled', 'Cancelled', true, 'CancelSucceed');
export const cancelFailed = outcome('Cancelled', 'Cancelled', true, 'CancelFailed');
export const cancelledByController = outcome('Cancelled', 'Cancelled', true, 'CancelByController');
export const aborted = outcome('Aborted', 'Aborted', true, 'Aborted');

export const VALIDATED = { type: 'Validated', status: 'True', reason: 'ValidateOpsRequestPassed' } as const;
export const CANCELLING = {
  type: 'Cancelled',
  status: 'False',
  reason: 'Canceling',
  message: 'Cancelled: the configuration from before the request is written back',
} as const;

export function statusOf({ status }: OpsRequest): Status {
  return { progress: '-/-', ...status };
}

/** Conditions are keyed by type, and accumulate. */
export function withConditions(status: Status, conditions: ConditionSpec[], now: number): Status {
  const wanted = conditions.map((each) => ({ ...each, message: shortened(each.message) }));
  return { ...status, conditions: setConditions(status.conditions, wanted, now) };
}

/** Says what the request waits for, in the condition `waiting`, or takes that back. */
export function withWait(
  status: Status,
  waiting: Omit<ConditionSpec, 'message'>,
  wait: string | undefined,
  now: number,
): Status {
  const stated = status.conditions?.find(({ type }) => type === waiting.type)?.message;
  if (wait === undefined && !stated?.startsWith(WAITING)) return status;
  return withConditions(status, [{ ...waiting, message: wait ? WAITING + wait : RECEIVED }], now);
}

export function ended(status: Status, { phase, condition }: Outcome, now: number): Status {
  return { ...withConditions(status, [condition], now), phase, completionTimestamp: timestamp(now) };
}

/** The message of the condition with which a request ended. */
export function outcomeMessage({ status }: OpsRequest): string | undefined {
  const conditions = status?.conditions ?? [];
  const last =
    conditions.find(({ type }) => type === status?.phase) ??
    conditions.find(({ type, status: holds }) => type === VALIDATED.type && holds === 'False');
  return last?.message;
}

/** It was cancelled, and nothing of its change is left. */
export function isRolledBack({ status }: OpsRequest): boolean {
  return status?.phase === 'Cancelled' && !status.conditions?.some(({ reason }) => reason === 'CancelFailed');
}

export function detailKey({
  objectKey,
  actionName,
}: Pick<ProgressDetail, 'objectKey' | 'actionName'>): string {
  return objectKey ?? actionName ?? '';
}
