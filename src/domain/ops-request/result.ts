import type { StepResult } from '../../api/request.js';

type Stage =
  // While Pending.
  | 'Unchecked'
  | 'Valid'
  | 'Queued'
  | 'AwaitingCluster'
  | 'Cleared'
  // From the snapshot on.
  | 'Creating'
  | 'Running'
  | 'Calling'
  | 'Acting'
  | 'ToCancel'
  | 'Cancelling'
  // Final, or being deleted.
  | 'Ended'
  | 'Settled'
  | 'Gone';

/** Where an operation stands: what every step of its workflow returns. */
export interface OpsResult extends StepResult {
  stage: Stage;
  /** Set when the step has done all that it can for now. */
  waitingFor?: string;
  /** When to read again even if nothing changes: a timeout, the end of a wait, or a TTL. */
  until?: number;
  /** Its type, and the components that it names. */
  title?: string;
  /** While `Acting`: the summary of the move that is due. */
  move?: string;
  done?: number;
  total?: number;
}

/** Up to this many items are shown one by one. More are shown in this many parts. */
const PARTS = 10;

/** How many items are done, to the last whole part. `undefined` where they are shown one by one. */
export function milestoneOf({ done = 0, total = 0 }: OpsResult): number | undefined {
  const part = Math.ceil(total / PARTS);
  return total > PARTS ? done - (done % part) : undefined;
}
