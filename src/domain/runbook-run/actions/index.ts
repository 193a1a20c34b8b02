import type { StepStatus } from '../../../api/runbook-run/schema.js';
import type { Works } from '../../runbook/work.js';
import { workFor } from '../status.js';
import type { Context } from '../steps/context.js';
import { type Action, type Progress, succeeded } from './progress.js';
import { promote, release, undoRelease } from './releases.js';
import { job, operation, restart } from './requests.js';
import { approval, checks, sleep } from './waits.js';

const ACTIONS: { [K in keyof Works]: Action<Works[K]> } = {
  operation,
  restart,
  release,
  promote,
  checks,
  job,
  approval,
  sleep,
};

export async function act(step: Context, entry: StepStatus): Promise<Progress> {
  const work = workFor(step.state, entry);
  if (work) return actOn(step, entry, work);
  const done = workFor(step.state, { ...entry, isUndo: false });
  return done?.do === 'release' ? undoRelease(step, entry, done.spec) : succeeded('it has no undo');
}

function actOn<K extends keyof Works>(
  step: Context,
  entry: StepStatus,
  work: { do: K; spec: Works[K] },
): Progress | Promise<Progress> {
  return ACTIONS[work.do](step, entry, work.spec);
}
