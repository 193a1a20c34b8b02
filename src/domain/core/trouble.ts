import type { Standing } from '../../api/notifications/standing.js';

// What the kinds share when they say where a request stands.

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
export function heldUp(message: string | undefined, reason = 'NotProgressing'): Standing {
  return message?.includes(CRASH_LOOP)
    ? { state: 'stalled', reason: CRASH_LOOP, message }
    : { state: 'stalled', reason, message, yieldsTo: [CRASH_LOOP] };
}
