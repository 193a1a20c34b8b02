import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import type { EventSpec } from '../../api/core/objects.js';
import type { Inbox } from '../../api/inbox.js';
import type { RequestRef, StepResult } from '../../api/request.js';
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
  /**
   * A clock of our own starts again from this time, since before it we could not watch or act. It is the start
   * of this attempt if nobody is watching, or if the step is `toleranceMs` late. Default: `OUTAGE_MS`.
   */
  watchingSince: (toleranceMs?: number) => Promise<number>;
  /** The step is the first of a run that was started, not continued. */
  isFirst: boolean;
  settings: Settings;
  /** An attempt before this one failed or died. */
  isRetry: boolean;
  /** Only on the leader. */
  inbox?: Inbox;
  /** Another replica leads, and the workflow would send its next step there. */
  mayMove?: boolean;
  /** Aborts when the step should stop following and return, as when its workflow is cancelled. */
  dismissed: AbortSignal;
  /** False if the watchers have seen no change to this kind of object since the step's last pass. */
  mayHaveChanged(kind: string): boolean;
  /** The step's result accounts for the request up to this version. */
  saw(request: T): void;
  /** Reads the request afresh. `undefined` if it is gone. */
  read(): Promise<T | undefined>;
  /** Records what is news of the request as it is now, and resolves to it with that record. */
  announce?(request: T): Promise<T>;
  /** Resolves once the request's notifications no longer need it. */
  handOver?(request: T): Promise<void>;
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
