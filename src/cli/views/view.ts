import type { KubeObject } from '../../api/core/meta.js';
import type { RequestKind, Summary } from '../../api/request.js';
import type { KubeClient } from '../../kube/client.js';
import type { FollowOptions } from '../follow.js';
import type { Session } from '../session.js';

export const VERBS = ['promote', 'pause', 'resume', 'abort', 'retry', 'undo', 'cancel'] as const;
export type Verb = (typeof VERBS)[number];

/** A batch, a pod, a container or a node. */
export interface Row {
  state: 'done' | 'active' | 'pending' | 'failed';
  label: string;
  note?: string;
}

export interface Details {
  rows: Row[];
  notes: { label: string; text: string }[];
  timer?: { what: string; at: number };
}

export interface Headline extends Summary {
  /** `kind/name`, as commands take it. */
  name: string;
  namespace?: string;
  target: string;
  createdAt: string;
}

export type View = Headline & Details;

/** What a verb would do to a request. */
export interface Steering {
  /** What to say of it, after the request's name. */
  effect: string;
  /** Absent where it is already so. */
  write?: () => Promise<unknown>;
}

export interface UndoOptions extends FollowOptions {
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
  details(object: T, kube: KubeClient): Details | Promise<Details>;
  /** For a kind that is undone by another request: makes that one, and follows it. Resolves to the exit code. */
  undo?(object: T, session: Session, options: UndoOptions): Promise<number>;
  verbs?: Partial<Record<Verb, Steerer<T>['steer']>>;
}

interface Steerer<T> {
  steer(object: T, kube: KubeClient, options: { full?: boolean }): Steering | Promise<Steering>;
}

/** The earliest that is set. */
export function nextTimer(timers: Record<string, number | undefined>): Details['timer'] {
  return Object.entries(timers)
    .flatMap(([what, at]) => (at === undefined ? [] : { what, at }))
    .sort((a, b) => a.at - b.at)[0];
}
