import type { ApiResource } from '../../../api/core/meta.js';
import type { EventSpec } from '../../../api/core/objects.js';
import { timestamp } from '../../../api/core/time.js';
import type { ImageNamespace, RegistryNamespace, Status } from '../../../api/image-namespace/wire.js';
import type { Decision as DecisionOf, StepContext } from '../../decision.js';
import { type ImageNamespaceResult, phaseOf } from '../lifecycle.js';

/** What TKEStack's server, or our CRD, has under the tenant and the name of one ImageNamespace. */
export interface Registry {
  resource: ApiResource<RegistryNamespace>;
  /** For the one that we create. It makes a CRD refuse a second. TKEStack's server discards it, and checks by itself. */
  name: string;
  /** Whoever they are for. */
  matches: () => Promise<RegistryNamespace[]>;
  /** A cheap read that may be a moment old. It is enough before a create, which refuses a duplicate anyway. */
  seemsFree: () => Promise<boolean>;
}

interface Observed {
  registry: () => Promise<Registry>;
  /** Whether TKEStack's server has the ImageNamespace, and not our CRD. */
  isAggregated: () => Promise<boolean>;
}

export type Context = StepContext<ImageNamespace, ImageNamespace, Observed>;
export type Decision = DecisionOf<Context, ImageNamespaceResult>;

export function withStatus({ state, now }: Context, wanted: Status | undefined): ImageNamespace {
  const { phase, message, reason } = wanted ?? {};
  const { message: oldMessage = '', reason: oldReason = '' } = state.status ?? {};
  const isSame = phase === phaseOf(state) && (message ?? '') === oldMessage && (reason ?? '') === oldReason;
  return !wanted || isSame ? state : { ...state, status: { ...wanted, lastTransitionTime: timestamp(now) } };
}

export function resultOf(stage: ImageNamespaceResult['stage'], object: ImageNamespace): ImageNamespaceResult {
  return { stage, phase: phaseOf(object), message: object.status?.reason?.slice(0, 200) };
}

export function eventsOf(_: ImageNamespace | undefined, after: ImageNamespace): EventSpec[] {
  const { message, reason = '', lastTransitionTime } = after.status ?? {};
  const phase = phaseOf(after);
  // We write neither.
  if (phase === 'Pending' || !lastTransitionTime) return [];
  const text = message ? `${message}: ${reason}` : `The image namespace is ${phase}`;
  return [
    { type: message ? 'Warning' : 'Normal', reason: phase, message: text, occasion: lastTransitionTime },
  ];
}
