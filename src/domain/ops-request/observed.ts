import { type Change, edit, type Reader } from '../../api/core/change.js';
import {
  type ApiResource,
  controllerOf,
  type KubeObject,
  ownedBy,
  type OwnerReference,
} from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import {
  type Cluster,
  type Component,
  type ComponentDefinition,
  componentDefinitions,
  components,
  type ComponentSpec,
  type Scheduling,
  type Sharding,
} from '../../api/ops-request/kubeblocks.js';
import { type Checkpoint, readRecord } from '../../api/ops-request/record.js';
import {
  type FrozenSpec,
  Label,
  type LastConfiguration,
  type OpsRequest,
  type ProgressDetail,
} from '../../api/ops-request/wire.js';
import type { Settings } from '../../api/settings.js';
import { type Dialect, dialectOf } from './dialect.js';
import { instancesOf, type Placed, type Shape } from './instances.js';
import { frozenSpecOf, startedAt } from './lifecycle.js';

/** What a request names by `componentName`: a component, or a sharding, which stands for all of its shards. */
export interface Target {
  name: string;
  spec: ComponentSpec;
  sharding?: Sharding;
  phase?: string;
}

export function targetsOf({ spec, status }: Cluster): Target[] {
  const plain = (spec.componentSpecs ?? []).map((each) => {
    const name = each.name ?? '';
    return { name, spec: each, phase: status?.components?.[name]?.phase };
  });
  const sharded = (spec.shardings ?? []).map((sharding) => {
    const { name, template } = sharding;
    return { name, spec: template, sharding, phase: status?.shardings?.[name]?.phase };
  });
  return [...plain, ...sharded];
}

export function findTarget(cluster: Cluster, name: string): Target | undefined {
  return targetsOf(cluster).find((target) => target.name === name);
}

/** A request and its Cluster at one moment: all that an operation gets to work with. Each read is made once. */
export class ObservedState {
  readonly dialect: Dialect;
  frozenSpec: FrozenSpec;
  checkpoint: Checkpoint;
  readonly #reads = new Map<string, Promise<unknown>>();

  constructor(
    readonly reader: Reader,
    readonly request: OpsRequest,
    readonly cluster: Cluster,
    readonly settings: Settings,
    readonly now: number,
  ) {
    this.dialect = dialectOf(request);
    this.frozenSpec = frozenSpecOf(request);
    this.checkpoint = structuredClone(readRecord(request)?.memo) ?? {};
  }

  get namespace(): string {
    return this.request.metadata.namespace ?? '';
  }

  get clusterName(): string {
    return this.cluster.metadata.name;
  }

  get startedAt(): number {
    return startedAt(this.request);
  }

  get isCancelling(): boolean {
    return this.request.status?.phase === 'Cancelling';
  }

  /** The start of the request's UID, which sets apart the names of what it creates. */
  get shortUid(): string {
    return this.request.metadata.uid.slice(0, 8);
  }

  /** For what the request creates and controls. */
  get ownerReferences(): OwnerReference[] {
    return [ownedBy(this.dialect.requests, this.request.metadata)];
  }

  /** As KubeBlocks labels what it makes for a component. */
  labelsOf(component: string): Record<string, string> {
    return {
      [Label.managedBy]: 'kubeblocks',
      [Label.cluster]: this.clusterName,
      [Label.component]: component,
    };
  }

  /** Every step checks that the components named exist before it calls an operation. */
  target(name: string, cluster = this.cluster): Target {
    const target = findTarget(cluster, name);
    if (!target) throw new Error(`Cluster ${this.clusterName} has no component ${name}`);
    return target;
  }

  /** A component's own policy replaces the Cluster's as a whole. */
  scheduling({ spec }: Target): Scheduling | undefined {
    return spec.schedulingPolicy ?? this.cluster.spec.schedulingPolicy;
  }

  /** The target before the request wrote to it. Before the snapshot, that is how it is now. */
  last(name: string): LastConfiguration | undefined {
    return this.request.status?.lastConfiguration?.components?.[name];
  }

  reported(component: string): ProgressDetail[] {
    return this.request.status?.components?.[component]?.progressDetails ?? [];
  }

  detail(component: string, objectKey: string): ProgressDetail | undefined {
    return this.reported(component).find((each) => each.objectKey === objectKey);
  }

  /** Edits a copy of the whole Cluster, so that fields we do not know survive. */
  editCluster(mutate: (target: (name: string) => Target, copy: Cluster) => void): Change[] {
    return edit(this.dialect.clusters, this.cluster, (copy) =>
      mutate((name) => this.target(name, copy), copy),
    );
  }

  find<T extends KubeObject>(resource: ApiResource<T>, name: string): Promise<T | undefined> {
    return this.#once(`${resource.kind}/${name}`, () =>
      this.reader.find(resource, { namespace: this.namespace, name }),
    );
  }

  /** The Cluster's own objects of a kind. */
  owned<T extends KubeObject>(resource: ApiResource<T>): Promise<T[]> {
    const labels = { [Label.cluster]: this.clusterName };
    return this.#once(resource.plural, () =>
      this.reader.list(resource, { namespace: this.namespace, labels }),
    );
  }

  async pod(name: string): Promise<Pod | undefined> {
    return (await this.owned(pods)).find(({ metadata }) => metadata.name === name);
  }

  /** Those of a component, or of all shards, by name. */
  async pods(target: Target): Promise<Pod[]> {
    const members = await this.members(target);
    return (await this.owned(pods))
      .filter(({ metadata }) => members.includes(metadata.labels?.[Label.component] ?? ''))
      .filter((pod) => controllerOf(pod)?.kind !== 'Job')
      .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name, 'en', { numeric: true }));
  }

  async shards({ name }: Target): Promise<Component[]> {
    return (await this.owned(components)).filter(
      ({ metadata }) => metadata.labels?.[Label.sharding] === name,
    );
  }

  /** The names of the components that a target stands for. */
  async members(target: Target): Promise<string[]> {
    if (!target.sharding) return [target.name];
    const shards = (await this.shards(target)).filter(({ metadata }) => !metadata.deletionTimestamp);
    return shards.map(({ metadata }) => metadata.name.slice(this.clusterName.length + 1));
  }

  /** The pods that the target has, or would have with another shape. */
  async instances(target: Target, shape: Shape = target.spec): Promise<Placed[]> {
    return (await this.members(target)).flatMap((member) =>
      instancesOf(`${this.clusterName}-${member}`, shape).map((instance) => ({ ...instance, member })),
    );
  }

  /** For a sharding, its first shard. */
  async component(target: Target): Promise<Component | undefined> {
    const [member = ''] = await this.members(target);
    return this.find(components, `${this.clusterName}-${member}`);
  }

  /** The Cluster may give only a prefix of its name, or leave it to a ClusterDefinition. The Component has it whole. */
  async definition(target: Target): Promise<ComponentDefinition | undefined> {
    const stated = await this.find(componentDefinitions, target.spec.componentDef ?? '');
    return stated ?? this.find(componentDefinitions, (await this.component(target))?.spec.compDef ?? '');
  }

  #once<T>(key: string, read: () => Promise<T>): Promise<T> {
    const result = (this.#reads.get(key) as Promise<T> | undefined) ?? read();
    this.#reads.set(key, result);
    return result;
  }
}
