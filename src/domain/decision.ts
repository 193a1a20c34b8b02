import type { Change } from '../api/core/change.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import type { EventSpec } from '../api/core/objects.js';
import type { Settings } from '../api/settings.js';

// What the engine and a kind's rules say to each other. Rules write nothing: they return a decision.

/** What one pass of a step is given. */
export interface StepContext<T extends KubeObject = KubeObject, S = unknown, O = unknown> {
  /** The request, as it was read. */
  object: T;
  /** Its status and record, parsed. Edit this copy freely: only what a decision names is saved. */
  state: S;
  /** The rest of the cluster. What only some passes need is read on demand. */
  observed: O;
  now: number;
  settings: Settings;
  /** What the last pass followed has stopped changing, so this one should say what it waits for. */
  isQuiet: boolean;
  /** Whether there are any changes, and they have not just been made to no effect, as when a webhook undoes them. */
  needs: (changes: Change[]) => boolean;
}

/** The engine carries out its parts in this order. */
export interface Decision<C extends StepContext, R> {
  /** Saved before the changes, for a fresh run to find if we crash among them. */
  intent?: C['state'];
  /** Fails the pass unless the request is still as it was read, even with no intent to save. */
  ifUnchanged?: boolean;
  changes?: Change[];
  /** What to do instead if a change fails. With `undefined`, the step fails and is retried. */
  onError?: (error: ChangeError) => Decision<C, R> | undefined;
  /**
   * What cannot be repeated. Only the attempt whose write of `intent` has landed does it.
   * It resolves to the edit that records its outcome, which is made to the request as it is by then.
   */
  once?: () => Promise<(state: C['state']) => void>;
  /** Besides those that the model has for a change of status. */
  events?: EventSpec[];
  state?: C['state'];
  /** Fails the step, which is then retried, now that the request shows why. */
  error?: Error;
  /** Decides in place of `result` and `next`, once these writes have landed: with no new read, at the time by then. */
  afterwards?: Decide<C, R>;
  /** What the workflow is told if the step ends here, as it does without `next`, or when it is out of time. */
  result: R;
  /** Read afresh and decide again: at once, once something has changed, or at once and by another rule. */
  next?: 'again' | Follow | Decide<C, R>;
  /** The next rule goes on with what this one has observed, so its pass answers no change that came meanwhile. */
  carriesOver?: boolean;
}

export type Decide<C extends StepContext, R, A extends unknown[] = []> = (
  step: C,
  ...args: A
) => Decision<C, R> | Promise<Decision<C, R>>;

/** Waking a workflow costs about ten history events, so a step stays with what is about to change. */
export interface Follow {
  resource: ApiResource;
  object: KubeObject;
  /** After this long with no change to the object or the result, the next pass is `isQuiet`. */
  quietMs: number;
  /** How often to decide again meanwhile, where the object does not show every change. */
  everyMs?: number;
  /** The step ends when this changes, so that the timeline has a row for each. */
  milestone?: number;
  /** For a rule that acts on the quiet. Any other is told of it at once while too many steps follow. */
  evenIfBusy?: boolean;
}

export interface ChangeError {
  /** The API server's, such as `Invalid`. */
  reason: string;
  message: string;
  /** No retry will help until a person acts. */
  isLasting: boolean;
  cause: Error;
  /** The one that has failed. */
  change?: Change;
}

export interface Transitions<T> {
  /** Where the request stands. A status write that changes this is a transition. */
  nameOf(object: T): string;
  numberOf(object: T): number | undefined;
  withNumber(object: T, transition: number): T;
}
