import { type BatchRelease, batchReleases, Control } from '../../../api/batch-release/wire.js';
import { annotate, type Change } from '../../../api/core/change.js';
import { byAge, isDeleting } from '../../../api/core/meta.js';
import { releasePolicies, type ReleasePolicy } from '../../../api/release-policy/wire.js';
import { WORKLOAD_NAME_FIELD } from '../../../api/workload-ref.js';
import type { WorkloadType } from '../../../api/workloads.js';
import { isCondition } from '../../batch-release/condition.js';
import { pinOf } from '../../batch-release/pin.js';
import { readState } from '../../batch-release/status.js';
import { trafficOf } from '../../batch-release/traffic.js';
import type { Condition } from '../../conditions.js';
import { findEach, namesOf } from '../../core/current.js';
import { refersTo, workloadTypeOf } from '../../workloads/workload-ref.js';
import { markRejected } from '../../workloads/workload.js';
import { owningPolicyOf, pendingUndo } from '../lifecycle.js';
import { conditionDuring, noteRelease } from '../outcomes.js';
import { applierOf, conflictOf, nextOverrides } from '../overrides.js';
import { amendment, specProblem } from '../release.js';
import { forgive } from '../revisions.js';
import { withholdVerdict } from './applied.js';
import { betweenReleases } from './between.js';
import {
  again,
  conflictingOwner,
  type Context,
  type Decision,
  end,
  label,
  load,
  openRelease,
  ownReleases,
} from './context.js';
import { heedUndo } from './going-back.js';
import { heedPromoteNow } from './promote-now.js';

/** Follows the open release, or else keeps the workload held and starts one for a new revision. */
export async function govern(step: Context): Promise<Decision> {
  const { object: policy, state, observed, now } = step;
  if (isDeleting(policy)) return { result: { stage: 'Retiring' } };
  const { spec, metadata } = policy;
  const { target } = observed;
  const open = openRelease(step);
  for (const release of ownReleases(step)) noteRelease(state, release, now);
  state.activeRelease = open?.metadata.name;
  state.traffic = open && trafficOf(readState(open).record);

  const type = workloadTypeOf(spec.workloadRef);
  if (isCondition(type)) return end(step, { type: 'Stalled', ...type });
  const retry = metadata.annotations?.[Control.retry];
  if (retry !== undefined && retry !== state.observedRetry) return passOnRetry(step, type, open, retry);
  const problem = specProblem(spec, type)?.message;
  const invalid: Condition | undefined = problem
    ? { type: 'Stalled', reason: 'InvalidPolicy', message: problem }
    : undefined;
  const title = `${type.resource.kind} ${spec.workloadRef.name}`;

  const promoting = await heedPromoteNow(step, type, open);
  if (promoting) return promoting;

  if (open) {
    state.currentRevision = pinOf(open);
    const undoing = target && pendingUndo(policy) && heedUndo(step, await load(step, type, target), open);
    if (undoing) return undoing;
    const changes = target && owningPolicyOf(target) === undefined ? label(type, target, metadata.name) : [];
    if (invalid) return end(step, invalid, changes);
    if (state.observedGeneration !== metadata.generation) changes.push(...amendment(policy, open));
    // A release opens the hold itself, so only an applier counts as an override meanwhile.
    if (target && (applierOf(target, type) ?? state.overrides))
      state.overrides = nextOverrides(state, await load(step, type, target), type, now, false);
    const condition = conditionDuring(open);
    const withheld = condition.type === 'Stalled' && (await withholdVerdict(step, type, open));
    if (withheld) return { ...withheld, changes };
    const conflict = condition.type === 'Stalled' ? undefined : conflictOf(state, type, title);
    return end(step, conflict ?? condition, changes);
  }

  const owningPolicy = await findOwningPolicy(step, type);
  if (owningPolicy !== metadata.name) {
    const message = `${title} is under ReleasePolicy ${owningPolicy}`;
    return end(step, { type: 'Stalled', reason: 'DuplicatePolicy', message });
  }
  const owner = await conflictingOwner(step, type);
  if (target && !owner)
    return betweenReleases(step, { type, workload: await load(step, type, target), title, invalid });

  // Whoever has it next may leave it open, which is no override.
  state.heldBy = undefined;
  const waiting = owner
    ? {
        reason: 'WorkloadClaimed',
        message: `${title} has the open release ${owner}, which is not this policy's`,
      }
    : { reason: 'WorkloadNotFound', message: `${title}, which spec.workloadRef names, does not exist` };
  return end(step, invalid ?? { type: 'Reconciling', ...waiting });
}

/** It is on record once it is passed on, and before the release that it leads to can be rejected again. */
function passOnRetry(
  step: Context,
  type: WorkloadType,
  open: BatchRelease | undefined,
  retry: string,
): Decision {
  const { state, observed } = step;
  const { abort, overrides } = open ? readState(open).record : {};
  let changes: Change[] = [];
  if (open && (abort ?? overrides?.yielded))
    changes = annotate(batchReleases, open, { [Control.retry]: retry });
  if (!open && state.rejectedRevision !== undefined) {
    if (observed.target) changes = markRejected(type.resource, observed.target, undefined);
    forgive(state, state.rejectedRevision);
    state.rejectedRevision = undefined;
  }
  return { ...again(step, changes), state: { ...state, overrides: undefined, observedRetry: retry } };
}

/** Of several policies for one workload, the one on its label has it, or else the oldest. */
async function findOwningPolicy({ object: policy, observed }: Context, type: WorkloadType): Promise<string> {
  const { namespace, name, resourceVersion } = policy.metadata;
  const labelled = observed.target && owningPolicyOf(observed.target);
  if (labelled === name) return name;
  const workload = policy.spec.workloadRef.name;
  const isRival = ({ metadata, spec }: ReleasePolicy): boolean =>
    metadata.name !== name && refersTo(spec.workloadRef, type.resource, workload);
  // It has every policy that was created before this one.
  const cached = await observed.reader.list(releasePolicies, {
    namespace,
    preferably: { field: WORKLOAD_NAME_FIELD, is: workload },
    notOlderThan: resourceVersion,
  });
  const candidates = [labelled, ...namesOf(cached.filter(isRival))];
  const rivals = (await findEach(observed.reader, releasePolicies, namespace, candidates)).filter(isRival);
  const names = namesOf([policy, ...rivals].sort(byAge));
  return names.find((each) => each === labelled) ?? names[0] ?? name;
}
