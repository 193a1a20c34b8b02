import type { Reader } from '../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';

/** Those of these names that exist, as they are now. A cached list says which to read, at no cost to etcd. */
export async function findEach<T extends KubeObject>(
  reader: Reader,
  resource: ApiResource<T>,
  namespace: string | undefined,
  names: (string | undefined)[],
): Promise<T[]> {
  const distinct = [...new Set(names)].filter((name) => name !== undefined);
  const found = await Promise.all(distinct.map((name) => reader.find(resource, { namespace, name })));
  return found.filter((object) => object !== undefined);
}

export function namesOf(objects: KubeObject[]): string[] {
  return objects.map(({ metadata }) => metadata.name);
}
