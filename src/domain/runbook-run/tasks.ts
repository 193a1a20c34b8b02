import type { StepResult } from '../../api/request.js';

// What a run's workflow and its rules say to each other. The workflow knows the order, and the status the facts.

/** What a fresh run needs to walk the runbook. It has names only. */
export interface Outline {
  steps: string[][];
  finally: string[][];
  /** The steps that have an undo. */
  undoable: string[];
  concurrency: number;
  /** Those that have not ended, with the steps that each has behind it. */
  targets: { name: string; done?: string[] }[];
}

export interface StepTask {
  do: 'step' | 'undo';
  target: string;
  step: string;
}

/** `decide`: what follows a group that has not passed. `close`: record how the target has ended. */
export type Task = StepTask | { do: 'decide' | 'close'; target: string; step?: undefined };

/**
 * - Of a step: `Passed`, `Failed`, `NotRun`, or `NotBegun` for a target that the run no longer takes up.
 * - Of `decide`: `Again`, `Undo` or `Stop`.
 */
export type Verdict = 'Passed' | 'Failed' | 'NotRun' | 'NotBegun' | 'Again' | 'Undo' | 'Stop';

export interface Waiting {
  /** For the timeline. It stays the same for as long as the wait does. */
  label: string;
  until?: number;
  /** A time to look again that is not the end of the wait. */
  recheckAt?: number;
  /** Of the request that it waits for. */
  workflowId?: string;
}

export interface RunResult extends StepResult {
  stage: 'Pending' | 'Running' | 'Over' | 'Gone';
  until?: number;
  outline?: Outline;
  /** One for each task. */
  answers?: (Verdict | Waiting)[];
}

/** "orders · undo upgrade" */
export function titleOf({ do: verb, target, step }: Task): string {
  return [target, verb === 'undo' ? `undo ${step}` : step].filter(Boolean).join(' · ');
}
