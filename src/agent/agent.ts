import { setMaxListeners } from 'node:events';
import type { Logger } from 'pino';
import {
  Annotation,
  type ContainerRecreateRequest,
  containerRecreateRequests,
  FailureMessage,
  Label,
} from '../api/container-recreate/wire.js';
import {
  controllerOf,
  keyOf,
  type KubeObject,
  type ObjectName,
  type ObjectRef,
  refOf,
} from '../api/core/meta.js';
import { type Pod, pods } from '../api/core/objects.js';
import { deadlineOf, endedEarly, isUnderWay } from '../domain/container-recreate/lifecycle.js';
import { containerStatuses, hasPodEnded } from '../domain/core/pod.js';
import { Cache } from '../kube/cache.js';
import type { KubeClient } from '../kube/client.js';
import { messageOf, retryOnConflict } from '../kube/errors.js';
import { EventRecorder } from '../kube/events.js';
import { Reflector } from '../kube/reflector.js';
import { WorkQueue } from '../kube/work-queue.js';
import { advance } from './advance.js';
import { Copies } from './copies.js';
import type { Runtime } from './runtime.js';
import { inTurn, planOf, type Restart, toRestart } from './turn.js';

export interface AgentOptions {
  kube: KubeClient;
  runtimes: Runtime[];
  nodeName: string;
  /** Whose requests to serve. Default: all. */
  namespaces?: string[];
  hookHosts: string[];
  log: Logger;
}

interface CachedRequest {
  ref: ObjectRef;
  pod: ObjectName;
  drainStamp?: string;
  deadline?: number;
}

interface CachedPod {
  key: string;
  isConflicting: boolean;
  containers: unknown;
}

const KRUISE_DAEMON = 'kruise-daemon';
const STAND_DOWN_RECHECK_MS = 2000;
const DEADLINE_RECHECK_MS = 1000;

/** Serves the ContainerRecreateRequests of one node: Pods in parallel, and one request per Pod at a time. */
export class Agent {
  readonly watches: Pick<Reflector<KubeObject>, 'resource' | 'stats' | 'problem' | 'run'>[];
  readonly #options: AgentOptions;
  readonly #requests: Cache<ContainerRecreateRequest, CachedRequest>;
  readonly #pods: Cache<Pod, CachedPod>;
  /** All are keyed by Pod. Saying who waits, and ending who is late, must not wait for a slow hook or stop. */
  readonly #work: WorkQueue;
  readonly #queueing: WorkQueue;
  readonly #deadlines: WorkQueue;
  /** The request that `#work` is busy with, by Pod. Its hook or stop can outlast it. */
  readonly #turns = new Map<string, ObjectRef>();
  readonly #copies = new Copies();
  readonly #shutdown = new AbortController();

