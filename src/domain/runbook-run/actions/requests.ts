import { edit } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { cronJobs, jobs } from '../../../api/core/objects.js';
import { workloadRestarts } from '../../../api/workload-restart/wire.js';
import { jobCause, jobFailure, jobFrom, templateProblem } from '../../core/cron-job.js';
import { jobOutcome } from '../../core/job.js';
import { isPending, legacyOpsRequest, opsRequest } from '../../ops-request/lifecycle.js';
import { isCancellable } from '../../ops-request/undo.js';
import { operationRequest, restartRequest } from '../../runbook/requests.js';
import type { Works } from '../../runbook/work.js';
import { workloadRestart } from '../../workload-restart/lifecycle.js';
import { childMetadata, creation, findChild, isProgress, progressOf, vanished, withdrawal } from './child.js';
import { type Action, failed, HELD_UP, succeeded } from './progress.js';

// The actions that make one object, and wait for its end.

export const operation: Action<Works['operation']> = async (step, entry, spec) => {
  const kind = spec.clusterRef ? legacyOpsRequest : opsRequest;
  const { resource } = kind;
  const request = await findChild(step, entry, resource, () => creation(step, entry, operationRequest(spec)));
  if (isProgress(request)) return request;
  const progress = progressOf(kind, request, entry);
  if (!entry.stop || progress.outcome) return progress;

  if (isCancellable(request))
    return {
      ...progress,
      changes: edit(resource, request, (copy) => Object.assign(copy.spec ?? {}, { cancel: true })),
    };
  if (isPending(request)) return { ...progress, changes: withdrawal(entry, resource, request) };
  return {
    ...progress,
    isUnstoppable: true,
    message: `OpsRequest ${request.metadata.name} cannot be cancelled, and goes on`,
  };
};

export const restart: Action<Works['restart']> = async (step, entry, spec) => {
  const request = await findChild(step, entry, workloadRestarts, () =>
    creation(step, entry, restartRequest(spec)),
  );
  if (isProgress(request)) return request;
  const progress = progressOf(workloadRestart, request, entry);
  if (!entry.stop || progress.outcome) return progress;
  // It then starts no further pod, and ends with a status that says how far it came.
  return {
    ...progress,
    changes: edit(workloadRestarts, request, (copy) => (copy.spec.activeDeadlineSeconds = 1)),
  };
};

export const job: Action<Works['job']> = async (step, entry, name) => {
  const { object: run, state, observed, now } = step;
  const found = await findChild(step, entry, jobs, async () => {
    const cronJob = await observed.reader.find(cronJobs, { namespace: run.metadata.namespace, name });
    const problem = templateProblem(cronJob);
    if (!cronJob || problem) return failed('InvalidStep', `CronJob ${name} ${problem ?? ''}`);
    return jobFrom(cronJob, childMetadata(step, entry), {
      ...Object.fromEntries(
        Object.entries(state.parameters ?? {}).map(([key, value]) => [key, String(value)]),
      ),
      SANDGLASS_RUN: run.metadata.name,
      SANDGLASS_STEP: entry.name,
      SANDGLASS_TARGET: entry.target ?? '',
    });
  });
  if (isProgress(found)) return found;
  const label = `Job ${found.metadata.name}`;
  const outcome = jobOutcome(found);
  if (outcome === 'Complete') return succeeded(`${label} is complete`);
  if (outcome) return failed('JobFailed', await jobFailure(observed.reader, found));
  if (isDeleting(found)) return vanished(entry);

  const { description: message, isFailing, recheckAt } = await jobCause(observed.reader, found, now);
  return {
    label,
    message,
    recheckAt,
    reason: isFailing ? HELD_UP : undefined,
    // Unlike a deletion, this shows when its pods have stopped, and keeps the Job's record.
    changes: entry.stop && edit(jobs, found, (copy) => (copy.spec.activeDeadlineSeconds = 1)),
  };
};
