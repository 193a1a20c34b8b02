import { deployments, replicaSets } from '../api/core/apps.js';
import { type ApiResource, controllerOf, type KubeObject } from '../api/core/meta.js';
import { type Pod, pods } from '../api/core/objects.js';
import type { RequestKind } from '../api/request.js';
import type { Settings } from '../api/settings.js';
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
  /** For a request of a kind that `hasClocks`: one of them may be running. */
  isTimed?: boolean;
}

/** Which objects wake the workflows of one kind. */
export interface Routes<T extends KubeObject = KubeObject> {
  kind: RequestKind<T>;
  /** A request's own fields wake its own workflow. */
  project(request: T): Projection;
  related: Route[];
  /** More, which take rights that only some installations grant. */
  optional?(settings: Settings): Route[];
  /** Its clocks count only watched time, so a failure of one of its watches is an outage. */
  hasClocks?: boolean;
}

/** Starts caching related objects, and calls `wake` for each key of one that changes. Returns what it watches. */
export type Route = (
  watches: Watches,
  wake: (key: string, kind: string, timing: Timing) => void,
) => ApiResource[];

export interface Timing {
  /** For objects that change many times a second while a request runs: see `RateLimiter`. */
  rateLimited?: boolean;
  /** How long to hold the signal back, so that it can share one with the changes that follow. Default: 0. */
  settleMs?: number;
  /** How long the change takes to come into force. A step that reads sooner has not answered it. */
  takesEffectMs?: number;
}

export const AT_ONCE: Timing = {};

/** `project` gives `undefined` for an object that can matter to no request. */
export function route<T extends KubeObject>(
  resource: ApiResource<T>,
  timing: Timing,
  project: (object: T) => Projection | undefined,
): Route {
  return (watches, wake) => {
    const onChange = (before?: Projection, after?: Projection): void => {
      const keys = new Set([...(before?.keys ?? []), ...(after?.keys ?? [])]);
      for (const key of keys) wake(key, resource.kind, timing);
    };
    watches.feed(resource, new Cache({ project, onChange }));
    return [resource];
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

/** A pod's change wakes the `objectKey` of its controller, of that one's controller, and so on. With no fields, it counts as gone. */
export function podRoute(timing: Timing, fieldsOf: (pod: Pod) => unknown): Route {
  return (watches, wake) => {
    const onChange = (before?: Owned, after?: Owned): void => {
      // The set grows as it is read, and takes no owner twice, so a circle of them ends.
      const chain = new Set([before, after]);
      for (const each of chain) chain.add(each && owners.get(each.ownerUid));
      for (const key of new Set([...chain].flatMap((each) => each?.ownerKey ?? [])))
        wake(key, pods.kind, timing);
    };
    // An owner may be seen later than its pods, whose changes then went no further.
    const owners = new Cache<KubeObject, Owned>({
      project: ownerOf,
      onChange: (_, after) => onChange(after),
    });
    for (const resource of [replicaSets, deployments]) watches.feed(resource, owners);
    const project = (pod: Pod): Owned | undefined => {
      const fields = fieldsOf(pod);
      return fields === undefined ? undefined : ownerOf(pod, fields);
    };
    watches.feed(pods, new Cache({ project, onChange }));
    return [pods, replicaSets, deployments];
  };
}

interface Owned {
  ownerUid: string;
  ownerKey: string;
  fields: unknown;
}

function ownerOf(object: KubeObject, fields?: unknown): Owned | undefined {
  const owner = controllerOf(object);
  const { namespace } = object.metadata;
  return owner && { ownerUid: owner.uid, ownerKey: objectKey(owner.kind, namespace, owner.name), fields };
}
