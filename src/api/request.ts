import { type ApiResource, type KubeObject, type ObjectRef, refOf } from './core/meta.js';
import type { Standing } from './notifications/standing.js';

// What watchers, workflows and activities agree on, for every kind.

export interface RequestKind<T extends KubeObject = KubeObject> {
  resource: ApiResource<T>;
  /** Tells it from another API that has a kind of the same name. */
  variant?: string;
  workflowType: string;
  /** The `sandglass.dev/` annotations that mean something on this kind. Any other gets a warning. */
  annotations: readonly string[];
  /** Where clients expect upstream's name on Events. Default: `sandglass`. */
  eventSource?: string;
  /**
   * Whether a run would have anything to do. It gates starting a run, never signalling an open one.
   * None starts only to take the finalizer off a request that has an outcome: the kind's janitor must do that.
   */
  hasWork(object: T): boolean;
  /** What the request acts on, as `Kind/name`. */
  targetOf(object: T): string;
  summarise(object: T): Summary;
  /** For notifications, where its outcome and its `Stalled` condition do not say it all. */
  standingOf?(object: T): Standing | undefined;
  /** Whether its owner takes off any annotation of ours, so that it cannot keep a record of notifications. */
  isRewritten?(object: T): boolean;
  /** Whether it asks to be deleted after its end. */
  hasTtl?(object: T): boolean;
  /** It is no request that ends, so being open does not mean that it waits. */
  isLongLived?: boolean;
  /** For a cluster-scoped kind: the namespace that it is about, which `--namespaces` must include. */
  homeOf?(object: T): string;
  /** For a kind that reports on the health of something else. */
  isDegraded?(object: T): boolean;
}

/** What a workflow needs of its one argument. */
export interface RequestRef extends ObjectRef {
  kind: string;
  variant?: string;
}

export function requestRefOf({ resource, variant }: RequestKind, object: KubeObject): RequestRef {
  return { kind: resource.kind, ...(variant && { variant }), ...refOf(object) };
}

/** What a kind and its requests have in common, and no other kind has. */
export function kindKeyOf(of: Pick<RequestKind, 'resource' | 'variant'> | RequestRef): string {
  const kind = 'resource' in of ? of.resource.kind : of.kind;
  return of.variant ? `${kind}.${of.variant}` : kind;
}

