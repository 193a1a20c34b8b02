import { isRecord } from './annotations.js';
import type { ApiResource, KubeObject, LabelSelector, ObjectMeta, ObjectName } from './meta.js';

/** A write that a pure rule asks for. `kube/changes.ts` makes it. */
export type Change =
  | { do: 'update'; resource: ApiResource; from: KubeObject; to: KubeObject }
  | { do: 'patchStatus'; resource: ApiResource; object: KubeObject; status: object }
  | { do: 'create'; resource: ApiResource; manifest: { metadata: Partial<ObjectMeta> } }
  /** Server-side apply, guarded by the object's version. */
  | { do: 'applyStatus'; resource: ApiResource; object: KubeObject; status: object; fieldManager: string }
  /** Puts the whole object to the `finalize` subresource. */
  | { do: 'finalize'; resource: ApiResource; object: KubeObject }
  /** With `ifUnchanged`, an object that has changed since it was read is left alone. */
  | { do: 'delete'; resource: ApiResource; object: KubeObject; graceSeconds?: number; ifUnchanged?: boolean };

type Marks = Record<string, string | undefined>;

export interface Selection {
  /** Default: all namespaces. */
  namespace?: string;
  /** Labels that must all match. */
  labels?: Record<string, string>;
  /**
   * It must also match one of these. They are listed in turn, and none is older than the one before, so an object
   * that is relabelled meanwhile from an earlier one to a later one is not missed.
   */
  anyOf?: LabelSelector[];
  /** Fields that must all match, such as `spec.nodeName`. */
  fields?: Record<string, string>;
  /** A selector of a CRD's `selectableFields`. It is left out where the server or the installed CRD has none. */
  preferably?: { field: string; is?: string; isNot?: string[] };
  /** For a list that may be a moment old. It comes from the API server's cache, and not from every object in etcd. */
  mayBeStale?: boolean;
  /** From that cache too, once it has caught up with this `resourceVersion` of an object of the same resource. */
  notOlderThan?: string;
}

/** The reads that a pure rule may ask for. */
export interface Reader {
  find<T extends KubeObject>(
    resource: ApiResource<T>,
    ref: ObjectName & { uid?: string },
  ): Promise<T | undefined>;
  list<T extends KubeObject>(resource: ApiResource<T>, selection: Selection): Promise<T[]>;
}

/** The update that `mutate` describes on a copy of the object, or none if it changes nothing. */
export function edit<T extends KubeObject>(
  resource: ApiResource<T>,
  from: T,
  mutate: (copy: T) => void,
): Change[] {
  // Most edits change nothing, which the plain text shows at a fraction of the cost.
  const text = JSON.stringify(from);
  const to = JSON.parse(text) as T;
  mutate(to);
  const isSame = JSON.stringify(to) === text || canonicalJson(from) === canonicalJson(to);
  return isSame ? [] : [{ do: 'update', resource, from, to }];
}

/** Sets annotations, and removes those given as `undefined`. */
export function annotate(resource: ApiResource, object: KubeObject, marks: Marks): Change[] {
  return edit(resource, object, (copy) => mark(copy, 'annotations', marks));
}

export function relabel(resource: ApiResource, object: KubeObject, marks: Marks): Change[] {
  return edit(resource, object, (copy) => mark(copy, 'labels', marks));
}

export function deletions(resource: ApiResource, objects: KubeObject[]): Change[] {
  return objects.map((object) => ({ do: 'delete', resource, object }));
}

export function withoutFinalizer(resource: ApiResource, object: KubeObject, finalizer: string): Change[] {
  return edit(resource, object, (copy) => dropFinalizer(copy, finalizer));
}

export function dropFinalizer({ metadata }: KubeObject, finalizer: string): void {
  metadata.finalizers &&= metadata.finalizers.filter((each) => each !== finalizer);
}

/** Sets labels or annotations, and removes those given as `undefined`. */
export function mark(
  { metadata }: { metadata: Partial<ObjectMeta> },
  field: 'labels' | 'annotations',
  marks: Marks,
): void {
  const kept = Object.entries({ ...metadata[field], ...marks }).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  metadata[field] = kept.length > 0 ? Object.fromEntries(kept) : undefined;
}

/** The same text for the same data, in whatever order its keys are. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) =>
    isRecord(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );
}
