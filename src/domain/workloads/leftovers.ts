import type { Style } from '../../api/batch-release/wire.js';
import { deployments } from '../../api/core/apps.js';
import type { Change, Reader } from '../../api/core/change.js';
import { findAutoscalers, restoreAutoscalers, type ScaleTarget } from './autoscalers.js';
import type { Claimant } from './claim.js';
import { findCanaries, freeCanaries, removeCanaries } from './deployment-canary.js';

export interface Release {
  workload: ScaleTarget;
  style: Style;
  claimant: Claimant;
  /** A Rollout still routes traffic to its canary, and deletes the release when it no longer does. */
  keepCanary?: boolean;
}

/** The changes that clear what a style puts beside the workload. It needs only the workload's name, since that may be gone. */
export async function leftovers(reader: Reader, release: Release): Promise<Change[]> {
  const { workload, style, claimant, keepCanary } = release;
  const canaries = style === 'Canary' ? await findCanaries(reader, workload, claimant) : [];
  const hasAutoscalers = style === 'BlueGreen' || workload.kind === deployments.kind;
  return [
    ...(keepCanary ? freeCanaries : removeCanaries)(canaries),
    ...(hasAutoscalers ? restoreAutoscalers(await findAutoscalers(reader, workload), workload.name) : []),
  ];
}
