import type { WorkflowHandle } from '@temporalio/client';
import { pino } from 'pino';
import { retryOnConflict } from '../../src/kube/errors.js';
import { Reflector } from '../../src/kube/reflector.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Resource, Stored } from './resources.js';
import type { Stage } from './stage.js';

const PATIENCE_MS = 120_000;

/** One object, as a user handles it. */
export class Handle {
  constructor(
    private readonly stage: Stage,
    readonly resource: Resource,
    readonly metadata: Stored['metadata'],
  ) {}

  get workflow(): WorkflowHandle {
    const { namespace, name, uid } = this.metadata;
    const id = [this.resource.kind.toLowerCase(), namespace, name, uid].filter(Boolean).join('/');
    return this.stage.temporal.workflow.getHandle(id);
  }

  read(): Promise<Stored> {
    return this.stage.sandbox.kube.get(this.resource, this.metadata);
  }

  async patch(patch: object, subresource?: 'status'): Promise<void> {
    const { kube } = this.stage.sandbox;
    await retryOnConflict(async () => kube.patch(this.resource, await this.read(), patch, subresource));
  }

  annotate(annotations: Record<string, string | null>): Promise<void> {
    return this.patch({ metadata: { annotations } });
  }

  /** Waits for one of `statesOf`. */
  reaches(state: string): Promise<void> {
    return this.until(`to be ${state}`, (object) => statesOf(object).includes(state));
  }

  async until(what: string, holds: (object: Stored) => boolean): Promise<void> {
    await this.#watch(what, (object) => object !== undefined && holds(object));
  }

  async gone(): Promise<void> {
    await this.#watch('to go', (object) => object === undefined);
  }

  async delete(): Promise<void> {
    await this.stage.sandbox.kube.delete(this.resource, this.metadata);
    await this.gone();
  }

  async #watch(what: string, holds: (object: Stored | undefined) => boolean): Promise<void> {
    const { namespace, name } = this.metadata;
    let latest: Stored | undefined;
    const reflector = new Reflector({
      kube: this.stage.sandbox.kube,
      resource: this.resource,
      selection: { namespace, fields: { 'metadata.name': name } },
      sink: { put: (object) => (latest = object), remove: () => (latest = undefined) },
      log: pino({ level: 'silent' }),
    });
    const abort = new AbortController();
    void reflector.run(abort.signal);
    const probe = () => {
      if (reflector.stats.lists > 0 && holds(latest)) return true;
      throw new Error(JSON.stringify(latest?.status));
    };
    await waitFor(`${this.resource.kind} ${namespace ?? ''}/${name} ${what}`, probe, PATIENCE_MS).finally(
      () => abort.abort(),
    );
  }
}

/** Its phase, each condition's reason, and each condition as `Type=Status`. */
export function statesOf({ status }: Stored): (string | undefined)[] {
  const conditions = status?.conditions ?? [];
  return [status?.phase, ...conditions.flatMap(({ type, status, reason }) => [reason, `${type}=${status}`])];
}

/** Someone who works in one namespace, with the released command line. */
export class User {
  private constructor(
    readonly stage: Stage,
    readonly namespace: string,
  ) {}

  static async open(stage: Stage, namespace: string): Promise<User> {
    await stage.sandbox.createNamespace(namespace);
    return new User(stage, namespace);
  }

  async create(
    resource: Resource,
    name: string,
    spec: Stored['spec'],
    metadata?: Partial<Stored['metadata']>,
  ): Promise<Handle> {
    const namespace = resource.namespaced ? this.namespace : undefined;
    const created = await this.stage.sandbox.kube.create(resource, {
      metadata: { namespace, name, ...metadata },
      spec,
    });
    return new Handle(this.stage, resource, created.metadata);
  }

  list(resource: Resource): Promise<Stored[]> {
    return this.stage.sandbox.kube.list(resource, { namespace: this.namespace });
  }

  /** Waits for something that another has made. */
  async find(resource: Resource, isIt: (object: Stored) => boolean = () => true): Promise<Handle> {
    const { metadata } = await this.eventually(`a ${resource.kind}`, async () =>
      (await this.list(resource)).find(isIt),
    );
    return new Handle(this.stage, resource, metadata);
  }

  eventually<T>(what: string, probe: () => Promise<T | false | undefined>): Promise<T> {
    return waitFor(`${what} in ${this.namespace}`, probe, PATIENCE_MS);
  }

  sandglass(...args: string[]): Promise<void> {
    return this.stage.run(this.stage.released, [...args, '-n', this.namespace]);
  }
}