  constructor(options: AgentOptions) {
    this.#options = options;
    const { kube, nodeName, namespaces = [undefined], log } = options;
    setMaxListeners(0, this.#shutdown.signal);
    const queue = (work: (podKey: string) => Promise<void>): WorkQueue =>
      new WorkQueue({
        work: (podKey) => retryOnConflict(() => work(podKey)),
        concurrency: 256,
        backoff: { initialMs: 500, maxMs: 50_000 },
        onError: (podKey, error) => log.warn({ pod: podKey }, `will retry: ${messageOf(error)}`),
      });
    this.#work = queue((podKey) => this.#serve(podKey));
    this.#queueing = queue((podKey) => this.#markWaiting(podKey));
    this.#deadlines = queue((podKey) => this.#endOverdue(podKey));

    this.#requests = new Cache({
      project: (request) => {
        const cached = projectRequest(request);
        if (cached) this.#copies.noteRequest(keyOf(cached.pod), request);
        return cached;
      },
      keys: ({ pod }) => [keyOf(pod)],
      onChange: (before, after) => [before, after].forEach((each) => each && this.#wake(keyOf(each.pod))),
    });
    this.#pods = new Cache({
      project: (pod) => {
        this.#copies.notePod(pod);
        return projectPod(pod);
      },
      keys: ({ isConflicting }) => (isConflicting ? [KRUISE_DAEMON] : []),
      onChange: (before, after) => {
        if (after?.isConflicting && !before?.isConflicting)
          log.warn(`standing down while ${after.key} runs on this node`);
        if (after) this.#wake(after.key);
        else if (before) this.#copies.forget(before.key);
      },
    });
    const labels = { [Label.nodeName]: nodeName, [Label.active]: 'true' };
    const fields = { 'spec.nodeName': nodeName };
    this.watches = [
      new Reflector({ kube, log, resource: pods, selection: { fields }, sink: this.#pods }),
      ...namespaces.map(
        (namespace) =>
          new Reflector({
            kube,
            log,
            resource: containerRecreateRequests,
            selection: { namespace, labels },
            sink: this.#requests,
          }),
      ),
    ];
  }

  problems(): string[] {
    return this.watches.flatMap(({ problem }) => problem ?? []);
  }

  /** A runtime that restarts makes a new socket, which a container that mounts the old one sees only once restarted. */
  async checkHealth(): Promise<void> {
    await Promise.any(this.#options.runtimes.map((runtime) => runtime.ping())).catch((cause: unknown) => {
      throw new Error('the container runtime does not answer', { cause });
    });
  }

  async run(signal: AbortSignal): Promise<void> {
    const { kube, runtimes, nodeName, log } = this.#options;
    log.info({ node: nodeName, runtimes: runtimes.map(({ name }) => name) }, 'serving');
    await Promise.all(this.watches.map((watch) => watch.run(signal)));
    const stopped = [this.#work.stop(), this.#queueing.stop(), this.#deadlines.stop()];
    this.#shutdown.abort();
    await Promise.all(stopped);
    for (const runtime of runtimes) runtime.close();
    kube.close();
  }

  #wake(podKey: string): void {
    if (this.#requests.lookup(podKey).length === 0) {
      this.#copies.forget(podKey);
      return;
    }
    this.#work.add(podKey);
    this.#checkWaiting(podKey);
    this.#awaitDeadline(podKey, 0);
  }

  #checkWaiting(podKey: string): void {
    const turn = this.#turns.get(podKey);
    if (turn && this.#requests.lookup(podKey).some(({ ref }) => ref.uid !== turn.uid))
      this.#queueing.add(podKey);
  }

  #awaitDeadline(podKey: string, atLeastMs: number): void {
    const earliest = Math.min(...this.#requests.lookup(podKey).map(({ deadline }) => deadline ?? Infinity));
    if (earliest === Infinity) return;
    this.#deadlines.add(podKey, Math.max(earliest - this.#options.kube.now(), atLeastMs));
  }

  #standsDown(): boolean {
    // Until the node's Pods are listed, we cannot know that kruise-daemon does not run here.
    return this.watches[0]?.stats.lists === 0 || this.#pods.lookup(KRUISE_DAEMON).length > 0;
  }

  async #serve(podKey: string): Promise<void> {
    const { kube, runtimes, hookHosts, nodeName, log } = this.#options;
    if (this.#requests.lookup(podKey).length === 0) return;
    if (this.#standsDown()) {
      this.#work.add(podKey, STAND_DOWN_RECHECK_MS);
      return;
    }
    const recalled = this.#recall(podKey);
    const restart = recalled ?? (await this.#readRestarts(podKey))[0];
    if (!restart) return;
    this.#turns.set(podKey, refOf(restart.request));
    this.#checkWaiting(podKey);

    const events = new EventRecorder(kube, { component: 'sandglass-agent', host: nodeName }, log);
    try {
      const againMs = await advance(
        {
          kube,
          runtimes,
          events,
          hookHosts,
          signal: this.#shutdown.signal,
          mayBeStale: recalled !== undefined,
        },
        restart,
      );
      if (againMs === 0) this.#copies.forget(podKey);
      if (againMs < Infinity) this.#work.add(podKey, againMs);
    } catch (error) {
      this.#copies.forget(podKey);
      throw error;
    } finally {
      this.#turns.delete(podKey);
    }
  }

  /** A request that had no phase for a minute would be ended as if this agent were dead. */
  async #markWaiting(podKey: string): Promise<void> {
    const restarts = await this.#readRestarts(podKey);
    const started = restarts.find(({ request }) => request.status?.phase === 'Recreating');
    const ahead = this.#turns.get(podKey) ?? started?.request.metadata;
    if (!ahead) return;
    for (const { request } of restarts) {
      if (request.metadata.uid === ahead.uid || request.status?.phase === 'Recreating') continue;
      const status = { phase: 'Pending', message: `waiting for request ${ahead.name} to finish` } as const;
      await this.#options.kube.setStatus(containerRecreateRequests, request, status);
    }
  }

  /** The operator would end them too, but not while Temporal is down, and the Pod may be drained. */
  async #endOverdue(podKey: string): Promise<void> {
    const { kube } = this.#options;
    for (const { request, plan } of this.#standsDown() ? [] : await this.#readRestarts(podKey)) {
      if (kube.now() < (deadlineOf(request, plan) ?? Infinity)) continue;
      const status = endedEarly(request, plan, FailureMessage.deadline, kube.now());
      await kube.setStatus(containerRecreateRequests, request, status);
    }
    this.#awaitDeadline(podKey, DEADLINE_RECHECK_MS);
  }

  #recall(podKey: string): Restart | undefined {
    const [only, another] = this.#requests.lookup(podKey);
    const copies = only && !another ? this.#copies.recall(podKey, only.ref.uid) : undefined;
    return copies && toRestart(copies.request, copies.pod, this.#options.nodeName);
  }

  /** Read afresh, since a stop cannot be taken back and the caches may lag. */
  async #readRestarts(podKey: string): Promise<Restart[]> {
    const { kube, nodeName } = this.#options;
    const cached = this.#requests.lookup(podKey);
    const [first] = cached;
    if (!first) return [];
    const [pod, ...requests] = await Promise.all([
      this.#copies.readPod(podKey, () => kube.find(pods, first.pod)),
      ...cached.map(({ ref }) => kube.find(containerRecreateRequests, ref)),
    ]);
    return requests
      .flatMap((request) => (pod && request && toRestart(request, pod, nodeName)) ?? [])
      .sort(inTurn);
  }
}

function projectRequest(request: ContainerRecreateRequest): CachedRequest | undefined {
  const { namespace, annotations } = request.metadata;
  const plan = planOf(request);
  if (!plan || !isUnderWay(request)) return undefined;
  return {
    ref: refOf(request),
    pod: { namespace, name: plan.podName },
    drainStamp: annotations?.[Annotation.drainStamp],
    deadline: deadlineOf(request, plan),
  };
}

function projectPod(pod: Pod): CachedPod {
  const { namespace, labels } = pod.metadata;
  const isKruiseDaemon =
    controllerOf(pod)?.name === KRUISE_DAEMON ||
    (namespace === 'kruise-system' && labels?.['control-plane'] === 'daemon');
  return {
    key: keyOf(pod.metadata),
    isConflicting: isKruiseDaemon && !hasPodEnded(pod),
    containers: containerStatuses(pod).map(({ containerID, ready, state }) => [
      containerID,
      ready,
      !state?.running,
      state?.waiting?.reason,
    ]),
  };
}
