import { setMaxListeners } from 'node:events';
import { Client, Connection } from '@temporalio/client';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { deployments, replicaSets } from '../../src/api/core/apps.js';
import { type ApiResource, type KubeObject, type ObjectName, refOf } from '../../src/api/core/meta.js';
import { type Event, events, namespaces, type Pod, pods } from '../../src/api/core/objects.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import { releasePolicies } from '../../src/api/release-policy/wire.js';
import type { KubeClient, Manifest } from '../../src/kube/client.js';
import type { MergePatch } from '../../src/kube/merge-patch.js';
import type { Sandbox, SandboxNode, SandboxProcess, SimulatedNode } from '../../src/sandbox/sandbox.js';
import { startAgent, startOperator, type StartOptions } from '../../src/sandbox/sandglass.js';
import { type ApiProxy, startApiProxy } from './api-proxy.js';
import { eventually } from './eventually.js';
import { NodePool } from './node-pool.js';
import { quote, versionOf, Watch } from './watch.js';

/** Declares a test, as `it` does, and hands it a fixture. */
export type Scenario<F = Fixture> = (title: string, body: (fixture: F) => Promise<void>) => void;

/** A plain name is in the fixture's namespace. */
type Name = string | ObjectName;

/** For an operator that is killed and started again. As a restarted container does, it then leads at once. */
export const SAME_REPLICA = ['--replica-name', 'restarted'];

let names = 0;

/** No name is part of another, so a name is enough to pick out an object's writes. */
export function uniqueName(prefix: string): string {
  return `${prefix}-${10_000 + ++names}`;
}

/** A namespace in a sandbox: what a test reads, writes, waits for and starts there, and the undoing of it. */
export class Fixture {
  readonly kube: KubeClient;
  /** Recorded from `open` on. */
  pods!: Watch<Pod>;
  /** Added to each wait for an object, where one wait spans many of the operator's. */
  extraWaitMs = 0;
  readonly #watches = new Map<string, Promise<unknown>>();
  readonly #closing = new AbortController();
  readonly #owned: [ApiResource, KubeObject][] = [];
  readonly #undoSteps: (() => unknown)[] = [];
  #temporal?: Client;

  constructor(
    readonly sandbox: Sandbox,
    readonly namespace = uniqueName('test'),
  ) {
    this.kube = sandbox.kube;
    setMaxListeners(0, this.#closing.signal);
  }

  /** Creates the namespace. It starts no operator. */
  async open(): Promise<this> {
    await this.sandbox.createNamespace(this.namespace);
    this.pods = await this.watch(pods);
    return this;
  }

  /** Opens it for one test. */
  async use(body: (fixture: this) => Promise<unknown>): Promise<void> {
    try {
      await body(await this.open());
    } finally {
      await this.close();
    }
  }

  /** Simulated pods stay, since they cost nothing at rest and much to delete. Real ones go. */
  async close(): Promise<void> {
    this.#closing.abort();
    const deleteNamespace = async () => {
      const namespace = this.sandbox.realNode && (await this.find(namespaces, this.namespace));
      if (namespace) await this.kube.delete(namespaces, refOf(namespace));
    };
    // Every step runs, since a program that is left would keep mocha from exiting.
    const errors: unknown[] = [];
    for (const undo of [
      () => this.clear(),
      deleteNamespace,
      ...this.#undoSteps.splice(0).reverse(),
      () => this.#dropFinalizers(),
    ]) {
      try {
        await undo();
      } catch (error) {
        errors.push(error);
      }
    }
    if (errors.length > 0) throw errors[0];
  }

  /** With its operator gone, the namespace would stay, and its controller would sweep it every few seconds. */
  async #dropFinalizers(): Promise<void> {
    if (!this.sandbox.realNode) return;
    const held: ApiResource[] = [deployments, replicaSets, batchReleases, releasePolicies, opsRequests];
    const drops = held.map(async (resource) => {
      const objects = await this.kube.list(resource, { namespace: this.namespace });
      const kept = objects.filter(({ metadata }) => metadata.finalizers);
      await Promise.allSettled(
        kept.map(({ metadata }) => this.patch(resource, metadata, { metadata: { finalizers: [] } })),
      );
    });
    // It only saves time, and a kind may have no CRD here.
    await Promise.allSettled(drops);
  }

  /** Has `close` run it, before whatever was deferred earlier. */
  defer(undo: () => unknown): void {
    this.#undoSteps.push(undo);
  }

  /** Has `clear` and `close` delete it: for what other tests would see, or would keep a controller busy. */
  own<T extends KubeObject>(resource: ApiResource, object: T): T {
    this.#owned.push([resource, object]);
    return object;
  }

  async clear(): Promise<void> {
    const owned = this.#owned.splice(0);
    await Promise.all(
      owned.map(([resource, object]) => this.kube.delete(resource, refOf(object), { graceSeconds: 0 })),
    );
  }

  /** Creates an object that it owns. */
  async create<T extends KubeObject>(resource: ApiResource<T>, manifest: Manifest<T>): Promise<T> {
    return this.own(resource, await this.kube.create(resource, manifest));
  }

