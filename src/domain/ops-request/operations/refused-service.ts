import type { Change } from '../../../api/core/change.js';
import { SECOND } from '../../../api/core/time.js';
import { quoted } from '../../core/pod-cause.js';
import { applyFailureOf } from '../cause.js';
import type { ObservedState } from '../observed.js';
import type { Tracking } from './operation.js';

// A dry run misses some refusals, such as of a node port out of range. KubeBlocks then acts on no change to the
// Cluster until the Service is out of its spec.

const REFUSED = { type: 'Exposing', status: 'False', reason: 'ServiceRefused' } as const;
const TIME_TO_RECOVER_MS = 15 * SECOND;

/**
 * How the request goes on if there is a `refusal` of one of its Services, or was: the reason is saved, `takeBack` is
 * written, and it fails once KubeBlocks has recovered, lest the next request take the complaint for its own.
 */
export function trackRefusal(
  observed: ObservedState,
  refusal: string | undefined,
  takeBack: Change[],
): Tracking | undefined {
  const saved = observed.request.status?.conditions?.find(({ reason }) => reason === REFUSED.reason);
  const message = saved?.message ?? refusal;
  if (message === undefined) return undefined;

  const conditions = [{ ...REFUSED, message }];
  const waitingFor = 'KubeBlocks to recover from the Service that was refused';
  if (takeBack.length > 0)
    return { conditions, waitingFor, move: { summary: 'Take back what was refused', changes: takeBack } };
  const recheckAt = (saved ? Date.parse(saved.lastTransitionTime) : observed.now) + TIME_TO_RECOVER_MS;
  if (applyFailureOf(observed.cluster) && observed.now < recheckAt)
    return { conditions, waitingFor, recheckAt };
  return { result: { failure: `${message}. What could not be applied is out of the Cluster's spec again` } };
}

/** What the Cluster says of a Service that is `missing`. */
export function refusalOf({ cluster, startedAt }: ObservedState, missing: string[]): string | undefined {
  const { message = '', lastTransitionTime = '' } = applyFailureOf(cluster) ?? {};
  const isNamed = (name: string): boolean =>
    ['invalid', 'forbidden'].some((word) => message.includes(`"${name}" is ${word}`));
  // A webhook names no object, nor does a range of ports or addresses that is full.
  const isDenied =
    /denied the request|failed to allocate/.test(message) && Date.parse(lastTransitionTime) >= startedAt;
  return missing.some((name) => isDenied || isNamed(name)) ? quoted(message) : undefined;
}
