import type { ApiResource, KubeObject } from '../api/core/meta.js';
import type { KubeClient } from './client.js';

/** Resolves to true as soon as the object is no longer as it was read, and to false after `timeoutMs`. */
export async function untilChanged(
  kube: KubeClient,
  resource: ApiResource,
  { metadata: { namespace, name, resourceVersion: seen } }: KubeObject,
  timeoutMs: number,
): Promise<boolean> {
  const selection = { namespace, fields: { 'metadata.name': name } };
  // The object's own version may be too old to watch from, which a list's never is.
  const versions: string[] = [];
  const resourceVersion = await kube.listEach(resource, selection, ({ metadata }) =>
    versions.push(metadata.resourceVersion),
  );
  if (versions[0] !== seen) return true;

  const end = new AbortController();
  const timer = setTimeout(() => end.abort('timeout'), timeoutMs);
  try {
    await kube.withSignal(end.signal).watch(resource, selection, {
      resourceVersion,
      timeoutSeconds: Math.ceil(timeoutMs / 1000) + 1,
      onOpen: () => undefined,
      onEvent: ({ type }) => {
        if (type !== 'BOOKMARK') end.abort('changed');
      },
    });
  } catch (error) {
    if (!end.signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
  return end.signal.reason === 'changed';
}
