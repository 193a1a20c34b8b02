import { type Approval, approvals } from '../../api/approval/wire.js';
import { someOf } from '../../api/core/names.js';
import { counted } from '../../api/core/words.js';
import type { StepStatus } from '../../api/runbook-run/schema.js';
import { type RunbookRun, runbookRuns, type Status } from '../../api/runbook-run/wire.js';
import { objectionTo } from '../../domain/approval/judge.js';
import { currentCondition } from '../../domain/conditions.js';
import { findStep, titleOfStep, WAITING_FOR_APPROVAL, workFor } from '../../domain/runbook-run/status.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { whoAmI } from '../../kube/who-am-i.js';
import { prefixFor } from '../session.js';
import { type Answer, NO_CHANGE, type Steering, type VerbOptions } from './view.js';

// `approve` and `reject` of a run.

type Spec = Approval['spec'];

export function askingSteps({ steps = [] }: Status): StepStatus[] {
  return steps.filter(({ phase, reason }) => phase === 'Running' && reason === WAITING_FOR_APPROVAL);
}

export function flagsFor({ name, target }: StepStatus): string {
  return `--step ${name}${target ? ` --target ${target}` : ''}`;
}

export async function decide(
  decision: Spec['decision'],
  run: RunbookRun,
  kube: KubeClient,
  options: VerbOptions,
): Promise<Steering> {
  const { metadata, status = {} } = run;
  const entry = chosenStep(status, options);
  const by = (await whoAmI(kube))?.username;
  if (!by) throw new Error('the API server does not say who you are');
  const spec = {
    run: metadata.name,
    runUID: metadata.uid,
    runbook: run.spec.runbook,
    step: entry.name,
    target: entry.target,
    attempt: entry.attempt,
    decision,
    comment: options.reason,
    by,
  };
  const objection = objectionTo({ spec }, run);
  if (objection) throw new Error(objection);
  if (hasDecision(entry, spec)) return { effect: `already has ${wordsFor(spec, entry)}, ${NO_CHANGE}` };

  const manifest = {
    metadata: { namespace: metadata.namespace, generateName: prefixFor(metadata.name) },
    spec,
  };
  // Only admission knows who may approve.
  if (options.dryRun) await kube.create(approvals, manifest, { dryRun: 'All' });
  let sent: Approval | undefined;
  return {
    effect: `gets ${wordsFor(spec, entry)}`,
    detail: titleOfStep(entry),
    write: async () => (sent = await kube.create(approvals, manifest)),
    async answer() {
      const judged = sent && (await ignoring(kube.find(approvals, sent.metadata), 'Forbidden'));
      return answerTo(judged ?? { metadata, spec }, entry, await kube.find(runbookRuns, metadata));
    },
  };
}

/** It has counted only once the run has copied it: the step may end between the Approval's verdict and that. */
export function answerTo(approval: Approval, asked: StepStatus, run?: RunbookRun): Answer | undefined {
  const { spec } = approval;
  const refused = (why: string): Answer => ({
    effect: `has not counted ${wordsFor(spec, asked)}: ${why}`,
    isRefused: true,
  });
  if (!run?.status) return refused('the run is deleted');
  const latest = findStep(run.status, { step: spec.step, target: spec.target ?? '' });
  const entry = latest?.attempt === asked.attempt ? latest : undefined;
  const effect = `has counted ${wordsFor(spec, asked)}`;
  if (entry && hasDecision(entry, spec)) return { effect: `${effect}, which ${fateOf(run.status, entry)}` };

  const verdict = currentCondition(approval);
  if (verdict?.type === 'Stalled') return refused(verdict.message.replace(/^It does not count: /, ''));
  if (entry) return entry.phase === 'Running' ? undefined : refused('the step had ended first');
  // A retry has replaced the step's record, or a large fleet has dropped it.
  const { approvedBy = [] } = run.status.targets?.find(({ name }) => name === spec.target) ?? {};
  if (spec.decision === 'Approve' && !latest && approvedBy.includes(spec.by)) return { effect };
  return refused('the step has moved on, and has no record of it');
}

function chosenStep(status: Status, { step, target }: VerbOptions): StepStatus {
  const all = askingSteps(status);
  if (all.length === 0) throw new Error('none of its steps waits for approval');
  const named = all.filter(
    (entry) => (step ?? entry.name) === entry.name && (target ?? entry.target) === entry.target,
  );
  if (named[0] && named.length === 1) return named[0];
  throw new Error(
    named.length > 1
      ? `${named.length} steps wait for approval. Pass one of: ${someOf(named.map(flagsFor))}`
      : `no such step waits for approval. Pass one of: ${someOf(all.map(flagsFor))}`,
  );
}

function hasDecision({ approvals: given = [] }: StepStatus, { by, decision }: Spec): boolean {
  return given.some((each) => each.by === by && each.decision === decision);
}

function wordsFor({ decision }: Spec, entry: StepStatus): string {
  return `your ${decision === 'Approve' ? 'approval' : 'rejection'} of ${titleOfStep(entry)}`;
}

function fateOf(status: Status, entry: StepStatus): string {
  if (entry.phase !== 'Running') return entry.phase === 'Succeeded' ? 'has passed' : 'has failed';
  const work = workFor(status, entry);
  const count = work?.do === 'approval' ? work.spec.count : 1;
  return `has ${entry.approvals?.length ?? 0} of ${counted(count, 'approval')}`;
}
