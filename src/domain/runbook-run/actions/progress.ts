import type { Change } from '../../../api/core/change.js';
import type { StepStatus } from '../../../api/runbook-run/schema.js';
import type { Context } from '../steps/context.js';

/** Its request needs a person. */
export const HELD_UP = 'RequestStalled';

/** How far an action has come. */
export interface Progress {
  outcome?: 'Succeeded' | 'Failed';
  reason?: string;
  message: string;
  /** The rest of the progress is recorded only once these are made. Never with an outcome. */
  changes?: Change[];
  /** For the timeline. */
  label?: string;
  workflowId?: string;
  /** When it ends by itself. */
  until?: number;
  recheckAt?: number;
  /** It has been told to stop, and its request cannot be. */
  isUnstoppable?: boolean;
}

/**
 * It is asked again at each change, and is safe to repeat. What it notes in `entry` is saved before its changes.
 * With `entry.stop`, it begins nothing more, and stops what it can.
 */
export type Action<S> = (step: Context, entry: StepStatus, spec: S) => Progress | Promise<Progress>;

export function succeeded(message: string): Progress & { outcome: 'Succeeded' } {
  return { outcome: 'Succeeded', message };
}

export function failed(reason: string, message: string): Progress & { outcome: 'Failed' } {
  return { outcome: 'Failed', reason, message };
}
