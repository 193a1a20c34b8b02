import type { Approval } from '../../api/approval/wire.js';
import type { Reader } from '../../api/core/change.js';
import { ownedBy } from '../../api/core/meta.js';
import type { StepResult } from '../../api/request.js';
import { type RunbookRun, runbookRuns } from '../../api/runbook-run/wire.js';
import { RUNBOOK_GUARDS } from '../../api/runbook/wire.js';
import { type Condition, writeCondition } from '../conditions.js';
import type { Decision, StepContext } from '../decision.js';
import { findStep, WAITING_FOR_APPROVAL, workFor } from '../runbook-run/status.js';
import { whyUnchecked } from '../runbook/guard.js';
import { approval } from './lifecycle.js';

export interface ApprovalResult extends StepResult {
  stage: 'Judged' | 'Gone';
}

export type Context = StepContext<Approval, Approval, Reader>;

export const TOO_EARLY = 'its step does not wait for approval';

/** Says once whether it counts, and ties it to its run, with which it goes. */
export async function judge({
  object,
  observed: reader,
  now,
}: Context): Promise<Decision<Context, ApprovalResult>> {
  const { metadata, spec } = object;
  const run = await reader.find(runbookRuns, {
    namespace: metadata.namespace,
    name: spec.run,
    uid: spec.runUID,
  });
  const objection = run
    ? (objectionTo(object, run) ?? (await whyUnchecked(reader, RUNBOOK_GUARDS.approval, object)))
    : `run ${spec.run} with that spec.runUID does not exist`;
  const ownerReferences =
    metadata.ownerReferences ??
    (run && [{ ...ownedBy(runbookRuns, run.metadata), blockOwnerDeletion: undefined }]);
  const state = {
    ...object,
    metadata: { ...metadata, ownerReferences },
    status: writeCondition(object, verdict(objection), now),
  };
  return { state, result: resultOf(state) };
}

export function resultOf(object: Approval): ApprovalResult {
  const { phase, outcome, message } = approval.summarise(object);
  return { stage: 'Judged', phase, outcome, message };
}

export function verdict(objection?: string): Condition {
  return objection
    ? { type: 'Stalled', reason: 'Ignored', message: `It does not count: ${objection}` }
    : { type: 'Ready', reason: 'Counted', message: 'It counts for the step and attempt that it names' };
}

export function objectionTo({ spec }: Pick<Approval, 'spec'>, run: RunbookRun): string | undefined {
  const { status = {} } = run;
  // Admission has checked the verb on the Runbook that it names.
  if ((spec.runbook ?? run.spec.runbook) !== run.spec.runbook)
    return `run ${spec.run} is of Runbook ${run.spec.runbook}`;
  const entry = findStep(status, { step: spec.step, target: spec.target ?? '' });
  if (entry?.phase !== 'Running' || entry.reason !== WAITING_FOR_APPROVAL) return TOO_EARLY;
  if ((spec.attempt ?? 0) !== (entry.attempt ?? 0)) return `its step waits at attempt ${entry.attempt ?? 0}`;
  const work = workFor(status, entry);
  const isBarred = work?.do === 'approval' && work.spec.notRequester && spec.by === status.requester;
  return isBarred && spec.decision === 'Approve'
    ? `${spec.by} has started the run, so others must approve`
    : undefined;
}
