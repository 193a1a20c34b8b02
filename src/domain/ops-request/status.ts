import { timestamp } from '../../api/core/time.js';
import type {
  Condition,
  FinalPhase,
  OpsRequest,
  ProgressDetail,
  Status,
} from '../../api/ops-request/wire.js';

const MAX_MESSAGE_LENGTH = 4096;

export const RECEIVED = 'The request has been received';
export const WAITING = 'Waiting for ';

export type Statement = Omit<Condition, 'lastTransitionTime'>;

/** How a request ends: its phase, and the condition that says why. */
export interface Ending {
  phase: FinalPhase;
  condition: Statement;
}

function ending(
  phase: FinalPhase,
  type: string,
  holds: boolean,
  reason: string,
): (message: string) => Ending {
  return (message) => ({ phase, condition: { type, status: holds ? 'True' : 'False', reason, message } });
}

export const succeeded = ending('Succeed', 'Succeed', true, 'OpsRequestProcessedSuccessfully');
export const refused = ending('Failed', 'Validated', false, 'ValidateFailed');
export const clusterNotFound = ending('Failed', 'Validated', false, 'ClusterNotFound');
export const typeNotSupported = ending('Failed', 'Validated', false, 'OpsTypeNotSupported');
/** Upstream sets this condition to False, and clients rely on that. */
export const failed = ending('Failed', 'Failed', false, 'OpsRequestFailed');
export const cancelled = ending('Cancelled', 'Cancelled', true, 'CancelSucceed');
export const cancelFailed = ending('Cancelled', 'Cancelled', true, 'CancelFailed');
export const cancelledByController = ending('Cancelled', 'Cancelled', true, 'CancelByController');
export const aborted = ending('Aborted', 'Aborted', true, 'Aborted');

export const VALIDATED = { type: 'Validated', status: 'True', reason: 'ValidateOpsRequestPassed' } as const;
export const CANCELLING = { type: 'Cancelled', status: 'False', reason: 'Canceling' } as const;

export function statusOf({ status }: OpsRequest): Status {
  return { progress: '-/-', ...status };
}

/** Conditions are keyed by type, and accumulate. */
export function withConditions(status: Status, statements: Statement[], now: number): Status {
  const conditions = new Map((status.conditions ?? []).map((condition) => [condition.type, condition]));
  for (const statement of statements) {
    const before = conditions.get(statement.type);
    const lastTransitionTime =
      before?.status === statement.status ? before.lastTransitionTime : timestamp(now);
    const message = statement.message.slice(0, MAX_MESSAGE_LENGTH);
    conditions.set(statement.type, { ...statement, message, lastTransitionTime });
  }
  return { ...status, conditions: [...conditions.values()] };
}

/** Says what the request waits for, in the condition `waiting`, or takes that back. */
export function withWait(
  status: Status,
  waiting: Omit<Statement, 'message'>,
  wait: string | undefined,
  now: number,
): Status {
  const stated = status.conditions?.find(({ type }) => type === waiting.type)?.message;
  if (wait === undefined && !stated?.startsWith(WAITING)) return status;
  return withConditions(status, [{ ...waiting, message: wait ? WAITING + wait : RECEIVED }], now);
}

export function ended(status: Status, { phase, condition }: Ending, now: number): Status {
  return { ...withConditions(status, [condition], now), phase, completionTimestamp: timestamp(now) };
}

/** The message of the condition with which a request ended. */
export function endingMessage({ status }: OpsRequest): string | undefined {
  const conditions = status?.conditions ?? [];
  const last =
    conditions.find(({ type }) => type === status?.phase) ??
    conditions.find(({ type, status: holds }) => type === VALIDATED.type && holds === 'False');
  return last?.message;
}

export function detailKey({
  objectKey,
  actionName,
}: Pick<ProgressDetail, 'objectKey' | 'actionName'>): string {
  return objectKey ?? actionName ?? '';
}
