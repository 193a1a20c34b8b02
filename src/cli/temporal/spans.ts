import type { WorkflowHandle } from '@temporalio/client';
import { parseJson } from '../../api/core/annotations.js';

type History = Awaited<ReturnType<WorkflowHandle['fetchHistory']>>;
type Pending = Awaited<ReturnType<WorkflowHandle['describe']>>['raw']['pendingActivities'];

/** One step or wait of a run. Times are in milliseconds since 1970. */
export interface Span {
  type: 'step' | 'wait';
  summary: string;
  start: number;
  /** Absent while it goes on. */
  end?: number;
  attempts?: number;
  /** Why its last attempt failed, or the one before it. */
  failure?: string;
  hasFailed?: boolean;
}

export function msOf(time?: { seconds?: unknown; nanos?: number | null } | null): number {
  return Number(time?.seconds ?? 0) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
}

/** A history tells of a step's attempts only once the step has ended. Until then they are in `pending`. */
export function spansOf({ events }: History, pending?: Pending): Span[] {
  const spans = new Map<string, Span>();
  let closedAt: number | undefined;
  for (const event of events ?? []) {
    const time = msOf(event.eventTime);
    const label = parseJson(Buffer.from(event.userMetadata?.summary?.data ?? []).toString());
    const summary =
      typeof label === 'string'
        ? label
        : (event.activityTaskScheduledEventAttributes?.activityType?.name ?? 'Wait');
    const scheduled = event.activityTaskScheduledEventAttributes;
    if (scheduled) {
      const { attempt, lastFailure } =
        pending?.find(({ activityId }) => activityId === scheduled.activityId) ?? {};
      const retries = lastFailure && {
        attempts: attempt ?? undefined,
        failure: lastFailure.message ?? undefined,
      };
      spans.set(String(event.eventId), { type: 'step', summary, start: time, ...retries });
    }
    if (event.timerStartedEventAttributes)
      spans.set(String(event.eventId), { type: 'wait', summary, start: time });

    const started = event.activityTaskStartedEventAttributes;
    const retried = spans.get(String(started?.scheduledEventId));
    if (retried && (started?.attempt ?? 1) > 1)
      Object.assign(retried, { attempts: started?.attempt, failure: started?.lastFailure?.message });

    const failed = event.activityTaskFailedEventAttributes ?? event.activityTaskTimedOutEventAttributes;
    const step =
      failed ?? event.activityTaskCompletedEventAttributes ?? event.activityTaskCanceledEventAttributes;
    const timer = event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes;
    const ended = spans.get(String(step?.scheduledEventId ?? timer?.startedEventId));
    if (ended)
      Object.assign(ended, { end: time }, failed && { hasFailed: true, failure: failed.failure?.message });

    const closing =
      event.workflowExecutionCompletedEventAttributes ??
      event.workflowExecutionFailedEventAttributes ??
      event.workflowExecutionContinuedAsNewEventAttributes ??
      event.workflowExecutionCanceledEventAttributes ??
      event.workflowExecutionTerminatedEventAttributes;
    if (closing) closedAt = time;
  }
  return [...spans.values()].map((span) => ({ ...span, end: span.end ?? closedAt }));
}
