import type { KubeClient } from '../../kube/client.js';
import type { Notice } from '../../kube/events.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { Outage, Report, RequestRef } from '../../api/request.js';
import type { Settings } from '../../api/settings.js';

/** What a step is given. */
export interface StepContext<T extends KubeObject> {
  /** Its requests end when the activity is cancelled. */
  kube: KubeClient;
  resource: ApiResource<T>;
  ref: RequestRef;
  /** The time that deadlines are checked against, and that is stamped on objects. */
  now: number;
  /** For clocks of our own, which count only time in which we could watch and act. */
  runStartedAt: number;
  outage?: Outage;
  settings: Settings;
  /** Reads the request afresh. `undefined` if it is gone. */
  read(): Promise<T | undefined>;
  /** Records an Event on the request, or on another object, once however often the step runs. */
  notify(notice: Notice, on?: { resource: ApiResource; object: KubeObject }): Promise<void>;
}

/**
 * A kind's activities. A step reads, checks, writes what differs, and returns what it saw.
 * It must be safe to run twice, and it is run again from the top when a write loses a race.
 */
export type Steps<T extends KubeObject = never> = Record<
  string,
  (context: StepContext<T>, ...args: never[]) => Promise<Report>
>;

export type StepArguments<F> = F extends (context: never, ...args: infer A) => unknown ? A : never;

/** The steps that every kind has. A kind with a way to cancel its requests brings its own `cancel`. */
export interface CommonSteps<T extends KubeObject = KubeObject> {
  cancel(context: StepContext<T>): Promise<unknown>;
  hasWork(context: StepContext<T>): Promise<boolean>;
}
