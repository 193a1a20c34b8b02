import { LIMITS } from '../../api/core/limits.js';
import type { EventSpec } from '../../api/core/objects.js';
import { timestamp } from '../../api/core/time.js';
import { readRecord } from '../../api/ops-request/record.js';
import type { Condition, OpsRequest, ProgressDetail } from '../../api/ops-request/wire.js';
import { fewOf } from '../events.js';
import { detailKey, WAITING } from './status.js';

/** For the items and conditions that a status write has changed. With no `before`, for those of the last one. */
export function eventsOf(before: OpsRequest | undefined, after: OpsRequest): EventSpec[] {
  const { details, conditions } = before ? changed(before, after) : lastChanged(after);
  const phase = after.status?.phase;
  const typeOf = (state?: string): EventSpec['type'] => (state === 'Failed' ? 'Warning' : 'Normal');
  return [
    ...fewOf(details.map(({ status, message = '' }) => ({ type: typeOf(status), reason: status, message }))),
    ...conditions
      // Once it has started, a wait has an Event of another reason.
      .filter(({ message }) => phase === 'Pending' || !message.startsWith(WAITING))
      .map(({ reason, message }) => ({ type: typeOf(phase), reason, message })),
  ];
}

export function waitEvent(wait: string): EventSpec {
  return { type: 'Normal', reason: 'Waiting', message: WAITING + wait };
}

interface Changed {
  details: ProgressDetail[];
  conditions: Condition[];
}

function changed(before: OpsRequest, after: OpsRequest): Changed {
  const earlier = detailsOf(before);
  return {
    details: [...detailsOf(after)]
      .filter(([key, { status }]) => status !== 'Pending' && status !== earlier.get(key)?.status)
      .map(([, detail]) => detail),
    conditions: (after.status?.conditions ?? []).filter(
      ({ reason, message }) =>
        !before.status?.conditions?.some((old) => old.reason === reason && old.message === message),
    ),
  };
}

/**
 * An Event is recorded once only if it reads the same. That rules out what upstream wrote, an item that has not
 * ended, whose message moves on, and items that `fewOf` may have counted.
 */
function lastChanged(request: OpsRequest): Changed {
  const record = readRecord(request);
  if (!record || record.settled) return { details: [], conditions: [] };
  const [details, conditions] = [[...detailsOf(request).values()], request.status?.conditions ?? []];
  const times = [
    ...details.map(({ endTime = '' }) => endTime),
    ...conditions.map((each) => each.lastTransitionTime),
  ];
  const last = times.reduce((a, b) => (a > b ? a : b), timestamp(record.seenAt));
  return {
    details: details.length > LIMITS.events ? [] : details.filter(({ endTime }) => endTime === last),
    conditions: conditions.filter(({ lastTransitionTime }) => lastTransitionTime === last),
  };
}

function detailsOf({ status }: OpsRequest): Map<string, ProgressDetail> {
  return new Map(
    Object.entries(status?.components ?? {}).flatMap(([component, { progressDetails = [] }]) =>
      progressDetails.map((detail) => [`${component}/${detailKey(detail)}`, detail] as const),
    ),
  );
}
