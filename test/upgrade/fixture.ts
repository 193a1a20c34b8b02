import type { WorkflowHandle } from '@temporalio/client';
import { eventually } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';
import type { Resource, Stored } from './resources.js';
import type { Stage } from './stage.js';

/** The fixture, with the released command line. */
export class UpgradeFixture extends Fixture {
  constructor(
    readonly stage: Stage,
    namespace: string,
  ) {
    super(stage.sandbox, namespace);
  }

  async submit(
    resource: Resource,
    name: string,
    spec: Stored['spec'],
    metadata?: Partial<Stored['metadata']>,
  ): Promise<Handle> {
    await this.watch(resource);
    const namespace = resource.namespaced ? this.namespace : undefined;
    const created = await this.kube.create(resource, { metadata: { namespace, name, ...metadata }, spec });
    return new Handle(this, resource, created.metadata);
  }

  /** Waits for something that another has made. */
  async discover(resource: Resource, isIt: (object: Stored) => boolean = () => true): Promise<Handle> {
    const watch = await this.watch(resource);
    const { metadata } = await eventually(`a ${resource.kind} in ${this.namespace}`, () =>
      watch.stored().find(isIt),
    );
    return new Handle(this, resource, metadata);
  }

  sandglass(...args: string[]): Promise<void> {
    return this.stage.run(this.stage.released, [...args, '-n', this.namespace]);
  }
}

/** One object of any kind. */
export class Handle {
  constructor(
    private readonly user: UpgradeFixture,
    readonly resource: Resource,
    readonly metadata: Stored['metadata'],
  ) {}

  /** Its latest run. */
  get workflow(): WorkflowHandle {
    const { namespace, name, uid } = this.metadata;
    const id = [this.resource.kind.toLowerCase(), namespace, name, uid].filter(Boolean).join('/');
    return this.user.stage.temporal.workflow.getHandle(id);
  }

  read(): Promise<Stored> {
    return this.user.get(this.resource, this.metadata);
  }

  async patch(patch: object, subresource?: 'status'): Promise<void> {
    await this.user.patch(this.resource, this.metadata, patch, { subresource });
  }

  annotate(annotations: Record<string, string | null>): Promise<void> {
    return this.patch({ metadata: { annotations } });
  }

  /** Waits for one of `statesOf`. */
  reaches(state: string): Promise<void> {
    return this.until(`to be ${state}`, (object) => statesOf(object).includes(state));
  }

  async until(what: string, holds: (object: Stored) => boolean): Promise<void> {
    await this.user.until(this.resource, this.metadata, what, holds);
  }

  async gone(): Promise<void> {
    await (await this.user.watch(this.resource)).of(this.metadata.uid).gone();
  }

  async delete(): Promise<void> {
    await this.user.kube.delete(this.resource, this.metadata);
    await this.gone();
  }
}

/** Its phase, each condition's reason, and each condition as `Type=Status`. */
export function statesOf({ status }: Stored): (string | undefined)[] {
  const conditions = status?.conditions ?? [];
  return [status?.phase, ...conditions.flatMap(({ type, status, reason }) => [reason, `${type}=${status}`])];
}
