import type { Logger } from 'pino';
import type { Registry } from 'prom-client';
import type { ActivityDependencies } from '../activities/engine/activities.js';
import type { ObjectMeta } from '../api/core/meta.js';
import { REGISTRY_GROUP } from '../api/image-namespace/wire.js';
import { POLLED_BY, WATCHED } from '../api/installation.js';
import { type Activities, kindKeyOf, leaderQueueOf, type RequestRef } from '../api/request.js';
import { backoffMs, pause, stopped } from '../kube/backoff.js';
import { KubeClient } from '../kube/client.js';
import type { Cluster } from '../kube/cluster.js';
import { messageOf } from '../kube/errors.js';
import { Election, type Lease, leases } from '../kube/lease.js';
import { splitTransport } from '../kube/split-transport.js';
import { HttpTransport } from '../kube/transport.js';
import { TemporalLink } from '../temporal/link.js';
import { TemporalRotation } from '../temporal/rotation.js';
import { Runs } from '../temporal/runs.js';
import { installRuntime } from '../temporal/sdk-runtime.js';
import { WorkerLoop } from '../temporal/worker.js';
import { stampChecker } from '../watchers/stamps.js';
import type { OperatorConfig } from './config.js';
import { identify, type Identity, leaseMarks } from './identity.js';
import { KINDS } from './kinds.js';
import { Leader } from './leader.js';
import { type Metrics, registerMetrics } from './metrics.js';
import { Notifications } from './notifications.js';
import { nextWatched, watchingSince } from './outages.js';

/** One replica. Every replica works on the task queue; the one that holds the Lease also watches. */
export class Operator {
  readonly #config: OperatorConfig;
  readonly #log: Logger;
  readonly #kube: KubeClient;
  readonly #rotation: TemporalRotation;
  readonly #temporal: TemporalLink;
  readonly #metrics: Metrics;
  readonly #notifications: Notifications;
  #startUpProblem: string | undefined = 'the API server has not been reached yet';
  #parts: { problem: string | undefined }[] = [];
  #leader?: Leader;
  #readSdkMetrics?: () => Promise<string>;

  constructor(config: OperatorConfig, log: Logger, registry: Registry) {
    this.#config = config;
    this.#log = log;
    this.#metrics = registerMetrics(registry, config.kinds, () => this.#leader);
    this.#notifications = new Notifications(config, registry, log);
    const main = this.#connect(config.cluster);
    const apart = config.registry && this.#connect(config.registry);
    this.#kube = new KubeClient(apart ? splitTransport(main, REGISTRY_GROUP, apart) : main);
    this.#rotation = new TemporalRotation(config.temporal, config.reloadTemporal, log);
    this.#temporal = new TemporalLink(this.#rotation, log);
  }

