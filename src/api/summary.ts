import type { Outcome } from './request.js';

/** One request in one line, from the object alone. */
export interface Summary {
  /** What was asked for, such as "Restart app". */
  title: string;
  phase: string;
  progress?: { done: number; total: number };
  /** What it waits for, or how it ended. */
  message?: string;
  /** Set once nothing more will happen unless a person acts. */
  outcome?: Outcome;
}

export const UNSEEN = 'No operator has taken it yet';
