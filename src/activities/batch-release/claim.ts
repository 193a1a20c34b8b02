import { ailingOf } from '../../domain/workloads/health.js';
import { stableOf, statedStable } from '../../domain/batch-release/pin.js';
import { isManaged } from '../../domain/batch-release/plan.js';
import { labelNoNeedUpdate } from '../../domain/batch-release/pod-labels.js';
import { claimRecord } from '../../domain/batch-release/steering.js';
import { nameOf } from '../../domain/batch-release/target.js';
import { enterBatch } from '../../domain/batch-release/transitions.js';
import { Annotation, Control, type Reason } from '../../api/batch-release/wire.js';
import { NOTHING_YET } from '../../domain/workloads/workload.js';
import { vetChecks } from './checks.js';
import type { Look } from './look.js';
import { awaitController, type Sound, sound } from './sound.js';
import type { Verdict } from './step.js';
import { trimExcess } from './upkeep.js';

const WAITING: readonly Reason[] = [
  'WaitingForNewRevision',
  'Paused',
  'InvalidCheck',
  'PrometheusUnreachable',
];

/** Claims and holds the workload, and starts the first batch once there is a new revision. */
export async function claim(look: Look, isQuiet: boolean): Promise<Verdict> {
  const { state } = look;
  const { record } = state;
  const facts = sound(look);
  const { release, workload, target, controls } = facts;
  record.workload ??= claimRecord(workload, target);
  state.situation = isFirstTime(look)
    ? { reason: 'Claiming', message: `Claiming ${nameOf(target)}` }
    : state.situation;

  // No watcher can hold a workload in the same write that changes its template, so the hold comes first.
  const hasUpdate = isManaged(release) || (record.stable ?? stableOf(release, workload)) !== undefined;
  if (await look.apply(workload.hold(hasUpdate ? NOTHING_YET : undefined))) return 'again';
  if (!workload.isSettled) return awaitController(look, isQuiet);

  if (!hasUpdate) {
    record.waited = true;
    const message = `Holding ${nameOf(target)}, and waiting for its template to change`;
    state.situation = { reason: 'WaitingForNewRevision', message };
    return { idle: true };
  }
  record.stable ??= stableOf(release, workload);
  if (!record.workload?.wasHeld && !record.waited && record.stable !== undefined) {
    const message = `${nameOf(target)} was already rolling, and is held at ${workload.counts.updated} updated pods`;
    await look.context.notify({ type: 'Warning', reason: 'HeldLate', message });
    record.waited = true;
  }
  // With no old pod at all it has woken from zero, and no batch has given its pods the revision.
  record.granted ??= workload.formerRevision === undefined ? 0 : workload.counts.updated;
  if (controls.paused) {
    if (await trimExcess(look)) return 'again';
    state.situation = {
      reason: 'Paused',
      message: `The first batch starts when ${Control.paused} is removed`,
    };
    return { idle: true };
  }
  const objection = await vetChecks(look);
  if (objection) return (await trimExcess(look)) ? 'again' : objection;
  return start(look, facts);
}

function isFirstTime({ state: { situation } }: Look): boolean {
  return !WAITING.some((reason) => reason === situation?.reason);
}

async function start(look: Look, { release, workload, plan }: Sound): Promise<Verdict> {
  const { state } = look;
  const { record } = state;
  if (await look.apply(workload.markRejected(undefined))) return 'again';
  // A Rollout may create its release for a rollback that is already under way.
  const asksForBatches = Boolean(release.metadata.annotations?.[Annotation.rollbackInBatch]);
  if (isManaged(release) && asksForBatches && workload.canRollBackInBatches) record.rollsBack = true;
  if (record.rollsBack) {
    const there = await workload.updatedPods();
    if (plan.rolloutId && (await look.apply(labelNoNeedUpdate(there, plan.rolloutId)))) return 'again';
    state.noNeedUpdate = plan.rolloutId ? there.length : workload.counts.updated;
  }

  record.revision = workload.revision;
  record.rolloutId = plan.rolloutId;
  const hasWoken = workload.formerRevision === undefined && statedStable(release) !== undefined;
  record.allowed = { updated: hasWoken && record.round === undefined ? 0 : workload.committed };
  record.ailing = isManaged(release) ? undefined : await ailingOf(workload, look.facts.now);
  state.replicas = workload.replicas;
  Object.assign(state, workload.describe(record.stable));
  enterBatch(state, state.batch);
  return {};
}
