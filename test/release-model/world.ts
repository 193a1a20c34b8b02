import { type BatchRelease, batchReleases } from '../../src/api/batch-release/wire.js';
import {
  daemonSets,
  deployments,
  type ReplicaSet,
  replicaSets,
  statefulSets,
} from '../../src/api/core/apps.js';
import { type ApiResource, type KubeObject, refOf } from '../../src/api/core/meta.js';
import { type Pod, pods, services } from '../../src/api/core/objects.js';
import { releasePolicies, type ReleasePolicy } from '../../src/api/release-policy/wire.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Workload } from '../batch-release/fixture/workload.js';
import { httpRoutes } from '../stand-ins/traffic/wire.js';
import { PATIENCE_MS } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import type { Watch } from '../support/watch.js';
import type { Cluster } from './cluster.js';
import { NAME, specOf, trafficOf } from './manifest.js';
import { Nodes } from './nodes.js';
import { Network } from './network.js';
import { isLive } from './reading.js';
import type { Setup } from './setup.js';

const RESOURCES = { Deployment: deployments, StatefulSet: statefulSets, DaemonSet: daemonSets };

/** No busy machine misses it. A command that wants a deadline to pass shortens it. */
export const LONG_DEADLINE = '10m';

/** One seed's namespace: what its watches show, and the writes that several commands share. */
export class World extends Fixture {
  readonly resource: ApiResource<Workload>;
  readonly hosts: Nodes;
  /** A canary's included. */
  workloads!: Watch<Workload>;
  replicaSets!: Watch<ReplicaSet>;
  releases!: Watch<BatchRelease>;
  policies!: Watch<ReleasePolicy>;
  /** Where there is traffic. */
  network?: Network;
  /** By version, as the policy has named them. */
  readonly revisions = new Map<string, string>();
  changes = 0;
  changedAt = Date.now();
  readonly #broken = new AbortController();

  constructor(
    readonly cluster: Cluster,
    readonly setup: Setup,
    { seed, losesNodes }: { seed: number; losesNodes: boolean },
  ) {
    super(cluster.sandbox, `seed-${seed}`);
    this.resource = RESOURCES[setup.kind];
    this.hosts = new Nodes(this, losesNodes);
  }

  override async open(): Promise<this> {
    await super.open();
    if (this.setup.admitted) await this.cluster.admit(this.namespace);
    await this.hosts.open();
    await this.hosts.assign(this.setup.kind === 'DaemonSet' ? this.setup.replicas : Infinity);
    this.workloads = await this.watch(this.resource);
    this.replicaSets = await this.watch(replicaSets);
    this.releases = await this.watch(batchReleases);
    this.policies = await this.watch(releasePolicies);
    if (this.setup.traffic) this.network = await Network.open(this);
    for (const resource of this.#watched) {
      (await this.watch(resource)).listeners.add(() => {
        this.changes++;
        this.changedAt = Date.now();
      });
    }
    return this;
  }

  get #watched(): ApiResource[] {
    const routing = this.network ? [httpRoutes, services] : [];
    return [pods, this.resource, replicaSets, batchReleases, releasePolicies, ...routing];
  }

  get livePods(): Pod[] {
    return this.pods.stored().filter(isLive);
  }

  get workload(): Workload | undefined {
    return this.workloads.stored().find(({ metadata }) => metadata.name === NAME);
  }

  get canaries(): Workload[] {
    return this.workloads.stored().filter(({ metadata }) => metadata.name !== NAME);
  }

  get policy(): ReleasePolicy | undefined {
    return this.policies.stored()[0];
  }

  /** The open one. */
  get release(): BatchRelease | undefined {
    return this.releases
      .stored()
      .find(({ metadata }) => metadata.name === this.policy?.status?.activeRelease);
  }

  /** Whether every watch shows what is stored now. A watch that is behind looks as quiet as a rest. */
  async isCurrent(): Promise<boolean> {
    const versions = (objects: KubeObject[]) =>
      objects
        .map(({ metadata }) => metadata.resourceVersion)
        .sort()
        .join();
    const matches = this.#watched.map(
      async (resource) =>
        versions(await this.list(resource)) === versions((await this.watch(resource)).stored()),
    );
    return (await Promise.all(matches)).every(Boolean);
  }

  /** Ends the wait that is under way, or else the next. */
  fail(breach: string): void {
    this.#broken.abort(new Error(breach));
  }

  /** A restart of the operator, which another seed may ask for, renews its patience. */
  async wait<T>(description: string, probe: Parameters<typeof waitFor<T>>[1]): Promise<T> {
    const { signal } = this.#broken;
    const start = Date.now();
    try {
      return await waitFor(description, probe, PATIENCE_MS, signal);
    } catch (error) {
      if (signal.aborted || !this.cluster.hasRestartedSince(start)) throw error;
      return this.wait(description, probe);
    }
  }

  /** A forced server-side apply, as Flux makes it. */
  applyFromGit(version: string, replicas: number): Promise<Workload> {
    const spec = specOf(this.setup, version, replicas, this.hosts.placement);
    return this.kube.apply(
      this.resource,
      { metadata: { namespace: this.namespace, name: NAME }, spec },
      'git',
    );
  }

  async createPolicy(): Promise<void> {
    const { kind, style: rollingStyle, batches, approveAfter } = this.setup;
    const traffic = this.setup.traffic && trafficOf(this.setup.traffic);
    const workloadRef = { apiVersion: 'apps/v1', kind, name: NAME };
    const { metadata } = await this.kube.create(releasePolicies, {
      metadata: { namespace: this.namespace, name: NAME },
      spec: { workloadRef, rollingStyle, batches, approveAfter, traffic, batchDeadline: LONG_DEADLINE },
    });
    await this.wait(
      'the policy to take the workload',
      () => this.policy?.metadata.uid === metadata.uid && this.policy.status?.currentRevision,
    );
  }

  /** Resolves when the open release has it too. */
  async setDeadline(batchDeadline: string): Promise<void> {
    await this.patch(releasePolicies, NAME, { spec: { batchDeadline } });
    await this.wait(
      `the release to have a deadline of ${batchDeadline}`,
      () => this.release?.metadata.annotations?.['sandglass.dev/batch-deadline'] === batchDeadline,
    );
  }

  /** Resolves when the watch shows that it is gone. */
  async remove<T extends KubeObject>(resource: ApiResource<T>, object: T): Promise<void> {
    const history = (await this.watch(resource)).of(object.metadata.uid);
    await this.kube.delete(resource, refOf(object));
    await this.wait(`${resource.kind} ${object.metadata.name} to go`, () => history.goneAt);
  }
}
