import { type Change, edit } from '../../../api/core/change.js';
import { hasFinalizer, isDeleting } from '../../../api/core/meta.js';
import { FINALIZER, type ImageNamespace, PROJECT, type Status } from '../../../api/image-namespace/wire.js';
import { creationFailed, healthOf, isOurs, phaseOf } from '../lifecycle.js';
import { type Context, type Decision, type Registry, resultOf, withStatus } from './context.js';

/** Mirrors the registry namespace's health, and keeps its display name up to date. */
export async function check(step: Context): Promise<Decision> {
  const { object, observed } = step;
  if (isDeleting(object)) return { result: resultOf('ToDelete', object) };
  const held = await hold(step);
  if (phaseOf(object) === 'Pending') return { state: held, result: resultOf('ToCreate', object) };

  const registry = await observed.registry();
  const matches = await registry.matches();
  const intent = withStatus(step, healthOf(object, matches));
  const ours = matches.find((match) => isOurs(match, object));
  const displayName = object.spec?.displayName ?? '';
  const changes =
    ours && (ours.spec?.displayName ?? '') !== displayName
      ? edit(registry.resource, ours, (copy) => (copy.spec = { ...copy.spec, displayName }))
      : [];
  return { intent, changes, result: resultOf('Watching', intent) };
}

/**
 * Reads first, so that a second attempt adopts what the first has made.
 * `refusal` is the registry's answer to a create just now. Any other error leaves the object Pending.
 */
export async function create(step: Context, refusal?: string): Promise<Decision> {
  const { object, observed } = step;
  if (isDeleting(object) || phaseOf(object) !== 'Pending') return check(step);
  const held = await hold(step);
  const registry = await observed.registry();
  const matches = refusal === undefined && (await registry.seemsFree()) ? [] : await registry.matches();
  const end = (status: Status): Decision => {
    const state = withStatus(step, status);
    return { state, result: resultOf('Watching', state) };
  };
  const taken = `the tenant's registry already has a namespace "${object.metadata.name}", which is not this project's`;
  // One that is adopted may have another display name.
  if (matches.length > 0) return { ...end(healthOf(object, matches) ?? creationFailed(taken)), next: check };
  if (refusal !== undefined) return end(creationFailed(refusal));
  return {
    intent: held,
    changes: [creation(step, registry)],
    onError: ({ reason, message, cause }) => {
      if (['AlreadyExists', 'Invalid', 'BadRequest'].includes(reason))
        return { result: resultOf('ToCreate', object), next: (later) => create(later, message) };
      return ['Conflict', 'NotFound'].includes(reason) ? undefined : awaitRegistry(step, cause);
    },
    ...end({ phase: 'Available' }),
  };
}

/** Says why an object is still Pending, and fails the step. */
export function awaitRegistry({ object }: Context, error: unknown): Decision | undefined {
  if (!(error instanceof Error) || phaseOf(object) !== 'Pending') return undefined;
  const message = `Waiting for the registry's API: ${error.message}`;
  return {
    events: [{ type: 'Warning', reason: 'Waiting', message }],
    error,
    result: resultOf('ToCreate', object),
  };
}

function creation({ object: { metadata, spec }, settings }: Context, { resource, name }: Registry): Change {
  const { tenantID, displayName } = spec ?? {};
  const manifest = {
    metadata: { name, annotations: { [PROJECT]: metadata.namespace ?? '' } },
    spec: { name: metadata.name, tenantID, displayName, visibility: settings.registryVisibility },
  };
  return { do: 'create', resource, manifest };
}

/** Adds our finalizer to the state. TKEStack's server has one of its own on it from the start. */
async function hold({ state, observed }: Context): Promise<ImageNamespace> {
  if (!hasFinalizer(state, FINALIZER) && !(await observed.isAggregated()))
    (state.metadata.finalizers ??= []).push(FINALIZER);
  return state;
}
