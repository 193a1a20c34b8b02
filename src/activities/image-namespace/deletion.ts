import { isDeleting } from '../../api/core/meta.js';
import {
  FINALIZER,
  type ImageNamespace,
  type RegistryNamespace,
  SPEC_FINALIZER,
} from '../../api/image-namespace/wire.js';
import {
  deletionFailed,
  isHeldByUs,
  isLingering,
  isOurs,
  phaseOf,
  type Progress,
} from '../../domain/image-namespace/lifecycle.js';
import { servesFinalize } from '../../kube/discovery.js';
import { KubeError } from '../../kube/errors.js';
import { removeFinalizer } from '../../kube/finalizers.js';
import { Registry } from './registry.js';
import { at, type Context, moveTo } from './status.js';

/** Deletes the registry namespace, if it is ours and empty. Repositories are never deleted. */
export async function remove(context: Context): Promise<Progress> {
  const found = await context.read();
  if (!found) return { stage: 'Gone' };
  if (!isHeldByUs(found)) return at('ToFinalize', found);
  const object =
    phaseOf(found) === 'Terminating' ? found : await moveTo(context, found, { phase: 'Terminating' });

  const registry = await Registry.open(context.kube);
  const ours = async (): Promise<RegistryNamespace[]> =>
    (await registry.matches(object)).filter((match) => isOurs(match, object));
  let refusal: KubeError | undefined;
  const seen = await ours();
  for (const each of seen.filter((match) => !obstacleIn(match))) {
    // Guarded by its version too: nothing else keeps a CRD's record from going just as it gets a repository.
    await context.kube
      .delete(registry.resource, each.metadata, { ifUnchanged: each.metadata.resourceVersion })
      .catch((error: unknown) => {
        if (!(error instanceof KubeError)) throw error;
        refusal = error;
      });
  }

  // Only its absence counts, since a delete can be answered as done and not be.
  const [left] = await ours();
  if (!left) return at('ToFinalize', object);
  const obstacle = obstacleIn(left);
  const hasChanged = seen.every(({ metadata }) => metadata.resourceVersion !== left.metadata.resourceVersion);
  // A lost race is no failure.
  if (hasChanged && !obstacle && !refusal) return at('ToDelete', object);
  const problem = obstacle ?? refusal?.message ?? `${nameOf(left)} is still there after it was deleted`;
  const saved = await moveTo(context, object, deletionFailed(problem));
  // No change will tell us when to try again, so it is retried as any failed step is.
  if (!obstacle) throw refusal ?? new Error(problem);
  return at('NotDeletable', saved);
}

/** Takes off our finalizer, and no other. */
export async function finalize(context: Context): Promise<Progress> {
  const { kube, resource } = context;
  let object = await context.read();
  if (!object) return { stage: 'Gone' };
  const finalizers = object.spec?.finalizers?.filter((each) => each !== SPEC_FINALIZER);
  const released: ImageNamespace = { ...object, spec: { ...object.spec, finalizers } };
  if (finalizers?.length !== object.spec?.finalizers?.length) {
    object = (await servesFinalize(context.kube, context.resource))
      ? await kube.replace(resource, released, 'finalize')
      : await kube.patch(resource, object, { spec: { finalizers } });
  }
  object = await removeFinalizer(kube, resource, object, FINALIZER);
  if (isLingering(object)) await kube.delete(resource, context.ref);
  return { stage: 'Gone' };
}

function obstacleIn(namespace: RegistryNamespace): string | undefined {
  if ((namespace.status?.repoCount ?? 0) > 0)
    return `${nameOf(namespace)} still has repositories. Delete them first`;
  const holders = namespace.metadata.finalizers?.join(', ');
  return isDeleting(namespace) && holders
    ? `${nameOf(namespace)} is held by the finalizers ${holders}`
    : undefined;
}

function nameOf({ metadata, spec }: RegistryNamespace): string {
  return `${spec?.name ?? ''}(${metadata.name})`;
}
