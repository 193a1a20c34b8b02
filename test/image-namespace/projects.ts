import assert from 'node:assert/strict';
import type { Client } from '@temporalio/client';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import {
  aggregatedRegistryNamespaces,
  type ImageNamespace,
  imageNamespaces,
  type RegistryNamespace,
  registryNamespaces,
  type Status,
} from '../../src/api/image-namespace/wire.js';
import { requestRefOf, workflowIdOf } from '../../src/api/request.js';
import { imageNamespace } from '../../src/domain/image-namespace/lifecycle.js';
import { retryOnConflict } from '../../src/kube/errors.js';
import type { MergePatch } from '../../src/kube/merge-patch.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { eventually } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';
import { RequestRun } from '../support/time-skipping.js';

export const [PROJECT_A, PROJECT_B] = ['prj-a', 'prj-b'];
/** No operator serves it. */
export const UNSERVED = 'prj-unserved';
export const TENANT = 't';

/** What a user, or the registry, does to either server. Tests keep apart by their objects' names. */
export class Projects {
  readonly sandbox: Sandbox;
  readonly registry: ApiResource<RegistryNamespace>;

  constructor(
    readonly fixture: Fixture,
    readonly isAggregated = false,
  ) {
    this.sandbox = fixture.sandbox;
    this.registry = isAggregated ? aggregatedRegistryNamespaces : registryNamespaces;
  }

  /** An empty name asks for a generated one. */
  create(name: string, namespace = PROJECT_A, tenantID = TENANT): Promise<ImageNamespace> {
    return this.sandbox.kube.create(imageNamespaces, {
      metadata: { namespace, ...(name ? { name } : { generateName: 'imn-' }) },
      spec: { name, tenantID, displayName: 'Shown' },
    });
  }

  async available(...args: Parameters<Projects['create']>): Promise<ImageNamespace> {
    return this.reaches(await this.create(...args), 'Available');
  }

  read({ metadata }: ImageNamespace): Promise<ImageNamespace | undefined> {
    return this.sandbox.kube.find(imageNamespaces, metadata);
  }

  reaches(object: ImageNamespace, phase: string, message?: string): Promise<ImageNamespace> {
    return this.fixture.until(
      imageNamespaces,
      object.metadata,
      `to be ${phase}`,
      ({ metadata, status }) =>
        metadata.uid === object.metadata.uid &&
        status?.phase === phase &&
        (!message || status.message === message),
    );
  }

  delete({ metadata }: ImageNamespace): Promise<void> {
    return this.sandbox.kube.delete(imageNamespaces, metadata);
  }

  async gone(object: ImageNamespace): Promise<void> {
    await eventually(`${object.metadata.name} to go`, async () => !(await this.read(object)));
  }

  edit<T extends KubeObject>(
    resource: ApiResource<T>,
    { metadata }: T,
    patch: NoInfer<MergePatch<T>>,
    subresource?: 'status',
  ): Promise<T> {
    const { kube } = this.sandbox;
    return retryOnConflict(async () =>
      kube.patch(resource, await kube.get(resource, metadata), patch, subresource),
    );
  }

  /** Replaces the finalizers, in the list where this server keeps ours. */
  async setFinalizers(object: ImageNamespace, finalizers: string[]): Promise<void> {
    const now = (await this.read(object))!;
    if (this.isAggregated)
      await this.sandbox.kube.replace(
        imageNamespaces,
        { ...now, spec: { ...now.spec, finalizers } },
        'finalize',
      );
    else await this.edit(imageNamespaces, now, { metadata: { finalizers } });
  }

  finalizersOf({ metadata, spec }: ImageNamespace): string[] {
    return [...(metadata.finalizers ?? []), ...(spec?.finalizers ?? [])];
  }

  /** The registry namespaces of the object's tenant and name. */
  async records({ metadata, spec }: ImageNamespace): Promise<RegistryNamespace[]> {
    const all = await this.sandbox.kube.list(this.registry);
    return all.filter((each) => each.spec?.name === metadata.name && each.spec.tenantID === spec?.tenantID);
  }

  async record(object: ImageNamespace): Promise<RegistryNamespace> {
    const records = await this.records(object);
    assert.equal(records.length, 1);
    return records[0]!;
  }

  createRecord(name: string, projectName?: string): Promise<RegistryNamespace> {
    const annotations: Record<string, string> = projectName ? { projectName } : {};
    const metadata = { generateName: 'rns-', annotations };
    return this.sandbox.kube.create(this.registry, {
      metadata,
      spec: { name, tenantID: TENANT, displayName: 'Shown' },
    });
  }

  async deleteRecord(object: ImageNamespace): Promise<void> {
    await this.sandbox.kube.delete(this.registry, (await this.record(object)).metadata);
  }

  async report(object: ImageNamespace, status: MergePatch<RegistryNamespace>['status']): Promise<void> {
    await this.edit(this.registry, await this.record(object), { status }, 'status');
  }
}

export function runOf(client: Client, object: ImageNamespace): RequestRun {
  return new RequestRun(client.workflow.getHandle(workflowIdOf(requestRefOf(imageNamespace, object))));
}

export function assertStatus({ status }: ImageNamespace, expected: Status): void {
  const { lastTransitionTime, ...rest } = status ?? {};
  assert.deepEqual(rest, expected);
  assert.ok(Date.parse(lastTransitionTime ?? '') > 0);
}
