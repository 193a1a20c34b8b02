import type { BatchRelease } from '../../../api/batch-release/wire.js';
import { SECOND } from '../../../api/core/time.js';
import type { WorkloadType } from '../../../api/workloads.js';
import { pinOf } from '../../batch-release/pin.js';
import { readState } from '../../batch-release/status.js';
import { type Context, type Decision, load } from './context.js';

/**
 * Whoever has just applied a fix or a revert would take the verdict of the release before for its own.
 * So the new generation stays unobserved until that release has seen the template, which ends it.
 */
export async function withholdVerdict(
  step: Context,
  type: WorkloadType,
  stalled: BatchRelease,
): Promise<Decision | undefined> {
  const { object: policy, state, observed, now } = step;
  if (!observed.target || state.observedGeneration === policy.metadata.generation) return undefined;
  const { hasCurrentStatus, revision } = await load(step, type, observed.target);
  const { abort, stable } = readState(stalled).record;
  const isSeen = revision === pinOf(stalled) || (abort?.rewritten && revision === stable);
  if (hasCurrentStatus && isSeen) return undefined;
  const message = `Waiting for release ${stalled.metadata.name} to see what was applied`;
  // The workload's status does not wake a policy that has an open release.
  return {
    state,
    result: { stage: 'Governing', message, until: hasCurrentStatus ? undefined : now + SECOND },
  };
}
