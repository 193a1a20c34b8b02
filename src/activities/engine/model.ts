import type { ConditionFields } from '../../api/conditions.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { EventSpec } from '../../api/core/objects.js';
import { currentCondition } from '../../domain/conditions.js';
import type { Decision, StepContext, Transitions } from '../../domain/decision.js';
import type { ActivityContext } from './context.js';

/** How a kind is read and stored. `C` is its step context, and `R` its step result. */
export interface Model<C extends StepContext, R, T extends KubeObject = C['object']> {
  /** Decides for a request that the step is not for, such as one that has ended, before anything else is read. */
  guard?(object: T, context: ActivityContext<T>): Optional<C, R> | Promise<Optional<C, R>>;
  /** Put on every request that passes the guard. */
  finalizer?: string;
  /** Put on it in the same write. */
  labels?(object: T): Record<string, string>;
  load(object: T): C['state'];
  /** The request as it should be, in the stored formats. */
  store(object: T, state: C['state'], now: number): T;
  observe(object: T, state: C['state'], context: ActivityContext<T>): C['observed'] | Promise<C['observed']>;
  /** Decides in place of a rule that has failed, as for want of a right to read. */
  recover?(step: C, error: unknown): Optional<C, R>;
  /** The Events for a change of status. With no `before`, those that a crash just after the last one would lose. */
  eventsOf?(before: T | undefined, after: T): EventSpec[];
  /** Absent where upstream's status has no room for a number. */
  transitions?: Transitions<T>;
  /** Whether this change of status can wait for a later pass of the same step. */
  mayDefer?(before: T, after: T, now: number): boolean;
  /** Whether the workflow should take its next step at once. `first` is the result of this step's first pass. */
  continues?(result: R, first: R): boolean;
  /**
   * For a result that the workflow would wait on: how long the step stays in case something changes, and then
   * decides again. It must not outlast the timers of that wait.
   */
  lingerMs?(result: R, now: number): number;
}

/** Most pods start or stop within this. For a longer wait, a timer and a signal cost less than heartbeats. */
export const LINGER_MS = 10_000;

/** For `lingerMs`. */
export function lingerUntil(now: number, ...times: (number | undefined)[]): number {
  return Math.min(LINGER_MS, ...times.map((time = Infinity) => time - now));
}

type Optional<C extends StepContext, R> = Decision<C, R> | undefined;

/** For a kind whose state is a copy of the request itself. */
export function asItIs<T extends KubeObject>(): { load(object: T): T; store(object: T, state: T): T } {
  return { load: (object) => structuredClone(object), store: (_, state) => state };
}

/** For our own kinds. */
export function conditionTransitions<
  T extends KubeObject & { status?: ConditionFields & { phase?: string } },
>(): Transitions<T> {
  return {
    nameOf: (object) => [object.status?.phase, currentCondition(object)?.reason].join(),
    numberOf: ({ status }) => status?.transition,
    withNumber: (object, transition) => ({ ...object, status: { ...object.status, transition } }),
  };
}
