import type { Change } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { RequestKind, Summary } from '../../api/request.js';
import type { KubeClient } from '../../kube/client.js';
import type { Entry } from '../history/entries.js';
import type { Session, UserOptions } from '../session.js';

export type Verb =
  'promote' | 'approve' | 'reject' | 'pause' | 'resume' | 'abort' | 'retry' | 'skip' | 'cancel' | 'override';

export const NO_CHANGE = 'so nothing has changed';

/** A batch, a pod, a container, a node or a step. */
export interface Row {
  state: 'done' | 'active' | 'pending' | 'failed' | 'skipped';
  label: string;
  note?: string;
  /** The labels of the rows that it is under, outermost first. */
  parents?: string[];
}

export interface Details {
  rows: Row[];
  notes: { label: string; text: string }[];
  timer?: { what: string; at: number };
  /** The percentage of requests that a new version gets. */
  traffic?: { weight: number; weightInForce?: number };
}

export interface Headline extends Summary {
  /** `kind/name`, as commands take it. */
  name: string;
  namespace?: string;
  target: string;
  createdAt: string;
}

export type View = Headline & Details;

/** Lets a command see an end where the request's own status shows none, or none where it shows one. */
export type Judge<T> = (object: T, view: View) => View | Promise<View>;

/** What came of a verb. */
export interface Answer {
  effect: string;
  isRefused?: boolean;
}

/** What a verb would do to a request. */
export interface Steering {
  /** What to say of it, after the request's name. */
  effect: string;
  /** For the action log. */
  detail?: string;
  /** For the action log, where the verb is another's synonym. */
  verb?: Verb;
  /** Edits of the request. With neither these nor `write`, it is already so. */
  changes?: Change[];
  /** What is no edit of the request. */
  write?: () => Promise<unknown>;
  /** What must happen before the verb can be planned for good. */
  first?: () => Promise<void>;
  /** The request that is steered in its place. */
  through?: [KindView, KubeObject];
  /** For an effect that the operator may yet refuse. It is asked once nothing is pending, until it knows. */
  answer?: () => Promise<Answer | undefined>;
}

export interface VerbOptions {
  full?: boolean;
  now?: boolean;
  step?: string;
  target?: string;
  window?: string;
  reason?: string;
  dryRun?: boolean;
}

export interface UndoOptions extends UserOptions {
  wait?: boolean;
  dryRun?: boolean;
  timeout?: number;
  toRevision?: string;
  yes?: boolean;
}

/** How the command line shows and steers one kind. */
export interface KindView<T extends KubeObject = KubeObject> {
  kind: RequestKind<T>;
  /** It waits for any other open request on its target, which the target therefore stands for. */
  yields?: boolean;
  /** On the requests that it makes. In a list of all kinds, it stands for them. */
  childLabel?: string;
  /** Its target shows all of it, so a list of all kinds leaves it out. */
  isPart?: boolean;
  /** It is the target of other requests, so `history` and `unstick` take it. */
  isTarget?: boolean;
  /** The request that commands take in its place. With `isNeeded` it fails unless that is clear. */
  standsFor?(object: T, kube: KubeClient, isNeeded: boolean): Promise<[KindView, KubeObject] | undefined>;
  /** The requests of its steps, as commands take them. */
  children?(object: T): { step: string; request: string }[];
  /** For a kind that is itself one action, as `history` shows it. */
  asAction?(object: T): Pick<Entry, 'action' | 'what' | 'reason' | 'requestedBy' | 'isVerified'>;
  details(object: T, kube: KubeClient): Details | Promise<Details>;
  /** What it has been asked for and the operator has yet to act on, such as "the abort". */
  pending?(object: T): string | undefined;
  /** For a kind that is undone by another request: makes that one, and follows it. Resolves to the exit code. */
  undo?(
    object: T,
    session: Session,
    options: UndoOptions,
    follow: (request: T, judge?: Judge<KubeObject>) => Promise<number>,
  ): Promise<number>;
  verbs?: Partial<Record<Verb, Steerer<T>['steer']>>;
}

interface Steerer<T> {
  steer(object: T, kube: KubeClient, options: VerbOptions): Steering | Promise<Steering>;
}

/** The earliest that is set. */
export function nextTimer(timers: Record<string, number | undefined>): Details['timer'] {
  return Object.entries(timers)
    .flatMap(([what, at]) => (at === undefined ? [] : { what, at }))
    .sort((a, b) => a.at - b.at)[0];
}