  get<T extends KubeObject>(resource: ApiResource<T>, name: Name): Promise<T> {
    return this.kube.get(resource, this.#locate(name));
  }

  find<T extends KubeObject>(resource: ApiResource<T>, name: Name): Promise<T | undefined> {
    return this.kube.find(resource, this.#locate(name));
  }

  list<T extends KubeObject>(resource: ApiResource<T>, labels?: Record<string, string>): Promise<T[]> {
    return this.kube.list(resource, { namespace: this.namespace, labels });
  }

  /** With no precondition, as `kubectl patch --type merge` does it. */
  patch<T extends KubeObject>(
    { apiVersion, plural, namespaced }: ApiResource<T>,
    target: Name,
    body: NoInfer<MergePatch<T>>,
    { subresource, fieldManager = 'kubectl-patch' }: { subresource?: 'status'; fieldManager?: string } = {},
  ): Promise<T> {
    const { namespace, name } = this.#locate(target);
    const root = apiVersion.includes('/') ? '/apis' : '/api';
    const scope = namespaced && `namespaces/${namespace!}`;
    const path = [root, apiVersion, scope, plural, name, subresource].filter(Boolean).join('/');
    const contentType = 'application/merge-patch+json';
    return this.kube.request({ method: 'PATCH', path, query: { fieldManager }, contentType, body });
  }

  /** Records the resource from the first call on. */
  watch<T extends KubeObject>(resource: ApiResource<T>, namespace = this.namespace): Promise<Watch<T>> {
    const key = [resource.apiVersion, resource.plural, namespace].join();
    const watch = this.#watches.get(key) ?? Watch.start(this.kube, resource, namespace, this.#closing.signal);
    this.#watches.set(key, watch);
    return watch as Promise<Watch<T>>;
  }

  /** Waits for the object to exist and to be so. It judges no version older than the one that is stored now. */
  async until<T extends KubeObject>(
    resource: ApiResource<T>,
    target: Name,
    what: string,
    holds: (object: T) => unknown,
  ): Promise<T> {
    const { namespace, name } = this.#locate(target);
    const description = `${resource.kind} ${name} ${what}`;
    const now = await eventually(description, () => this.get(resource, target), this.extraWaitMs);
    if (holds(now)) return now;
    const watch = await this.watch(resource, namespace);
    return eventually(
      description,
      () => {
        const latest = watch.stored().findLast(({ metadata }) => metadata.name === name);
        if (!latest || versionOf(latest) < versionOf(now)) return undefined;
        if (!holds(latest)) throw new Error(`it is ${quote(latest)}`);
        return latest;
      },
      this.extraWaitMs,
    );
  }

  /** The Events that are stored now. */
  events({ namespace = 'default', uid }: Involved, reason?: string): Promise<Event[]> {
    const fields = { 'involvedObject.uid': uid, ...(reason && { reason }) };
    return this.kube.list(events, { namespace, fields });
  }

  async event({ namespace = 'default', name, uid }: Involved, reason: string): Promise<Event> {
    const watch = await this.watch(events, namespace);
    return eventually(`a ${reason} Event on ${name}`, () =>
      watch.stored().find((event) => event.involvedObject.uid === uid && event.reason === reason),
    );
  }

  get temporal(): Client {
    if (!this.#temporal) {
      const connection = Connection.lazy({ address: this.sandbox.temporal.address });
      this.defer(() => connection.close());
      this.#temporal = new Client({ connection });
    }
    return this.#temporal;
  }

  get nodes(): NodePool {
    return NodePool.of(this.sandbox);
  }

  /** A node with no agent, which the scheduler gives no pods: other tests' would go with it. */
  async addNode(): Promise<SimulatedNode> {
    const node = await this.sandbox.addSimulatedNode(uniqueName('own-node'), { cordoned: true });
    this.defer(() => this.sandbox.removeSimulatedNode(node.name));
    return node;
  }

  /** An installation that is named after this namespace, and serves only it unless `args` say otherwise. */
  async startOperator({ args = [], env }: StartOptions = {}): Promise<SandboxProcess> {
    const scope = ['--namespaces', this.namespace, '--installation', this.namespace];
    return this.keep(await startOperator(this.sandbox, { args: [...scope, ...args], env }));
  }

  async startAgent(node: SandboxNode, options?: StartOptions): Promise<SandboxProcess> {
    return this.keep(await startAgent(this.sandbox, node, options));
  }

  /** Has `close` kill it. */
  keep<P extends SandboxProcess>(program: P): P {
    this.defer(() => program.stop('SIGKILL'));
    return program;
  }

  async startProxy(program: 'operator' | 'agent' = 'operator'): Promise<ApiProxy> {
    const proxy = await startApiProxy(this.sandbox, `sandglass-${program}`);
    this.defer(() => proxy.stop());
    return proxy;
  }

  #locate(name: Name): ObjectName {
    return typeof name === 'string' ? { namespace: this.namespace, name } : name;
  }
}

type Involved = ObjectName & { uid: string };