  async moreMetrics(): Promise<string> {
    return (await this.#readSdkMetrics?.()) ?? '';
  }

  problems(): string[] {
    const parts = [this.#temporal, ...this.#parts, this.#leader?.watches];
    return [this.#startUpProblem, ...parts.map((part) => part?.problem)].filter((line) => line !== undefined);
  }

  /** Outlasts any outage. After `signal` aborts: stops watching, frees the Lease, lets steps finish. */
  async run(signal: AbortSignal): Promise<void> {
    this.#readSdkMetrics = await installRuntime(this.#log, this.#config.servesMetrics);
    await Promise.all([
      this.#rotation.run(signal),
      this.#temporal.run(signal),
      this.#config.receivers?.run(signal),
      this.#serve(signal),
    ]);
    await this.#temporal.close();
    this.#kube.close();
  }

  async #serve(signal: AbortSignal): Promise<void> {
    const identity = await this.#identify(signal);
    if (!identity) return;
    const [config, log] = [this.#config, this.#log];
    const runs = new Runs({
      ...identity,
      temporal: this.#temporal,
      uiUrl: config.uiUrl,
      isStamped: stampChecker(this.#kube),
    });

    // With connections of its own: behind a burst of steps, a renewal would be late and the Lease lost.
    const leaseKube = new KubeClient(this.#connect(config.cluster));
    let leaderSteps = Promise.resolve();
    const election: Election = new Election({
      kube: leaseKube,
      lease: identity.lease,
      marks: (lease) => this.#marks(identity, lease),
      identity: config.replicaName,
      durationSeconds: config.leaseSeconds,
      log,
      lead: async (term) => {
        this.#leader = new Leader({ config, kube: this.#kube, runs, metrics: this.#metrics, log });
        const taskQueue = leaderQueueOf(identity.taskQueue);
        // The Lease must not wait for the steps that are under way.
        const stepping = new WorkerLoop({ ...polling, taskQueue, isForSteps: true }).run(term);
        leaderSteps = leaderSteps.then(() => stepping);
        await this.#leader.run(term, election.lease);
        this.#leader = undefined;
      },
    });
    const kube = this.#kube;
    const steps = this.#activities({
      notifying: this.#notifications.forSteps(runs),
      // Our copy may be all that is stale, as just after a start, so an outage is confirmed with a read.
      watchingSince: async () =>
        watchingSince(election.lease, kube.now()) ??
        watchingSince(await kube.find(leases, identity.lease), kube.now()),
      openInbox: (request) => this.#leader?.watcher.openInbox(request),
      isStandingBy: () =>
        election.isStandingBy &&
        election.lease?.metadata.annotations?.[POLLED_BY] === election.lease?.spec?.holderIdentity,
      isCurrent: (taskToken, details) => runs.isCurrent(taskToken, details),
    });
    const activities = { ...steps, ...this.#notifications.activities(kube, identity.clusterId) };
    const polling = { settings: this.#rotation, activities, log };
    const worker = new WorkerLoop({ ...polling, taskQueue: identity.taskQueue });
    this.#parts = [worker, election];
    this.#startUpProblem = undefined;
    await Promise.all([election.run(signal), worker.run(signal)]);
    await leaderSteps;
    leaseKube.close();
  }

  #marks(identity: Identity, lease: Lease | undefined): Pick<ObjectMeta, 'labels' | 'annotations'> {
    const [now, watcher] = [this.#kube.now(), this.#leader?.watcher];
    const isWatching = watcher?.isWatching === true && this.#temporal.problem === undefined;
    if (isWatching && watchingSince(lease, now) === undefined) watcher.afterOutage();
    const { labels, annotations } = leaseMarks(identity, this.#config);
    const leading = { ...this.#leader?.checkpoint(), [POLLED_BY]: this.#config.replicaName };
    return {
      labels,
      annotations: { ...annotations, ...leading, [WATCHED]: nextWatched(lease, isWatching, now) },
    };
  }

  #connect(cluster: Cluster): HttpTransport {
    return new HttpTransport(cluster, 'sandglass', { onError: this.#metrics.onApiError });
  }

  async #identify(signal: AbortSignal): Promise<Identity | undefined> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        return await identify(this.#kube.withSignal(signal), this.#config);
      } catch (error) {
        const problem = `cannot identify the cluster: ${messageOf(error)}`;
        if (problem !== this.#startUpProblem && !stopped(signal)) this.#log.warn(problem);
        this.#startUpProblem = problem;
      }
      await pause(backoffMs({ initialMs: 250, maxMs: 3000 }, failures), signal);
    }
    return undefined;
  }

  /** Of every kind, so that a run left open from when its kind was served can end. */
  #activities(replica: Partial<ActivityDependencies>): Activities {
    const { kinds, namespaces, settings, uiUrl } = this.#config;
    const whyNotServed = (request: RequestRef): string | undefined => {
      const [kind, { namespace }] = [kindKeyOf(request), request];
      if (!kinds.some(({ routes }) => kindKeyOf(routes.kind) === kind)) return `${kind} is not served`;
      const isServed = namespace === undefined || (namespaces?.includes(namespace) ?? true);
      return isServed ? undefined : `${namespace} is not among --namespaces`;
    };
    const activities = KINDS.map((kind) =>
      kind.createActivities({
        kube: this.#kube,
        log: this.#log,
        settings,
        whyNotServed,
        ...replica,
        uiUrl,
        onFailure: (name, errorClass) => this.#metrics.stepFailures.inc({ kind: name, class: errorClass }),
      }),
    );
    return Object.fromEntries(activities.flatMap((each) => Object.entries(each)));
  }
}