export const OUTCOMES = ['Succeeded', 'Failed', 'Aborted', 'Cancelled', 'Deleted'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export function isFailure(outcome: string | undefined): boolean {
  return outcome === 'Failed' || outcome === 'Aborted';
}

/** One request in one line, from the object alone. */
export interface Summary {
  /** What was asked for, such as "Restart app". */
  title: string;
  /** What it changes, such as "shop:1 → shop:2". */
  change?: string;
  phase: string;
  progress?: { done: number; total: number };
  /** What it waits for, or how it ended. */
  message?: string;
  /** Set once nothing more will happen unless a person acts. */
  outcome?: Outcome;
}

export const UNSEEN = 'No operator has taken it yet';

/** What the engine adds to every step's result, for people. No procedure branches on it. */
export interface Remarks {
  change?: string;
  /** The latest steering action: what, when, by whom and why. */
  lastAction?: string;
  /** Why the request has failed, is aborted or is stalled. */
  failure?: string;
}

/** What a step saw. Each kind adds what its procedure needs. */
export interface StepResult extends Remarks {
  /** Where the procedure stands. `Gone` means that the object no longer exists. */
  stage: string;
  /** The object's `status.phase`. */
  phase?: string;
  outcome?: Outcome;
  message?: string;
  /** The next step is due at once, even where the procedure would wait: that step follows what happens. */
  continues?: boolean;
  /** This step ran on another replica, and only the leader hears of changes with no signal. */
  needsLeader?: boolean;
}

/** Ends the summary of a timer that only wakes another wait. */
export const RECHECK = ': look again';

/** A gap in watching that is shorter, such as a restart or a change of leader, is no outage. */
export const OUTAGE_MS = 30_000;
/** Among a signal's changes: how a leader of the first release tells of an outage. */
export const AFTER_OUTAGE = 'Outage';

/** The first argument of every activity. */
export interface StepInput {
  request: RequestRef;
  /** The workflow's clock when it asked for the step. */
  now: number;
  /** Set on the first step of a run that was started, not continued. */
  first?: boolean;
  /** The workflow has asked for this step before, and it failed. */
  isRetry?: boolean;
  /** When the step became due: before `now`, if its timer was late or it has failed. */
  dueAt?: number;
  /** The workflow would heed `needsLeader`. */
  mayMove?: boolean;
  /** The workflow knows of no failure of the request yet, and would take `REQUEST_FAILED` for a result. */
  mayFail?: boolean;
}

export type Activities = Record<string, (input: StepInput, ...args: never[]) => Promise<unknown>>;

export const HEARTBEAT_EVERY_MS = 750;
/** How long the steps of a crashed replica wait. A step that is wrongly taken for dead only runs twice. */
export const HEARTBEAT_TIMEOUT_MS = 3000;

/** On one replica. Steps that follow, of whatever kind, must leave half of the slots to other requests. */
export const STEPS_AT_MOST = 128;
export const FOLLOWERS_AT_MOST = STEPS_AT_MOST / 2;

/** Its argument names the kinds of object that changed, for a person reading the history. */
export const CHANGED_SIGNAL = 'changed';
export const PROGRESS_QUERY = 'progress';

/** The type of an activity failure which says that this installation does not serve the request. */
export const NOT_SERVED = 'NotServed';
/** The type with which a failed request's workflow fails, and the step that found it out. That one has its result as its detail. */
export const REQUEST_FAILED = 'RequestFailed';

/** All of them are keywords. */
export const SearchAttribute = {
  cluster: 'SandglassCluster',
  kind: 'SandglassKind',
  namespace: 'SandglassNamespace',
  name: 'SandglassName',
  target: 'SandglassTarget',
  phase: 'SandglassPhase',
  outcome: 'SandglassOutcome',
} as const;

/** Temporal's SQL stores hold no longer ID or keyword. */
export const MAX_ID_BYTES = 255;

export function workflowIdOf({ kind, namespace, name, uid }: RequestRef): string {
  const prefix = [kind.toLowerCase(), namespace].filter(Boolean).join('/');
  const room = MAX_ID_BYTES - prefix.length - uid.length - 2;
  return `${prefix}/${cutToBytes(name, room)}/${uid}`;
}

/** Only the leader polls it. */
export function leaderQueueOf(taskQueue: string): string {
  return `${taskQueue}/leader`;
}

export function activityTypeOf(of: RequestKind | RequestRef, step: string): string {
  return `${kindKeyOf(of)}.${step}`;
}

/** Cuts text to a size in UTF-8, between characters. */
export function cutToBytes(text: string, maxBytes: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes));
  return text.slice(0, read);
}

/** Kept with each run, so that it outlives the request. */
export interface Memo {
  title?: string;
  /** As the run began. A request may learn it later. */
  change?: string;
  reason?: string;
  /** The person behind a request that the operator has made. */
  onBehalfOf?: string;
  requestedBy?: string;
  /** Admission has checked `requestedBy`. */
  isVerified?: boolean;
  uiUrl?: string;
}

export function readMemo(memo: Record<string, unknown> = {}): Memo {
  const text = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);
  return {
    title: text(memo.title),
    change: text(memo.change),
    reason: text(memo.reason),
    onBehalfOf: text(memo.onBehalfOf),
    requestedBy: text(memo.requestedBy),
    isVerified: memo.isVerified === true,
    uiUrl: text(memo.uiUrl),
  };
}

export function timelineUrl(uiUrl: string, namespace: string, workflowId: string, runId: string): string {
  const path = ['namespaces', namespace, 'workflows', workflowId, runId, 'timeline']
    .map(encodeURIComponent)
    .join('/');
  return `${uiUrl.replace(/(?<!\/)\/+$/, '')}/${path}?category=activity,local-activity,timer&sort=ascending`;
}

/** The Temporal UI reads summaries and details as Markdown, and they quote what users wrote. */
export function asMarkdown(text: string): string {
  return oneLine(text).replace(/[\\`*_[\]<>~&]/g, '\\$&');
}

/** A control character takes six bytes in JSON, and Temporal refuses a summary of over 400. */
export function oneLine(text: string): string {
  return text.replace(/[\s\p{Cc}]+/gu, ' ');
}
