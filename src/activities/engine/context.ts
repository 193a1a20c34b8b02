import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { EventSpec } from '../../api/core/objects.js';
import type { Outage, RequestRef, StepResult } from '../../api/request.js';
import type { Settings } from '../../api/settings.js';
import type { KubeClient } from '../../kube/client.js';

/** What one attempt of an activity gives the engine and a kind's model. */
export interface ActivityContext<T extends KubeObject> {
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
  /** An attempt before this one failed or died. */
  isRetry: boolean;
  /** Reads the request afresh. `undefined` if it is gone. */
  read(): Promise<T | undefined>;
  /** Records an Event once, however often the step runs. */
  recordEvent(event: EventSpec): Promise<void>;
}

/** A kind's activities, by the names that histories hold. */
export type Steps<T extends KubeObject = never> = Record<
  string,
  (context: ActivityContext<T>, ...args: never[]) => Promise<StepResult>
>;

export type StepArguments<F> = F extends (context: never, ...args: infer A) => unknown ? A : never;

/** The steps that every kind has. A kind with a way to cancel its requests brings its own `cancel`. */
export interface CommonSteps<T extends KubeObject = KubeObject> {
  cancel(context: ActivityContext<T>): Promise<unknown>;
  hasWork(context: ActivityContext<T>): Promise<boolean>;
}
