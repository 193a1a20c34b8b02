import { timestamp } from '../../api/core/time.js';
import type { ImageNamespace, Status } from '../../api/image-namespace/wire.js';
import { phaseOf, type Progress } from '../../domain/image-namespace/lifecycle.js';
import type { ActivityContext } from '../engine/context.js';

export type Context = ActivityContext<ImageNamespace>;

/** Guarded by the version that was read, so it can never undo `Terminating`. */
export async function moveTo(
  context: Context,
  object: ImageNamespace,
  { phase = '', message = '', reason = '' }: Status,
): Promise<ImageNamespace> {
  const { message: oldMessage = '', reason: oldReason = '' } = object.status ?? {};
  if (phase === phaseOf(object) && message === oldMessage && reason === oldReason) return object;
  const status = {
    phase,
    ...(message && { message }),
    ...(reason && { reason }),
    lastTransitionTime: timestamp(context.now),
  };
  const saved = await context.kube.setStatus(context.resource, object, status);
  await context.recordEvent({
    type: message ? 'Warning' : 'Normal',
    reason: phase,
    message: message ? `${message}: ${reason}` : `The image namespace is ${phase}`,
    occasion: saved.metadata.resourceVersion,
  });
  return saved;
}

export function at(stage: Progress['stage'], object: ImageNamespace): Progress {
  return { stage, phase: phaseOf(object), message: object.status?.reason?.slice(0, 200) };
}
