import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import { edit, mark } from '../../api/core/change.js';
import { byAge, isDeleting, type KubeObject } from '../../api/core/meta.js';
import { DEFAULT_HISTORY_LIMIT } from '../../api/release-policy/schema.js';
import { POLICY_LABEL } from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { isCompleted } from '../../domain/batch-release/lifecycle.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { readState } from '../../domain/batch-release/status.js';
import type { Condition } from '../../domain/conditions.js';
import { owningPolicyOf, type Progress } from '../../domain/release-policy/lifecycle.js';
import { conditionDuring, noteRelease } from '../../domain/release-policy/outcomes.js';
import { applierOf, conflictOf, forgivenAt, nextOverrides } from '../../domain/release-policy/overrides.js';
import { amendment, specProblem } from '../../domain/release-policy/release.js';
import { refersTo, workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import { markRejected } from '../../domain/workloads/workload.js';
import { addFinalizer } from '../../kube/finalizers.js';
import { betweenReleases, type Verdict } from './between.js';
import { type Context, Look } from './look.js';

/** A workload that needs more is being fought over, and its next change brings us back anyway. */
const LOOKS_AT_MOST = 10;

/** Follows the open release, or else keeps the workload held and starts one for a new revision. */
export async function govern(context: Context): Promise<Progress> {
  const { kube, resource, now } = context;
  for (let looks = 1; ; looks++) {
    const found = await context.read();
    if (!found) return { stage: 'Gone' };
    if (isDeleting(found)) return { stage: 'Retiring' };

    const look = await Look.take(context, await addFinalizer(kube, resource, found, POLICY_LABEL));
    const { releases, open } = look;
    for (const release of releases) noteRelease(look.status, release, now);
    look.status.activeRelease = open?.metadata.name;

    const verdict = await decide(look, open);
    if (verdict === 'again') {
      if (looks < LOOKS_AT_MOST) continue;
      return { stage: 'Governing', message: 'Another writer keeps changing the workload', until: now + 1000 };
    }
    await look.save(verdict);
    await prune(look, releases);
    const until = forgivenAt(look.status);
    return {
      stage: 'Governing',
      phase: verdict.reason,
      message: verdict.message,
      until: until && until > now ? until : undefined,
    };
  }
}

async function decide(look: Look, open: BatchRelease | undefined): Promise<Verdict> {
  const { spec, metadata } = look.policy;
  const type = workloadTypeOf(spec.workloadRef);
  if (isCondition(type)) return { type: 'Stalled', ...type };
  await passOnRetry(look, type, open);
  const problem = specProblem(spec, type)?.message;
  const invalid: Condition | undefined = problem
    ? { type: 'Stalled', reason: 'InvalidPolicy', message: problem }
    : undefined;
  const object = await look.findWorkload(type);
  const title = `${type.resource.kind} ${spec.workloadRef.name}`;

  if (open) {
    look.status.currentRevision = pinOf(open);
    if (object && owningPolicyOf(object) === undefined) await look.label(type, object, metadata.name);
    if (invalid) return invalid;
    if (look.status.observedGeneration !== metadata.generation)
      await look.apply(amendment(look.policy, open));
    const { status, context } = look;
    // A release opens the hold itself, so only an applier counts as an override meanwhile.
    if (object && (applierOf(object, type) ?? status.overrides))
      status.overrides = nextOverrides(status, await look.load(type, object), type, context.now, false);
    const condition = conditionDuring(open);
    return condition.type === 'Stalled' ? condition : (conflictOf(status, type, title) ?? condition);
  }

  const senior = await findSenior(look, type, object);
  if (senior)
    return {
      type: 'Stalled',
      reason: 'DuplicatePolicy',
      message: `${title} is under ReleasePolicy ${senior}`,
    };
  const rival = look.rival(type);
  if (object && !rival)
    return betweenReleases(look, { type, workload: await look.load(type, object), title, invalid });

  // Whoever has it next may leave it open, which is no override.
  look.status.heldBy = undefined;
  const waiting = rival
    ? {
        reason: 'WorkloadClaimed',
        message: `${title} has the open release ${rival}, which is not this policy's`,
      }
    : { reason: 'WorkloadNotFound', message: `${title}, which spec.workloadRef names, does not exist` };
  return invalid ?? { type: 'Reconciling', ...waiting };
}

async function passOnRetry(look: Look, type: WorkloadType, open: BatchRelease | undefined): Promise<void> {
  const retry = look.policy.metadata.annotations?.[Control.retry];
  if (retry === undefined || retry === look.status.observedRetry) return;
  const { abort, overrides } = open ? readState(open).record : {};
  if (open && (abort ?? overrides?.yielded))
    await look.apply(
      edit(batchReleases, open, (copy) => mark(copy, 'annotations', { [Control.retry]: retry })),
    );
  if (!open && look.status.rejectedRevision !== undefined) {
    const object = await look.findWorkload(type);
    if (object) await look.apply(markRejected(type.resource, object, undefined));
    look.status.rejectedRevision = undefined;
  }
  look.status.overrides = undefined;
  look.status.observedRetry = retry;
}

/** Of several policies for one workload, the one on its label has it, or else the oldest. */
async function findSenior(
  { context, policy }: Look,
  type: WorkloadType,
  object?: KubeObject,
): Promise<string | undefined> {
  const { namespace, name } = policy.metadata;
  const labelled = object && owningPolicyOf(object);
  if (labelled === name) return undefined;
  const names = (await context.kube.list(context.resource, { namespace }))
    .filter(({ spec }) => refersTo(spec.workloadRef, type.resource, policy.spec.workloadRef.name))
    .sort(byAge)
    .map(({ metadata }) => metadata.name);
  const senior = names.find((each) => each === labelled) ?? names[0];
  return senior === name ? undefined : senior;
}

/** Only once the status has their outcomes. */
async function prune({ context, policy }: Look, releases: BatchRelease[]): Promise<void> {
  const { historyLimit = DEFAULT_HISTORY_LIMIT } = policy.spec;
  const completed = releases.filter((release) => isCompleted(release) && !isDeleting(release));
  for (const { metadata } of completed.toReversed().slice(historyLimit))
    await context.kube.delete(batchReleases, metadata);
}
