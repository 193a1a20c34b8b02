import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { pause } from '../kube/backoff.js';
import type { KubeClient, Manifest } from '../kube/client.js';
import { classify, messageOf } from '../kube/errors.js';
import { Reflector } from '../kube/reflector.js';
import { shutdownSignal } from '../operator/shutdown.js';
import { ExitCode } from './exit-code.js';
import type { Session, UserOptions } from './session.js';
import { printData } from './terminal/data.js';
import { Screen } from './terminal/screen.js';
import { print, printNote } from './terminal/text.js';
import { headlineOf, nameOf, viewOf } from './views/index.js';
import type { Headline, Judge, KindView, View } from './views/view.js';

const REFRESH_MS = 1000;
const DELETED = {
  phase: 'Deleted',
  outcome: 'Deleted',
  message: 'It was deleted before its end',
  timer: undefined,
} as const;
const SILENT = { info: () => undefined, warn: () => undefined, error: () => undefined };

export interface FollowOptions extends UserOptions {
  wait?: boolean;
  dryRun?: boolean;
  /** In milliseconds. */
  timeout?: number;
}

/** Aborts at Ctrl-C, or at `--timeout`. */
export function patience({ timeout }: FollowOptions): AbortSignal {
  return timeout ? within(timeout, shutdownSignal()) : shutdownSignal();
}

export function within(ms: number, signal: AbortSignal): AbortSignal {
  const timeout = AbortSignal.timeout(ms);
  // `any` holds its sources weakly, and some versions of Node collect a timeout that has no listener.
  timeout.addEventListener('abort', () => undefined);
  return AbortSignal.any([signal, timeout]);
}

export function isTimeout({ reason }: AbortSignal): boolean {
  return reason instanceof DOMException && reason.name === 'TimeoutError';
}

export function showDryRun(manifest: object, { output = 'yaml' }: FollowOptions): number {
  printNote('This is a dry run. Otherwise it would create:');
  printData(manifest, output);
  return ExitCode.done;
}

/** All that a command does once it has a request's manifest. Resolves to the exit code. */
export async function submitAndFollow<T extends KubeObject>(
  session: Session,
  kindView: KindView<T>,
  manifest: Manifest<T>,
  options: FollowOptions,
): Promise<number> {
  if (options.dryRun) return showDryRun(manifest, options);
  const signal = patience(options);
  return follow(session, kindView, await session.submit(kindView.kind.resource, manifest), options, signal);
}

export async function follow<T extends KubeObject>(
  { kube }: Session,
  kindView: KindView<T>,
  first: T,
  options: FollowOptions,
  signal: AbortSignal,
  judge?: Judge<T>,
): Promise<number> {
  if (options.wait === false) {
    if (options.output) printData(first, options.output);
    else print([[nameOf(kindView, first)]]);
    return ExitCode.done;
  }
  const look = async (object: T): Promise<Sight> => {
    const view = await viewOf(kindView, object, kube);
    return { view: judge ? await judge(object, view) : view, data: object };
  };
  const headline = (object: T): Headline => headlineOf(kindView, object);
  return followObject(kube, { resource: kindView.kind.resource, first, headline, look }, options, signal);
}

interface Sight {
  view: View;
  /** What `-o` prints. */
  data: KubeObject;
}

interface Followed<T extends KubeObject> {
  resource: ApiResource<T>;
  first: T;
  /** From the object alone. */
  headline: (object: T) => Headline;
  look: (object: T) => Promise<Sight>;
}

/** Shows it until its view has an outcome. Resolves to the exit code. */
export async function followObject<T extends KubeObject>(
  kube: KubeClient,
  followed: Followed<T>,
  { output }: FollowOptions,
  signal: AbortSignal,
): Promise<number> {
  const { resource, first, headline } = followed;
  // With `-o`, standard output has nothing but the request as it ended.
  const screen = new Screen(output ? process.stderr : process.stdout);
  let [last, outcome]: [KubeObject, View['outcome']] = [first, undefined];
  for await (const { object, isGone, problem } of versionsOf(kube, resource, first, signal)) {
    const { view, data } = await lookOrStale(followed, object, problem);
    const shown = isGone && !view.outcome ? { ...view, ...DELETED } : view;
    screen.show(shown, kube.now());
    [last, outcome] = [data, shown.outcome];
    if (outcome) break;
  }
  if (output) printData(last, output);
  if (outcome) return outcome === 'Succeeded' ? ExitCode.done : ExitCode.requestFailed;

  const why = isTimeout(signal) ? 'Still running at --timeout' : 'Stopped following';
  const where = first.metadata.namespace ? ` -n ${first.metadata.namespace}` : '';
  printNote(`${why}. The request itself goes on: sandglass status ${headline(first).name} --watch${where}`);
  return isTimeout(signal) ? ExitCode.stillRunning : ExitCode.interrupted;
}

/** The request outlasts an API server that is down, and so does its view. */
async function lookOrStale<T extends KubeObject>(
  { headline, look }: Followed<T>,
  object: T,
  problem?: string,
): Promise<Sight> {
  const stale = (text: string): Sight => ({
    view: { ...headline(object), rows: [], notes: [{ label: 'Stale', text }], outcome: undefined },
    data: object,
  });
  if (problem) return stale(problem);
  try {
    return await look(object);
  } catch (error) {
    if (classify(error) === 'lasting') throw error;
    return stale(messageOf(error));
  }
}

/** The latest version, at each change and at least once a second. A watch sees the last one even if a TTL deletes it. */
export async function* versionsOf<T extends KubeObject>(
  kube: KubeClient,
  resource: ApiResource<T>,
  first: T,
  signal: AbortSignal,
): AsyncIterable<{ object: T; isGone: boolean; problem?: string }> {
  const { namespace, name, uid } = first.metadata;
  const state = { object: first, isGone: false, isListed: false, changed: new AbortController() };
  const sink = {
    put(object: T): void {
      if (object.metadata.uid === uid) Object.assign(state, { object, isListed: true });
      state.changed.abort();
    },
    remove(gone: string): void {
      state.isGone ||= gone === uid;
      state.changed.abort();
    },
  };
  const end = new AbortController();
  const reflector = new Reflector({
    kube,
    resource,
    selection: { namespace, fields: { 'metadata.name': name } },
    sink,
    log: SILENT,
  });
  const watching = reflector.run(end.signal);
  try {
    while (!signal.aborted) {
      state.changed = new AbortController();
      const isGone = state.isGone || (reflector.stats.lists > 0 && !state.isListed);
      yield {
        object: state.object,
        isGone,
        problem: reflector.state === 'failing' ? reflector.problem : undefined,
      };
      await pause(REFRESH_MS, AbortSignal.any([signal, state.changed.signal]));
    }
  } finally {
    end.abort();
    await watching;
  }
}
