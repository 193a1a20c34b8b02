import { Annotation, Control } from '../../../api/batch-release/wire.js';
import { counted } from '../../../api/core/words.js';
import { ailingOf } from '../../workloads/health.js';
import { NOTHING_YET } from '../../workloads/workload.js';
import type { Reason } from '../condition.js';
import { stableOf, statedStable } from '../pin.js';
import { isOwnedByRollout } from '../plan.js';
import { labelNoNeedUpdate } from '../pod-labels.js';
import { enterBatch } from '../state.js';
import { claimRecord } from '../steering.js';
import { nameOf } from '../target.js';
import { vetChecks } from './checks.js';
import {
  again,
  awaitController,
  type Context,
  type Decision,
  endStep,
  validated,
  type Validated,
} from './context.js';
import { isolateStable } from './traffic.js';
import { trimExcess } from './upkeep.js';
import { awaitWindow } from './window.js';

const WAITING: readonly Reason[] = [
  'WaitingForNewRevision',
  'Paused',
  'InvalidCheck',
  'PrometheusUnreachable',
  'InvalidRoute',
  'InvalidSmokeTest',
  'RouteClaimed',
  'RouteNotAccepted',
  'WaitingForRoute',
  'WaitingForWindow',
];

/** Claims and holds the workload, and starts the first batch once there is a new revision. */
export async function claim(step: Context): Promise<Decision> {
  const { state } = step;
  const { record } = state;
  const observed = validated(step);
  const { release, workload, target, controls } = observed;
  if (workload.isTooNewToHold) return awaitController(step);
  record.workload ??= claimRecord(workload, target);
  if (!WAITING.some((reason) => reason === state.condition?.reason))
    state.condition = { reason: 'Claiming', message: `Claiming ${nameOf(target)}` };

  // No watcher can hold a workload in the same write that changes its template, so the hold comes first.
  const hasUpdate = isOwnedByRollout(release) || (record.stable ?? stableOf(release, workload)) !== undefined;
  const holding = again(step, workload.hold(hasUpdate ? NOTHING_YET : undefined));
  if (holding) return holding;
  if (!workload.hasCurrentStatus) return awaitController(step);

  if (!hasUpdate) {
    record.waited = true;
    const message = `Holding ${nameOf(target)}, and waiting for its template to change`;
    state.condition = { reason: 'WaitingForNewRevision', message };
    return endStep({ idle: true });
  }
  record.stable ??= stableOf(release, workload);
  if (!record.workload?.wasHeld && !record.waited && record.stable !== undefined) {
    const message = `${nameOf(target)} was already rolling, and is held at ${counted(workload.counts.updated, 'updated pod')}`;
    record.waited = true;
    return { events: [{ type: 'Warning', reason: 'HeldLate', message }], result: {}, next: 'again' };
  }
  // With no old pod at all it has woken from zero, and no batch has given its pods the revision.
  record.granted ??= workload.formerRevision === undefined ? 0 : workload.counts.updated;
  if (controls.paused) {
    const trimming = again(step, trimExcess(step));
    if (trimming) return trimming;
    state.condition = {
      reason: 'Paused',
      message: `The first batch starts when ${Control.paused} is removed`,
    };
    return endStep({ idle: true });
  }
  const objection = (await vetChecks(step)) ?? (await awaitWindow(step, 'The first batch'));
  if (objection) return again(step, trimExcess(step)) ?? endStep(objection);
  return (await isolateStable(step)) ?? start(step, observed);
}

async function start(step: Context, { release, workload, plan }: Validated): Promise<Decision> {
  const { state } = step;
  const { record } = state;
  const unmarking = again(step, workload.markRejected(undefined));
  if (unmarking) return unmarking;
  // A Rollout may create its release for a rollback that is already under way.
  const asksForBatches = Boolean(release.metadata.annotations?.[Annotation.rollbackInBatch]);
  if (isOwnedByRollout(release) && asksForBatches && workload.canRollBackInBatches) record.rollsBack = true;
  if (record.rollsBack) {
    const there = await workload.updatedPods();
    const labelling = plan.rolloutId && again(step, labelNoNeedUpdate(there, plan.rolloutId));
    if (labelling) return labelling;
    state.noNeedUpdate = plan.rolloutId ? there.length : workload.counts.updated;
  }

  record.revision = workload.revision;
  record.images = workload.images(record.stable, workload.revision);
  record.rolloutId = plan.rolloutId;
  const hasWoken = workload.formerRevision === undefined && statedStable(release) !== undefined;
  record.allowed = { updated: hasWoken && record.round === undefined ? 0 : workload.committed };
  record.ailing = isOwnedByRollout(release) ? undefined : await ailingOf(workload, step.observed.now);
  state.replicas = workload.replicas;
  Object.assign(state, workload.describe(record.stable));
  enterBatch(state, state.batch);
  return endStep();
}
