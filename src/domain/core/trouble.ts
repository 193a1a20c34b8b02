import type { Standing } from '../../api/notifications/standing.js';

// What the kinds share when they say where a request stands.

export interface Reading extends Standing {
  /** It is no news after a standing of the same attempt that has one of these reasons. That one then holds. */
  yieldsTo?: readonly string[];
}

/** Between its crashes a pod looks like one that is starting, so only a ready pod ends this. */
export const CRASH_LOOP = 'CrashLoopBackOff';

/** How `podTrouble`, `podCause`, `findCause` and `findBlocker` word what is more than the time that pods take. */
const POD_TROUBLE = [
  /container \S+(?:: [A-Z]| exited with )/,
  /Unschedulable|SchedulerError/,
  /node \S+ is not ready/,
  /pods cannot be created/,
  /has not started container \S+: /,
  /MountVolume\.\w+ failed|Unable to attach or mount|Failed to create pod sandbox/,
];

export function namesPodTrouble(text = ''): boolean {
  return POD_TROUBLE.some((words) => words.test(text));
}

/** One stall, however the words for its cause change. */
export function heldUp(message: string | undefined, reason = 'NotProgressing'): Reading {
  return message?.includes(CRASH_LOOP)
    ? { state: 'stalled', reason: CRASH_LOOP, message }
    : { state: 'stalled', reason, message, yieldsTo: [CRASH_LOOP] };
}

/** The standing that counts, given the last one that did. */
export function steadied<S extends Standing>(before: S | undefined, now: Reading): S | Reading {
  const yields = before?.reason !== undefined && now.yieldsTo?.includes(before.reason) === true;
  return yields && before.attempt === now.attempt ? before : now;
}
