import { type BatchRelease, batchReleases } from '../../../api/batch-release/wire.js';
import { type Change, deletions, type Reader, relabel } from '../../../api/core/change.js';
import { isDeleting, type KubeObject } from '../../../api/core/meta.js';
import { SECOND } from '../../../api/core/time.js';
import type { MetricCheck } from '../../../api/metric-check/wire.js';
import { DEFAULT_HISTORY_LIMIT } from '../../../api/release-policy/schema.js';
import { POLICY_LABEL, type ReleasePolicy, type Status } from '../../../api/release-policy/wire.js';
import type { WorkloadType } from '../../../api/workloads.js';
import { isCompleted, isOpenOn } from '../../batch-release/lifecycle.js';
import { findOpenReleases } from '../../batch-release/neighbours.js';
import { type Condition, writeCondition } from '../../conditions.js';
import type { Decision as DecisionOf, StepContext } from '../../decision.js';
import { loadAsMarked } from '../../workloads/clearing.js';
import type { Workload } from '../../workloads/workload.js';
import type { PolicyResult } from '../lifecycle.js';
import { forgivenAt } from '../overrides.js';
import { byNumber, isOwn } from '../own-releases.js';

interface Observed {
  reader: Reader;
  /** Its open release, and those whose end is news or that may have to go. Others' may be among them. */
  releases: BatchRelease[];
  /** What `spec.workloadRef` names, if that exists. */
  target?: KubeObject;
  findCheck: (name: string) => Promise<MetricCheck | undefined>;
  isHeldOnAdmission: (workload: Workload, type: WorkloadType) => Promise<boolean>;
}

export type Context = StepContext<ReleasePolicy, Status, Observed>;
export type Decision = DecisionOf<Context, PolicyResult>;

/** Oldest first. */
export function ownReleases({ object, observed }: Context): BatchRelease[] {
  return observed.releases.filter((release) => isOwn(object, release)).sort(byNumber);
}

export function openRelease(step: Context): BatchRelease | undefined {
  return ownReleases(step).findLast((release) => !isCompleted(release));
}

/** While there is no open release of ours: another's. It drops its claim before its pods are through. */
export async function conflictingOwner(
  { object: { metadata, spec }, observed }: Context,
  { resource }: WorkloadType,
): Promise<string | undefined> {
  const { name } = spec.workloadRef;
  const sought = { namespace: metadata.namespace, name, resource, object: observed.target };
  const others = await findOpenReleases(observed.reader, { ...sought, exceptOf: metadata });
  return [...observed.releases.filter((each) => isOpenOn(each, resource, name)), ...others][0]?.metadata.name;
}

export function load(step: Context, type: WorkloadType, target: KubeObject): Promise<Workload> {
  const { object, state, observed, now } = step;
  const setting = { reader: observed.reader, claimant: object.metadata, stable: state.stableRevision, now };
  return loadAsMarked(type, target, setting);
}

export function label({ resource }: WorkloadType, target: KubeObject, name: string | undefined): Change[] {
  return relabel(resource, target, { [POLICY_LABEL]: name });
}

export function withCondition({ object, state, now }: Context, condition: Condition): Status {
  return { ...state, ...writeCondition(object, condition, now) };
}

/** Makes the changes, and reads again. A step that runs out of passes on the way is being fought. */
export function again({ now }: Context, changes: Change[]): Decision {
  const message = 'Another writer keeps changing the workload';
  return { changes, result: { stage: 'Governing', message, until: now + SECOND }, next: 'again' };
}

/** Makes the changes, and ends the step with this condition. */
export function end(step: Context, condition: Condition, changes: Change[] = []): Decision {
  const until = forgivenAt(step.state);
  const result: PolicyResult = {
    stage: 'Governing',
    phase: condition.reason,
    message: condition.message,
    until: until && until > step.now ? until : undefined,
  };
  // Old releases go only once the status has their outcomes.
  const pruning = prune(step);
  const next = pruning.length > 0 ? (): Decision => ({ changes: pruning, result }) : undefined;
  return { changes, state: withCondition(step, condition), result, next, carriesOver: true };
}

function prune(step: Context): Change[] {
  const completed = ownReleases(step).filter((release) => isCompleted(release) && !isDeleting(release));
  const kept = step.object.spec.historyLimit ?? DEFAULT_HISTORY_LIMIT;
  return deletions(batchReleases, completed.slice(0, Math.max(completed.length - kept, 0)));
}
