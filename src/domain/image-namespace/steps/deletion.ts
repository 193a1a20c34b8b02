import { type Change, withoutFinalizer } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import {
  FINALIZER,
  imageNamespaces,
  type RegistryNamespace,
  SPEC_FINALIZER,
} from '../../../api/image-namespace/wire.js';
import { deletionFailed, isHeldByUs, isLingering, isOurs, phaseOf } from '../lifecycle.js';
import { type Context, type Decision, type Registry, resultOf, withStatus } from './context.js';

/** Deletes the registry namespace, if it is ours and empty. Repositories are never deleted. */
export async function remove(step: Context): Promise<Decision> {
  const { object, observed } = step;
  if (!isHeldByUs(object)) return { result: resultOf('ToFinalize', object) };
  const result = resultOf('ToDelete', object);
  if (phaseOf(object) !== 'Terminating')
    return { state: withStatus(step, { phase: 'Terminating' }), result, next: 'again' };

  const registry = await observed.registry();
  const seen = await findOurs(step, registry);
  const confirm = (refusal?: Error): Decision => ({
    result,
    next: (later) => confirmRemoval(later, registry, seen, refusal),
  });
  // Guarded by its version too: nothing else keeps a CRD's record from going just as it gets a repository.
  const changes = seen
    .filter((each) => !blockerOf(each))
    .map((each): Change => ({ do: 'delete', resource: registry.resource, object: each, ifUnchanged: true }));
  return { changes, onError: ({ cause }) => confirm(cause), ...confirm() };
}

/** Only its absence counts, since a delete can be answered as done and not be. */
async function confirmRemoval(
  step: Context,
  registry: Registry,
  seen: RegistryNamespace[],
  refusal?: Error,
): Promise<Decision> {
  const [left] = await findOurs(step, registry);
  if (!left) return { result: resultOf('ToFinalize', step.object) };
  const blocker = blockerOf(left);
  const hasChanged = seen.every(({ metadata }) => metadata.resourceVersion !== left.metadata.resourceVersion);
  // A lost race is no failure.
  if (hasChanged && !blocker && !refusal) return { result: resultOf('ToDelete', step.object) };
  const problem = blocker ?? refusal?.message ?? `${nameOf(left)} is still there after it was deleted`;
  const state = withStatus(step, deletionFailed(problem));
  // With no blocker, no change will tell us when to try again, so it is retried as any failed step is.
  const error = blocker ? undefined : (refusal ?? new Error(problem));
  return { state, error, result: resultOf('NotDeletable', state) };
}

/** Takes off our finalizer, and no other. */
export async function finalize(step: Context): Promise<Decision> {
  const { object, needs } = step;
  const changes = [
    await withoutSpecFinalizer(step),
    withoutFinalizer(imageNamespaces, object, FINALIZER),
  ].find(needs);
  if (changes) return { changes, result: resultOf('ToFinalize', object), next: 'again' };
  return {
    changes: isLingering(object) ? [{ do: 'delete', resource: imageNamespaces, object }] : [],
    result: { stage: 'Gone' },
  };
}

async function withoutSpecFinalizer({ object, observed }: Context): Promise<Change[]> {
  if (!object.spec?.finalizers?.includes(SPEC_FINALIZER)) return [];
  const finalizers = object.spec.finalizers.filter((each) => each !== SPEC_FINALIZER);
  const to = { ...object, spec: { ...object.spec, finalizers } };
  return (await observed.isAggregated())
    ? [{ do: 'finalize', resource: imageNamespaces, object: to }]
    : [{ do: 'update', resource: imageNamespaces, from: object, to }];
}

async function findOurs({ object }: Context, registry: Registry): Promise<RegistryNamespace[]> {
  return (await registry.matches()).filter((match) => isOurs(match, object));
}

function blockerOf(namespace: RegistryNamespace): string | undefined {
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
