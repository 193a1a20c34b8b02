import { annotate } from '../../../api/core/change.js';
import { byAge } from '../../../api/core/meta.js';
import { someOf } from '../../../api/core/names.js';
import { timestamp } from '../../../api/core/time.js';
import { NOTIFY } from '../../../api/notifications/wire.js';
import { type RunbookRun, runbookRuns, type Status } from '../../../api/runbook-run/wire.js';
import { runbooks } from '../../../api/runbook/wire.js';
import { groupsOf, hasUndo, stepsOf } from '../../runbook/plan.js';
import { isOpen, resultOf } from '../lifecycle.js';
import { hasEnded, hasPassed, runbookOf, stepsFor } from '../status.js';
import type { Outline } from '../tasks.js';
import { type Context, type Decision, end, RUNNING, stating } from './context.js';
import { freeze, whyUnguarded } from './freeze.js';
import { heedSteering, stoppedBy } from './steering.js';

/** Freezes the run and takes its locks. For one that is under way, it only tells where that stands. */
export async function begin(step: Context): Promise<Decision> {
  const { object: run, state, observed } = step;
  if (state.phase !== 'Pending') return { result: { ...resultOf(run), outline: outlineOf(state) } };
  heedSteering(step);
  if (state.stop) return end(step, 'Aborted', 'Aborted', `${stoppedBy(step)} before its first step`);
  if (state.runbook) return lock(step);

  const { namespace, annotations } = run.metadata;
  const runbook = await observed.reader.find(runbooks, { namespace, name: run.spec.runbook });
  if (!runbook)
    return end(step, 'Failed', 'RunbookNotFound', `spec.runbook: Runbook ${run.spec.runbook} does not exist`);
  // Nothing ties a run to its Runbook, which may be deleted under it, so it takes that one's receivers along.
  const receivers = annotations?.[NOTIFY] ?? runbook.metadata.annotations?.[NOTIFY];
  const changes = annotate(runbookRuns, run, { [NOTIFY]: receivers });
  if (step.needs(changes)) return { changes, result: resultOf(run), next: 'again' };

  const unguarded = await whyUnguarded(observed.reader, run, runbook);
  if (unguarded) return end(step, 'Failed', 'NotGuarded', `The run is refused: ${unguarded}`);
  const frozen = await freeze(observed.reader, observed.dryRun, run, runbook);
  if ('reason' in frozen) return end(step, 'Failed', frozen.reason, frozen.message);
  Object.assign(state, frozen);
  return lock(step);
}

/**
 * A run takes all of its locks at once, so none can wait for another that waits for it. It saves its claim before
 * it looks for the last time, so of two that claim together at least one sees the other, and the younger gives way.
 */
async function lock(step: Context): Promise<Decision> {
  const { object: run, state, now } = step;
  const rivals = await findRivals(step);
  const isHolding = (other: RunbookRun): boolean => other.status?.phase !== 'Pending';
  const ahead = rivals.find(isHolding) ?? rivals.find((other) => byAge(other, run) < 0);
  const rival = ahead ?? rivals.find((other) => other.status?.isClaiming);
  const hasClaimed = state.isClaiming === true || state.locks?.length === 0;
  state.isClaiming = ahead ? undefined : true;
  if (rival) {
    const shared = state.locks?.filter((name) => rival.status?.locks?.includes(name)) ?? [];
    const message = `Waiting for run ${rival.metadata.name}, which works on ${someOf(shared)}`;
    return stating(step, { type: 'Reconciling', reason: 'WaitingForLock', message });
  }

  const starting = { type: 'Reconciling', reason: RUNNING, message: 'Starting' } as const;
  if (!hasClaimed) return { ...stating(step, starting), next: 'again' };
  Object.assign(state, { phase: 'Running', isClaiming: undefined, startTime: timestamp(now) });
  const decision = stating(step, starting);
  return { ...decision, result: { ...decision.result, outline: outlineOf(state) } };
}

/** Oldest first. The list is a current one, which the claim depends on. */
async function findRivals({ object: { metadata }, state, observed }: Context): Promise<RunbookRun[]> {
  const locks = new Set(state.locks);
  if (locks.size === 0) return [];
  const preferably = { field: 'status.phase', isNot: ['Succeeded', 'Failed', 'Aborted'] };
  return (await observed.reader.list(runbookRuns, { namespace: metadata.namespace, preferably }))
    .filter((other) => other.metadata.uid !== metadata.uid && isOpen(other))
    .filter((other) => other.status?.locks?.some((name) => locks.has(name)))
    .sort(byAge);
}

function outlineOf(state: Status): Outline {
  const runbook = runbookOf(state);
  const names = (steps: typeof runbook.finally): string[][] =>
    groupsOf(steps).map((group) => group.map(({ name }) => name));
  return {
    steps: names(runbook.steps),
    finally: names(runbook.finally),
    undoable: stepsOf(runbook).flatMap((step) => (hasUndo(step) && !step.isFinal ? step.name : [])),
    concurrency: runbook.forEach?.concurrency ?? 1,
    targets: (state.targets ?? [])
      .filter((target) => !hasEnded(target))
      // Those under way first, so that each has a branch again.
      .sort((a, b) => Number(a.phase === 'Pending') - Number(b.phase === 'Pending'))
      .map(({ name, ending }) => {
        const done = stepsFor(state, name).flatMap((entry) =>
          hasPassed(entry) && !entry.isUndo ? entry.name : [],
        );
        return done.length > 0 && !ending ? { name, done } : { name };
      }),
  };
}
