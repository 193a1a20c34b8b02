import { type Approval, approvals, RUN_FIELD } from '../../../api/approval/wire.js';
import type { Change } from '../../../api/core/change.js';
import { byAge } from '../../../api/core/meta.js';
import { someOf } from '../../../api/core/names.js';
import { formatDuration, timestamp } from '../../../api/core/time.js';
import { counted } from '../../../api/core/words.js';
import type { StepStatus } from '../../../api/runbook-run/schema.js';
import { TOO_EARLY, verdict } from '../../approval/judge.js';
import { hasNoResult, measuredOf, objectionOf } from '../../checks/judgement.js';
import { currentCondition, writeCondition } from '../../conditions.js';
import { quoted } from '../../core/pod-cause.js';
import type { Works } from '../../runbook/work.js';
import { WAITING_FOR_APPROVAL } from '../status.js';
import type { Context } from '../steps/context.js';
import { type Action, failed, HELD_UP, succeeded } from './progress.js';
import { findWorkload } from './releases.js';

// The actions that change nothing.

export const sleep: Action<Works['sleep']> = ({ now }, entry, ms) => {
  const until = (entry.passingSince ??= now) + ms;
  if (now >= until) return succeeded(`it has slept for ${formatDuration(ms)}`);
  const message = `it sleeps until ${timestamp(until)}`;
  return entry.stop
    ? failed('Stopped', 'its sleep was cut short')
    : { message, label: `sleep for ${formatDuration(ms)}`, until };
};

export const approval: Action<Works['approval']> = async (step, entry, { count, message: question }) => {
  const sent = await approvalsFor(step, entry);
  const isAsking = entry.reason === WAITING_FOR_APPROVAL;
  // Each is copied, so that deleting an Approval takes nothing back.
  for (const { spec, metadata } of sent.filter(
    (each) => isAsking && currentCondition(each)?.type === 'Ready',
  )) {
    const { by, decision, comment } = spec;
    if (!entry.approvals?.some((each) => each.by === by && each.decision === decision))
      (entry.approvals ??= []).push({ by, decision, comment, time: metadata.creationTimestamp });
  }
  const names = (entry.approvals ?? []).map(({ by }) => by);
  const rejection = entry.approvals?.find(({ decision }) => decision === 'Reject');
  if (rejection)
    return failed(
      'Rejected',
      `${rejection.by} has rejected it${rejection.comment ? `: ${quoted(rejection.comment)}` : ''}`,
    );
  if (names.length >= count) return succeeded(`approved by ${someOf(names)}`);

  const tally = `${names.length} of ${counted(count, 'approval')}${names.length > 0 ? `, by ${someOf(names)}` : ''}`;
  if (entry.stop) return failed('Stopped', `it had ${tally}`);
  // One that came before the question must not be taken for its answer, however late its own workflow is.
  const early = isAsking ? [] : sent.filter((each) => !currentCondition(each));
  return {
    reason: WAITING_FOR_APPROVAL,
    message: question ? `${quoted(question)} (${tally})` : tally,
    label: `wait for ${counted(count, 'approval')}`,
    changes: early.map((object): Change => ({
      do: 'patchStatus',
      resource: approvals,
      object,
      status: writeCondition(object, verdict(TOO_EARLY), step.now),
    })),
  };
};

async function approvalsFor(
  { object: { metadata }, observed }: Context,
  entry: StepStatus,
): Promise<Approval[]> {
  const { namespace, name, uid } = metadata;
  const all = await observed.reader.list(approvals, {
    namespace,
    preferably: { field: RUN_FIELD, is: name },
  });
  return all
    .filter(
      ({ spec: { runUID, step, target = '', attempt = 0 } }) =>
        runUID === uid &&
        step === entry.name &&
        target === (entry.target ?? '') &&
        attempt === (entry.attempt ?? 0),
    )
    .sort(byAge);
}

export const checks: Action<Works['checks']> = async (step, entry, { names, for: ms, workloadRef }) => {
  const { object, observed, now } = step;
  if (entry.stop) return failed('Stopped', measuredOf(entry.checks ?? [])?.results ?? 'nothing was measured');
  const workload = workloadRef && (await findWorkload(step, workloadRef));
  if (workload && 'message' in workload) return workload;
  const variables = {
    namespace: object.metadata.namespace ?? '',
    workload: workloadRef?.name ?? entry.target ?? '',
    revision: workload?.describe(undefined).updateRevision ?? '',
  };
  // Time that nobody watched, or that had no result, proves nothing.
  const hadNoResult = entry.checks?.some(hasNoResult) ?? true;
  const since = hadNoResult ? now : Math.max(entry.passingSince ?? now, await observed.watchingSince());
  const until = since + ms;
  const measurements = await observed.measure({
    names,
    variables,
    now,
    measurements: entry.checks,
    freshSince: now < until ? 0 : until,
  });
  Object.assign(entry, { checks: measurements, passingSince: since });

  const objection = objectionOf(measurements);
  const { results = '', dueAt } = measuredOf(measurements) ?? {};
  if (objection?.reason === 'CheckFailed') return failed('CheckFailed', objection.message);
  if (!objection && now >= until) return succeeded(results);
  const label = `${someOf(names)} must pass${ms > 0 ? ` for ${formatDuration(ms)}` : ''}`;
  if (objection)
    return {
      label,
      message: objection.message,
      recheckAt: dueAt,
      reason: measurements.some(hasNoResult) ? HELD_UP : undefined,
    };
  return { label, message: `${results}, until ${timestamp(until)}`, until, recheckAt: dueAt };
};
