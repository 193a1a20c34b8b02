import { replicaSets } from '../api/core/apps.js';
import { type ApiResource, controllerOf, type KubeObject } from '../api/core/meta.js';
import type { Pod } from '../api/core/objects.js';
import type { RequestKind } from '../api/request.js';
import { Cache } from '../kube/cache.js';
import type { Watches } from '../kube/watches.js';

/** What is kept of a watched object. */
export interface Projection {
  /** Requests and related objects find each other by sharing a key. */
  keys: string[];
  /** The fields that matter, as plain data. A change to any other field wakes nothing. */
  fields: unknown;
  /** For a request whose steps are costly: how much longer to hold back signals about related objects. */
  settleMs?: number;
}

/** Which objects wake the workflows of one kind. */
export interface Routes<T extends KubeObject = KubeObject> {
  kind: RequestKind<T>;
  /** A request's own fields wake its own workflow. */
  project(request: T): Projection;
  related: Route[];
  /** Its clocks count only watched time, so a failure of one of its watches is an outage. */
  hasClocks?: boolean;
}

/** Starts caching related objects, and calls `wake` for each key of one that changes. Returns what it watches. */
export type Route = (
  watches: Watches,
  wake: (key: string, kind: string, timing: Timing) => void,
) => ApiResource;

export interface RouteOptions<T extends KubeObject> extends Timing {
  /** `undefined` for an object that can matter to no request. */
  project: (object: T) => Projection | undefined;
}

export interface Timing {
  /** For objects that change many times a second while a request runs: see `RateLimiter`. */
  rateLimited?: boolean;
  /** How long to hold the signal back, so that it can share one with the changes that follow. Default: 0. */
  settleMs?: number;
}

export function route<T extends KubeObject>(
  resource: ApiResource<T>,
  { project, ...timing }: RouteOptions<T>,
): Route {
  return (watches, wake) => {
    const onChange = (before?: Projection, after?: Projection): void => {
      const keys = new Set([...(before?.keys ?? []), ...(after?.keys ?? [])]);
      for (const key of keys) wake(key, resource.kind, timing);
    };
    watches.feed(resource, new Cache({ project, onChange }));
    return resource;
  };
}

/** The key that stands for one object. */
export function objectKey(kind: string, namespace: string | undefined, name: string): string {
  return `${kind}/${namespace ?? ''}/${name}`;
}

/** The `objectKey` of what a request acts on. */
export function targetKey<T extends KubeObject>(kind: RequestKind<T>, request: T): string {
  const [targetKind = '', name = ''] = kind.targetOf(request).split('/');
  return objectKey(targetKind, request.metadata.namespace, name);
}

/** The `objectKey`s of the workloads that a pod may belong to. */
export function workloadKeysOf(pod: Pod): string[] | undefined {
  const owner = controllerOf(pod);
  if (!owner) return undefined;
  const { namespace } = pod.metadata;
  if (owner.kind !== replicaSets.kind) return [objectKey(owner.kind, namespace, owner.name)];
  // A ReplicaSet is named after its Deployment, and a canary Deployment after its stable one.
  const withoutSuffix = (name: string): string => name.replace(/-[^-]*$/, '');
  const deployment = withoutSuffix(owner.name);
  return [deployment, withoutSuffix(deployment)].map((name) => objectKey('Deployment', namespace, name));
}
