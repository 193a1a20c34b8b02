import type { Change } from '../../api/core/change.js';
import type { ApiResource, KubeObject, ObjectRef } from '../../api/core/meta.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { retryOnConflict } from '../../kube/errors.js';
import { removeFinalizer } from '../../kube/finalizers.js';
import type { Session } from '../session.js';

// Open requests go first, or an operator that comes back would put their marks on again.

export interface Step {
  description: string;
  /** May resolve to something that the user should know. */
  take: () => Promise<string | undefined>;
}

/** How a kind's requests and marks come off one of its targets. */
export interface Rescue {
  steps(session: Session, resource: ApiResource, object: KubeObject): Promise<Step[]>;
  /** What to say of a target that needs no step, if there is more than that. */
  describe?(kube: KubeClient, resource: ApiResource, object: KubeObject): Promise<string | undefined>;
}

export function dropping(
  kube: KubeClient,
  resource: ApiResource,
  { metadata }: KubeObject,
  ...finalizers: string[]
): Step {
  const take = async (): Promise<undefined> => {
    await kube.delete(resource, metadata);
    for (const finalizer of finalizers) {
      await retryOnConflict(async () => {
        const latest = await kube.find(resource, metadata);
        if (latest) await removeFinalizer(kube, resource, latest, finalizer);
      });
    }
  };
  return { description: `delete ${resource.kind} ${metadata.name}`, take };
}

/** Reads and writes until there is nothing left to write. */
export function converge(
  kube: KubeClient,
  resource: ApiResource,
  ref: ObjectRef,
  changesOf: (latest: KubeObject) => Change[] | Promise<Change[]>,
): Promise<undefined> {
  return retryOnConflict(async () => {
    let latest = await kube.find(resource, ref);
    while (latest && (await applyChanges(kube, await changesOf(latest))))
      latest = await kube.find(resource, ref);
    return undefined;
  });
}
