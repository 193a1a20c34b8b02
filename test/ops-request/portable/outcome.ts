import type { ApiResource, KubeObject } from '../../../src/api/core/meta.js';
import { type Pod, pods } from '../../../src/api/core/objects.js';
import { Label, type Phase, type Status } from '../../../src/api/ops-request/wire.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import type { TestRequest } from '../fixture/request.js';

/** A request's end, and its Cluster's objects at that very write. A later read would hide an outcome that came early. */
export interface Outcome {
  status: Status;
  /** Sorted by name. */
  pods: Pod[];
  list: <T extends KubeObject>(resource: ApiResource<T>) => Promise<T[]>;
}

export async function outcomeOf(request: TestRequest, phase: Phase = 'Succeed'): Promise<Outcome> {
  await request.phase(phase);
  const { metadata, status } = request.versions.find((version) => version.status?.phase === phase)!;
  const { kube, namespace } = request.fixture;
  async function list<T extends KubeObject>({ apiVersion, plural }: ApiResource<T>): Promise<T[]> {
    // The sandbox has one etcd, so the versions of all kinds lie on one line.
    const query = { resourceVersion: metadata.resourceVersion, resourceVersionMatch: 'Exact' };
    const path = `/${apiVersion.includes('/') ? 'apis' : 'api'}/${apiVersion}/namespaces/${namespace}/${plural}`;
    const { items } = await kube.request<{ items: T[] }>({ method: 'GET', path, query });
    return items.filter(
      ({ metadata: { name, labels } }) => (labels?.[Label.cluster] ?? name) === request.clusterName,
    );
  }
  return { status: status!, pods: await list(pods), list };
}

/** Such as `main-0` for each pod that is ready, and `main-0 (unready)` for any other. */
export function census(all: Pod[]): string[] {
  return all.map((pod) => {
    const { name, labels, deletionTimestamp } = pod.metadata;
    const short = name.replace(`${labels?.[Label.cluster]}-`, '');
    return isPodReady(pod) && !deletionTimestamp ? short : `${short} (unready)`;
  });
}

export function uidsOf(all: Pod[]): string[] {
  return all.map(({ metadata }) => metadata.uid);
}

export function rolesOf(all: Pod[]): (string | undefined)[] {
  return all.map(({ metadata }) => metadata.labels?.[Label.role]);
}

/** Each as `group objectKey status`, sorted. */
export function itemsOf({ components }: Status, component = 'main'): string[] {
  const details = components?.[component]?.progressDetails ?? [];
  return details
    .map(({ group, objectKey, status }) => [group, objectKey, status].filter(Boolean).join(' '))
    .sort();
}
