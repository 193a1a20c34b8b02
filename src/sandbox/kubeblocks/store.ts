import { type ApiResource, isDeleting, type KubeObject, refOf } from '../../api/core/meta.js';
import type { KubeClient, Manifest } from '../../kube/client.js';
import { diff, type MergePatch } from '../../kube/merge-patch.js';
import type { Sink } from '../../kube/reflector.js';
import { Label } from './wire.js';

/** The objects of one kind. Writes go through it, so a step always sees what the last one did. */
export class Store<T extends KubeObject & { status?: object }> implements Sink<T> {
  readonly #objects = new Map<string, T>();
  /** UIDs, so that a late answer or event brings nothing back. */
  readonly #gone = new Set<string>();
  readonly #deleted = new Set<string>();

  constructor(
    private readonly kube: KubeClient,
    readonly resource: ApiResource<T>,
    private readonly onChange: (object: T) => void,
  ) {}

  put(object: T): void {
    const { uid, resourceVersion } = object.metadata;
    const known = Number(this.#objects.get(uid)?.metadata.resourceVersion ?? 0);
    if (this.#gone.has(uid) || Number(resourceVersion) <= known) return;
    this.#objects.set(uid, object);
    this.onChange(object);
  }

  remove(uid: string): void {
    const object = this.#objects.get(uid);
    this.#objects.delete(uid);
    this.#gone.add(uid);
    if (object) this.onChange(object);
  }

  all(): T[] {
    return [...this.#objects.values()];
  }

  find(name: string, namespace?: string): T | undefined {
    return this.all().findLast(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
  }

  /** Those labelled with this Cluster and, if given, with this component. */
  of({ metadata: { namespace, name } }: KubeObject, component?: string): T[] {
    return this.all().filter(
      ({ metadata }) =>
        metadata.namespace === namespace &&
        metadata.labels?.[Label.cluster] === name &&
        (component === undefined || metadata.labels[Label.component] === component),
    );
  }

  isGoing(object: T): boolean {
    return isDeleting(object) || this.#deleted.has(object.metadata.uid);
  }

  create(manifest: Manifest<T>): Promise<T> {
    return this.#keep(this.kube.create(this.resource, manifest));
  }

  /** Writes what `mutate` changes in a copy, if anything. */
  async edit(object: T, mutate: (copy: T) => void): Promise<T> {
    const copy = structuredClone(object);
    mutate(copy);
    const patch: MergePatch<T> | undefined = diff(object, copy);
    return patch ? this.#keep(this.kube.patch(this.resource, object, patch)) : object;
  }

  setStatus(object: T, status: NonNullable<T['status']>): Promise<T> {
    return this.#keep(this.kube.setStatus(this.resource, object, status));
  }

  async delete(object: T): Promise<void> {
    if (this.isGoing(object)) return;
    await this.kube.delete(this.resource, refOf(object));
    this.#deleted.add(object.metadata.uid);
  }

  async #keep(write: Promise<T>): Promise<T> {
    const object = await write;
    this.put(object);
    return object;
  }
}
