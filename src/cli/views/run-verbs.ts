import { annotate, type Change } from '../../api/core/change.js';
import { someOf } from '../../api/core/names.js';
import { type RunbookRun, runbookRuns, type Status, Steer } from '../../api/runbook-run/wire.js';
import { isOpen } from '../../domain/runbook-run/lifecycle.js';
import {
  findStep,
  plannedStep,
  runbookOf,
  titleOfStep,
  WAITING_FOR_WINDOW,
} from '../../domain/runbook-run/status.js';
import { asksToAbort, heldSteps, isAsked, refusalOf } from '../../domain/runbook-run/steps/steering.js';
import { stepsOf } from '../../domain/runbook/plan.js';
import type { KubeClient } from '../../kube/client.js';
import { overriding } from './override.js';
import { decide } from './run-approval.js';
import { type Answer, type KindView, NO_CHANGE, type Steering } from './view.js';

export const runVerbs: KindView<RunbookRun>['verbs'] = {
  approve: (run, kube, options) => decide('Approve', open(run), kube, options),
  reject: (run, kube, options) => decide('Reject', open(run), kube, options),
  retry: (run, kube) => goOn('retry', run, kube),
  skip: (run, kube) => goOn('skip', run, kube),
  abort,
  cancel: abort,

  override(run, _, options) {
    const { status = {} } = open(run);
    if (!status.runbook) throw new Error('it has not begun');
    const named = stepsOf(runbookOf(status)).flatMap(({ window }) => window ?? []);
    const windows = { named, awaited: awaitedWindows(status) };
    return overriding(runbookRuns, run, windows, 'steps', options);
  },
};

export function awaitedWindows(status: Status): string[] {
  return (status.steps ?? [])
    .filter(({ phase, reason }) => !status.stop && phase === 'Pending' && reason === WAITING_FOR_WINDOW)
    .flatMap(({ name }) => plannedStep(status, name)?.window ?? []);
}

/** The edit that asks for it. It fails where the operator would ignore it. */
export function asking(verb: 'retry' | 'skip' | 'undo', run: RunbookRun, kube: KubeClient): Change[] {
  const { status = {} } = open(run);
  const refusal = refusalOf(status, verb);
  if (refusal) throw new Error(refusal);
  if (isAsked(run, verb)) return [];
  const other = asksToAbort(run)
    ? 'abort'
    : (['undo', 'retry', 'skip'] as const).find((each) => verb !== 'undo' && isAsked(run, each));
  if (other) throw new Error(`it has been asked to ${other}, which no operator has acted on yet`);
  return annotate(runbookRuns, run, { [Steer[verb]]: new Date(kube.now()).toISOString() });
}

function goOn(verb: 'retry' | 'skip', run: RunbookRun, kube: KubeClient): Steering {
  const changes = asking(verb, run, kube);
  const held = heldSteps(run.status ?? {});
  const detail = someOf(held.map(titleOfStep));
  const effect = verb === 'retry' ? `tries ${detail} again` : `goes on without ${detail}`;
  // A large fleet drops the steps that have passed.
  const hasMoved = (status: Status): boolean =>
    held.every(({ name, target = '', attempt }) => {
      const entry = findStep(status, { step: name, target });
      return !entry || (verb === 'skip' ? entry.phase === 'Skipped' : entry.attempt !== attempt);
    });
  return { effect, detail, changes, answer: answering(kube, run, effect, hasMoved) };
}

function abort(run: RunbookRun, kube: KubeClient): Steering {
  if (run.status?.stop?.verb === 'abort') return { effect: `was already aborted, ${NO_CHANGE}` };
  const { finally: last = [] } = runbookOf(open(run).status ?? {});
  const effect = `is aborted: it starts no further step${last.length > 0 ? ' but its finally' : ''}, and undoes nothing`;
  return {
    effect,
    changes: asksToAbort(run) ? [] : annotate(runbookRuns, run, { [Steer.abort]: 'true' }),
    answer: answering(kube, run, effect, ({ stop }) => stop?.verb === 'abort'),
  };
}

/** For when nothing is pending any more. Its end, or another person, may have come first. */
function answering(
  kube: KubeClient,
  { metadata }: RunbookRun,
  effect: string,
  hasEffect: (status: Status) => boolean,
): () => Promise<Answer> {
  return async () => {
    const status = (await kube.find(runbookRuns, metadata))?.status;
    if (status && hasEffect(status)) return { effect };
    const state = status?.phase ?? 'deleted';
    return { effect: `did not take it, since something else came first. It is ${state}`, isRefused: true };
  };
}

function open(run: RunbookRun): RunbookRun {
  if (!isOpen(run)) throw new Error('it has already ended');
  return run;
}
