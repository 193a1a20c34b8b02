export const STATES = [
  'waiting',
  'running',
  'needs-approval',
  'stalled',
  'succeeded',
  'failed',
  'rolled-back',
  'over',
] as const;

/** Where a request stands, as far as a person should hear of it. A change of its first three fields is news. */
export interface Standing {
  /** `waiting`: nothing to tell yet. `over`: it has ended in a way that nobody needs to hear of. */
  state: (typeof STATES)[number];
  /** The kind's own word, such as `DeadlineExceeded`. It must not change while the trouble is the same. */
  reason?: string;
  /** Tells a version, a retry or a batch from the one before it. */
  attempt?: string;
  message?: string;
  /** The next command to type, without its namespace. Default: `sandglass status` of the request. */
  next?: string;
  /** Its success ends the trouble of any request for its target. */
  mendsTarget?: boolean;
  /** It is no news after a standing of the same attempt that has one of these reasons. That one then holds. */
  yieldsTo?: readonly string[];
}
