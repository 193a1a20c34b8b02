import type { ApiResource, KubeObject } from '../api/core/meta.js';
import type { KubeClient } from './client.js';
import type { MergePatch } from './merge-patch.js';

// Both writes are guarded by the version that was read, so they cannot lose another controller's entry.

export async function addFinalizer<T extends KubeObject>(
  kube: KubeClient,
  resource: ApiResource<T>,
  object: T,
  finalizer: string,
  labels?: Record<string, string>,
): Promise<T> {
  const { finalizers = [], deletionTimestamp, labels: present } = object.metadata;
  const has = finalizers.includes(finalizer);
  const isLabelled = Object.entries(labels ?? {}).every(([key, value]) => present?.[key] === value);
  if ((has && isLabelled) || deletionTimestamp) return object;
  return kube.patch(resource, object, {
    metadata: { finalizers: has ? finalizers : [...finalizers, finalizer], labels },
  } as MergePatch<T>);
}

export async function removeFinalizer<T extends KubeObject>(
  kube: KubeClient,
  resource: ApiResource<T>,
  object: T,
  finalizer: string,
): Promise<T> {
  const { finalizers = [] } = object.metadata;
  if (!finalizers.includes(finalizer)) return object;
  const others = finalizers.filter((entry) => entry !== finalizer);
  return kube.patch(resource, object, { metadata: { finalizers: others } } as MergePatch<T>);
}
