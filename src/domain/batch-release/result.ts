import type { StepResult } from '../../api/request.js';
import type { Measured } from '../checks/judgement.js';
import type { Reason } from './condition.js';

export const IN_BATCH = [
  'Upgrading',
  'Verifying',
  'Soaking',
  'Checking',
  'AwaitingApproval',
  'Paused',
  'Approved',
] as const;

export type Stage =
  | 'Preparing'
  | (typeof IN_BATCH)[number]
  // After an abort.
  | 'Aborting'
  | 'Aborted'
  // Until someone corrects something.
  | 'Blocked'
  | 'Finalizing'
  | 'Completed'
  | 'Gone';

/** Where a release stands: what every step of its workflow returns. */
export interface ReleaseResult extends StepResult {
  stage: Stage;
  /** The step has done all that it can, so the next one would be wasted before something changes. */
  idle?: boolean;
  reason?: Reason | 'StandingDown';
  /** "Batch 2/3" */
  batch?: string;
  /** The updated pods that the batch needs, out of `replicas`. */
  pods?: number;
  replicas?: number;
  /** When the batch has been unready for too long. */
  deadline?: number;
  /** When to look again though nothing has changed, as when a pod becomes available. */
  recheckAt?: number;
  /** What it waits for, where that is not its pods. */
  waitsFor?: string;
  soak?: { ms: number; until: number };
  checks?: Measured;
}
