import type * as k8s from '@kubernetes/client-node';

/** A client-node model as it is on the wire, where timestamps are strings. */
export type Wire<T> = T extends Date ? string : T extends object ? { [K in keyof T]: Wire<T[K]> } : T;

/** The same, with the fields `K` that the API server always sets. */
export type WireWith<T, K extends keyof T> = Wire<T & Required<Pick<T, K>>>;

export type IntOrString = k8s.IntOrString;
export type LabelSelector = Wire<k8s.V1LabelSelector>;
export type OwnerReference = Wire<k8s.V1OwnerReference>;

/** Metadata of an object that the API server has stored. */
export type ObjectMeta = WireWith<k8s.V1ObjectMeta, 'name' | 'uid' | 'resourceVersion' | 'creationTimestamp'>;

export interface KubeObject {
  apiVersion?: string;
  kind?: string;
  metadata: ObjectMeta;
}

/** A client-node model of a kind, as the API server has stored it. */
export type Stored<T, K extends keyof T = never> = KubeObject & Omit<WireWith<T, K>, 'metadata'>;

/** Where the API server keeps objects of type `T`. */
export interface ApiResource<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Never set: it only carries the type of the objects. */
  readonly objectType?: T;
}

export function namespaced<T extends KubeObject>(
  apiVersion: string,
  kind: string,
  plural = `${kind.toLowerCase()}s`,
): ApiResource<T> {
  return { apiVersion, kind, plural, namespaced: true };
}

export function clusterScoped<T extends KubeObject>(...names: Parameters<typeof namespaced>): ApiResource<T> {
  return { ...namespaced<T>(...names), namespaced: false };
}

export interface ObjectName {
  namespace?: string;
  name: string;
}

/** One object, as distinct from any later one of the same name. */
export interface ObjectRef extends ObjectName {
  uid: string;
}

export function refOf({ metadata: { namespace, name, uid } }: KubeObject): ObjectRef {
  return { namespace, name, uid };
}

export function keyOf({ namespace, name }: ObjectName): string {
  return namespace === undefined ? name : `${namespace}/${name}`;
}

export function isDeleting({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

export function hasFinalizer({ metadata }: KubeObject, finalizer: string): boolean {
  return metadata.finalizers?.includes(finalizer) ?? false;
}

/** Makes `owner` the controller of the object that has it. */
export function ownedBy(
  { apiVersion, kind }: ApiResource,
  { name, uid }: { name: string; uid: string },
): OwnerReference {
  return { apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true };
}

/** The older first. Those of one second are in the order of their names, which every reader agrees on. */
export function byAge({ metadata: a }: KubeObject, { metadata: b }: KubeObject): number {
  return a.creationTimestamp.localeCompare(b.creationTimestamp) || a.name.localeCompare(b.name);
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((owner) => owner.controller);
}
