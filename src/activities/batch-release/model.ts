import { createHash } from 'node:crypto';
import { planJson } from '../../api/batch-release/plan-json.js';
import { type BatchRelease, batchReleases, RELEASE_FINALIZER } from '../../api/batch-release/wire.js';
import type { KubeObject } from '../../api/core/meta.js';
import { isPromotedNow, withApprovals } from '../../domain/batch-release/approval.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { asksToKeepStrategy, NO_CONTROLS, readControls } from '../../domain/batch-release/controls.js';
import { isCompleted } from '../../domain/batch-release/lifecycle.js';
import { releaseLabels } from '../../domain/batch-release/neighbours.js';
import type { ObservedState } from '../../domain/batch-release/observed.js';
import { statedStable, withDeadline } from '../../domain/batch-release/pin.js';
import { isOwnedByRollout, readPlan } from '../../domain/batch-release/plan.js';
import type { ReleaseResult } from '../../domain/batch-release/result.js';
import type { State } from '../../domain/batch-release/state.js';
import {
  eventsOf,
  isOnlyRecounted,
  readState,
  transitions,
  writeState,
} from '../../domain/batch-release/status.js';
import type { Context } from '../../domain/batch-release/steps/context.js';
import { claimedTarget, statedTarget, targetProblem } from '../../domain/batch-release/target.js';
import { type Network, readNetwork } from '../../domain/traffic/network.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { loadWorkload } from '../../domain/workloads/index.js';
import type { Setting } from '../../domain/workloads/workload.js';
import { ignoring } from '../../kube/errors.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import type { ActivityContext } from '../engine/context.js';
import type { Model } from '../engine/model.js';
import { runChecks } from '../metric-check/measure.js';

/** How a release is stored. */
export const format = {
  load: readState,
  store: (release: BatchRelease, state: State, now: number): BatchRelease => ({
    ...release,
    status: writeState(release, state, now),
  }),
  eventsOf,
  transitions,
};

export const model: Model<Context, ReleaseResult> = {
  ...format,
  finalizer: RELEASE_FINALIZER,
  labels: releaseLabels,
  observe,
  mayDefer: isOnlyRecounted,
};

async function observe(
  release: BatchRelease,
  state: State,
  context: ActivityContext<BatchRelease>,
): Promise<ObservedState> {
  const { kube, now } = context;
  const annotateOnly = context.settings.kruiseRollouts === 'share';
  const { namespace } = release.metadata;
  const [stated, claimed] = [statedTarget(release), claimedTarget(state.record)];
  const target = claimed ?? (isCondition(stated) ? undefined : stated);
  const releasePlan = release.spec?.releasePlan;
  const written = readPlan(releasePlan);
  const plan =
    isCondition(written) || isOwnedByRollout(release)
      ? written
      : withApprovals(written, release, state.record);
  const batchCount = releasePlan?.batches?.length ?? 0;

  // Without its CRD there can be no such workload.
  const object =
    target && (await ignoring(kube.find(target.type.resource, { namespace, ...target }), 'ResourceAbsent'));
  const setting: Setting = {
    reader: kube,
    claimant: release.metadata,
    podMetadata: releasePlan?.patchPodTemplateMetadata,
    annotateOnly,
    isOwnedByRollout: isOwnedByRollout(release),
    keepsStrategy: asksToKeepStrategy(release) && !isOwnedByRollout(release) && !annotateOnly,
    isRouted: state.record.routing !== undefined,
    withAutoscalers: !isOwnedByRollout(release),
    stable: state.record.stable ?? statedStable(release),
    ailing: state.record.ailing,
    now,
  };
  const workload = object && (await loadWorkload(target.type, target.style, object, setting));
  const controls = isOwnedByRollout(release) ? NO_CONTROLS : readControls(release, batchCount);
  const skipped = isPromotedNow(release, state.record) && { soaks: [], checks: [], smokeTests: undefined };
  const reader = lenientReader(kube);
  let network: Promise<Network> | undefined;
  return {
    release,
    target,
    targetProblem: targetProblem(stated, claimed),
    workload,
    conflictingOwner: object && (await findConflictingOwner(context, object)),
    plan,
    controls: isCondition(controls) ? controls : { ...withDeadline(controls, release, workload), ...skipped },
    planHash: createHash('sha256').update(planJson(releasePlan)).digest('hex'),
    now,
    reader,
    mayRoute: context.settings.traffic,
    network: (named) => (network ??= readNetwork(reader, release.metadata, named)),
    measure: (round) => runChecks(context, round),
    serverTime: () => kube.now(),
    watchingSince: context.watchingSince,
    isFirst: context.isFirst,
  };
}

/** A claim counts while its release exists and has not completed. */
async function findConflictingOwner(
  { kube, ref }: ActivityContext<BatchRelease>,
  workload: KubeObject,
): Promise<string | undefined> {
  const claimant = claimantOf(workload);
  if (!claimant || claimant.uid === ref.uid) return undefined;
  const conflictingOwner = await kube.find(batchReleases, { namespace: ref.namespace, ...claimant });
  return conflictingOwner && !isCompleted(conflictingOwner) ? claimant.name : undefined;
}
