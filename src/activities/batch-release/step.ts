import { setTimeout as delay } from 'node:timers/promises';
import { addFinalizer, removeFinalizer } from '../../kube/finalizers.js';
import { untilChanged } from '../../kube/until-changed.js';
import { currentBatch } from '../../domain/batch-release/batch.js';
import { awaitNewsOfOutage, endless, gapBeforeRun, noteOutage } from '../../domain/batch-release/clock.js';
import { batchRelease, isCompleted } from '../../domain/batch-release/lifecycle.js';
import type { Progress, Stage } from '../../domain/batch-release/progress.js';
import { defersToRollouts } from '../../domain/batch-release/rollouts.js';
import { isSituation } from '../../domain/batch-release/condition.js';
import { readState, type State } from '../../domain/batch-release/state.js';
import { type Obstacle, steer } from '../../domain/batch-release/steering.js';
import {
  type BatchRelease,
  batchReleases,
  RELEASE_FINALIZER,
  ROLLOUTS_WEBHOOK,
} from '../../api/batch-release/wire.js';
import { isDeleting } from '../../api/core/meta.js';
import { type Context, Look } from './look.js';
import { keepStable, trimExcess } from './upkeep.js';

/** A step stays with a workload that keeps changing, since each wake-up of the workflow costs ten events. */
const STAY_AT_MOST_MS = 45_000;
/** Longer than the quiet after which the watcher signals at once again, so no change falls between the two. */
const STAY_IF_QUIET_MS = 1500;
/** Steps that stay must leave most of the worker's slots to other requests. */
const STAYING_AT_MOST = 32;

/**
 * - `again`: it has changed something, and wants a fresh look.
 * - `stay`: the workload may move at any moment. If it does not, the work is called once more, as `isQuiet`.
 * - Anything else ends the step, and is added to its result.
 */
export type Verdict = 'again' | 'stay' | Partial<Progress>;
export type Work = (look: Look, isQuiet: boolean) => Promise<Verdict>;

export type Step = (context: Context) => Promise<Progress>;

/** Makes steps that each check for outside changes first, and work only if the release is still at their stage. */
export function stepFactory(): (stage: Stage, work: Work) => Step {
  let staying = 0;

  async function stay({ context, facts: { workload } }: Look, lookMs: number): Promise<boolean> {
    if (!workload || staying >= STAYING_AT_MOST) return false;
    staying++;
    try {
      // A large workload takes long to read, and is then read less often.
      await delay(Math.min(lookMs, 500));
      return await untilChanged(
        context.kube,
        workload.pulse.resource,
        workload.pulse.object,
        STAY_IF_QUIET_MS,
      );
    } finally {
      staying--;
    }
  }

  return (stage, work) => async (context) => {
    if (await standsDown(context)) return { stage: 'Blocked', idle: true, reason: 'StandingDown' };
    const startedAt = performance.now();
    for (let isQuiet = false; ;) {
      const lookedAt = performance.now();
      const found = await context.read();
      if (!found) return { stage: 'Gone' };
      if (isCompleted(found) || !batchRelease.hasWork(found)) return completed(context, found);

      const release = await addFinalizer(context.kube, batchReleases, found, RELEASE_FINALIZER);
      const now = Math.round(context.now + lookedAt - startedAt);
      const look = await Look.take(context, release, now, context.settings.kruiseRollouts === 'share');
      discountOutages(look);
      const obstacle = steer(look.state, look.facts);
      let verdict: Verdict = {};
      if (await keepStable(look)) verdict = 'again';
      else if (obstacle) verdict = await keepHold(look, obstacle);
      else if (stageOf(look.state) === stage) verdict = await work(look, isQuiet);

      if (typeof verdict === 'object' || performance.now() - startedAt > STAY_AT_MOST_MS) {
        await look.save();
        if (isCompleted(look.release)) return completed(context, look.release);
        return { ...progressOf(look), ...(typeof verdict === 'object' && verdict) };
      }
      await look.saveWhatMatters();
      isQuiet = verdict === 'stay' && !(await stay(look, performance.now() - lookedAt));
    }
  };
}

async function standsDown(context: Context): Promise<boolean> {
  if (!(await defersToRollouts(context.kube, context.settings))) return false;
  const release = await context.read();
  if (!release || !batchRelease.hasWork(release)) return false;
  const message =
    `Leaving this release to Kruise Rollouts, since its MutatingWebhookConfiguration ${ROLLOUTS_WEBHOOK} exists. ` +
    'See --kruise-rollouts';
  await context.notify({ type: 'Warning', reason: 'StandingDown', message });
  return true;
}

/** Only one step is told of an outage, and it may be any of them: a fresh run's first is `claim`. */
function discountOutages({ context, state, facts: { controls } }: Look): void {
  const { clock } = state.record;
  if (!clock) return;
  if (context.outage) noteOutage(clock, isSituation(controls) ? endless(clock) : controls, context.outage);
  if (isSituation(controls)) return;
  noteOutage(clock, controls, gapBeforeRun(clock, controls, context.runStartedAt));
  awaitNewsOfOutage(clock, controls, Math.round(performance.timeOrigin));
}

async function keepHold(look: Look, { situation, keep }: Obstacle): Promise<Verdict> {
  const { state, facts } = look;
  const { record } = state;
  state.situation = situation;
  // The deadline counts only time in which the release could act.
  if (record.clock) record.clock.unreadySince = undefined;
  const allowance = keep?.allowance && { ...keep.allowance, alreadyThere: state.noNeedUpdate };
  const changed =
    keep &&
    facts.workload &&
    ((await look.apply(facts.workload.hold(allowance))) || (await trimExcess(look)));
  if (situation.reason === 'FieldConflict' && record.overrides) record.overrides.yielded = true;
  return changed ? 'again' : { stage: 'Blocked', idle: true };
}

/** Within a batch, only the step that verifies it can say more than `Upgrading`. */
function stageOf({ phase, record }: State): Stage {
  if (phase === 'Finalizing' || phase === 'Completed') return phase;
  if (record.abort) return 'Aborting';
  return phase === 'Preparing' ? phase : 'Upgrading';
}

function progressOf({ state, facts: { plan, workload } }: Look): Progress {
  const progress: Progress = { stage: stageOf(state), phase: state.phase, reason: state.situation?.reason };
  if (state.record.abort) return { ...progress, outcome: 'Aborted', message: state.record.abort.cause };
  if (state.phase !== 'Progressing' || !workload || isSituation(plan)) return progress;
  const { title, desired } = currentBatch(state, plan, workload);
  return { ...progress, batch: title, pods: desired, replicas: workload.replicas };
}

async function completed({ kube }: Context, release: BatchRelease): Promise<Progress> {
  if (isDeleting(release)) await removeFinalizer(kube, batchReleases, release, RELEASE_FINALIZER);
  const { phase, situation, record } = readState(release);
  const outcomes = {
    Promoted: 'Succeeded',
    RolledBack: 'Failed',
    Superseded: 'Cancelled',
    WorkloadGone: 'Failed',
    Deleted: 'Deleted',
  } as const;
  const ending = situation?.reason === 'RolledBack' ? 'RolledBack' : record.ending;
  const outcome = record.abort
    ? 'Aborted'
    : outcomes[ending ?? (isCompleted(release) ? 'Promoted' : 'Deleted')];
  return { stage: 'Completed', phase, outcome, message: record.abort?.cause ?? situation?.message };
}
