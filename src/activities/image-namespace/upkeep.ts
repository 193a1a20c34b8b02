import { isDeleting } from '../../api/core/meta.js';
import { FINALIZER, type ImageNamespace, type RegistryNamespace } from '../../api/image-namespace/wire.js';
import {
  creationFailed,
  healthOf,
  isOurs,
  phaseOf,
  type Progress,
} from '../../domain/image-namespace/lifecycle.js';
import { servesFinalize } from '../../kube/discovery.js';
import { hasReason, messageOf } from '../../kube/errors.js';
import { addFinalizer } from '../../kube/finalizers.js';
import { Registry } from './registry.js';
import { at, type Context, moveTo } from './status.js';

/** Mirrors the registry namespace's health, and keeps its display name up to date. */
export async function check(context: Context): Promise<Progress> {
  const found = await context.read();
  if (!found) return { stage: 'Gone' };
  if (isDeleting(found)) return at('ToDelete', found);
  const object = await hold(context, found);
  if (phaseOf(object) === 'Pending') return at('ToCreate', object);

  const registry = await Registry.open(context.kube);
  const matches = await registry.matches(object);
  const health = healthOf(object, matches);
  const saved = health ? await moveTo(context, object, health) : object;
  const ours = matches.find((match) => isOurs(match, object));
  const displayName = object.spec?.displayName ?? '';
  if (ours && (ours.spec?.displayName ?? '') !== displayName)
    await context.kube.patch(registry.resource, ours, { spec: { displayName } });
  return at('Watching', saved);
}

/** Looks first, so that a second attempt adopts what the first has made. */
export async function create(context: Context): Promise<Progress> {
  const found = await context.read();
  if (!found || isDeleting(found) || phaseOf(found) !== 'Pending') return check(context);
  const object = await hold(context, found);
  try {
    const outcome = await ensure(context, object);
    const status = typeof outcome === 'string' ? creationFailed(outcome) : healthOf(object, [outcome]);
    return at('Watching', status ? await moveTo(context, object, status) : object);
  } catch (error) {
    if (!hasReason(error, 'Conflict', 'NotFound'))
      await context.recordEvent({
        type: 'Warning',
        reason: 'Waiting',
        message: `Waiting for the registry's API: ${messageOf(error)}`,
      });
    throw error;
  }
}

/** Text is the registry's refusal. Any other error leaves the object Pending. */
async function ensure(
  { kube, settings }: Context,
  object: ImageNamespace,
): Promise<RegistryNamespace | string> {
  const registry = await Registry.open(kube);
  const existing = async (): Promise<RegistryNamespace | string | undefined> => {
    const matches = await registry.matches(object);
    const taken = `the tenant's registry already has a namespace "${object.metadata.name}", which is not this project's`;
    return matches.find((match) => isOurs(match, object)) ?? (matches.length > 0 ? taken : undefined);
  };
  try {
    const found = (await registry.seemsFree(object)) ? undefined : await existing();
    return found ?? (await registry.create(object, settings));
  } catch (error) {
    if (!hasReason(error, 'AlreadyExists', 'Invalid', 'BadRequest')) throw error;
    return (await existing()) ?? messageOf(error);
  }
}

/** TKEStack's server has a finalizer of its own on it from the start. */
async function hold({ kube, resource }: Context, object: ImageNamespace): Promise<ImageNamespace> {
  if (object.metadata.finalizers?.includes(FINALIZER)) return object;
  return (await servesFinalize(kube, resource)) ? object : addFinalizer(kube, resource, object, FINALIZER);
}
