import { findCause, withCause } from '../../domain/workloads/cause.js';
import type { Workload } from '../../domain/workloads/workload.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../../api/container-recreate/wire.js';
import { isDeleting } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import type { Pod } from '../../api/core/objects.js';
import { FIRST_RECHECK_MS } from '../../domain/core/pod-cause.js';
import { earliest } from '../../api/core/time.js';
import { hasNoResult, measuredOf, objectionOf } from '../../domain/checks/judgement.js';
import { findDelay, whyNotBack } from '../../domain/workload-restart/cause.js';
import { findCrash } from '../../domain/workload-restart/crashes.js';
import type { Progress } from '../../domain/workload-restart/lifecycle.js';
import { requestFor } from '../../domain/workload-restart/requests.js';
import { type Survey, surveyOf } from '../../domain/workload-restart/survey.js';
import { nextTurn, type Wait } from '../../domain/workload-restart/turn.js';
import { runChecks } from '../metric-check/measure.js';
import { type Context, Look, RESTARTING } from './look.js';
import {
  findBudgets,
  findBusyPods,
  findHold,
  findRivals,
  findWorkload,
  ownRequests,
  withAllowances,
} from './surroundings.js';

/** Between so many requests, a write of the status shows that the restart is neither paused nor deleted. */
const REQUESTS_AT_ONCE = 25;

/** Sees which pods are back, and asks for the next ones that availability and the checks allow. */
export function advance(context: Context): Promise<Progress> {
  return Look.at('Running', context, proceed);
}

/** `cleared` is the number of pods for which the checks have just passed. */
async function proceed(look: Look, cleared?: number): Promise<Progress> {
  const { context, restart } = look;
  const { kube, now } = context;
  const rivals = await findRivals(look);
  const [requests, others] = await Promise.all([ownRequests(look), findBusyPods(look, rivals)]);
  const workload = await findWorkload(look);
  if ('reason' in workload) return look.fail(workload.reason, workload.message);
  if (requests.length < (look.status.requested ?? 0) || requests.some(isDeleting)) {
    const message =
      'One of its ContainerRecreateRequests was deleted, so it cannot tell which pods it has restarted';
    return look.fail('RequestDeleted', message);
  }

  const { replicas, minReadySeconds } = workload;
  const fleet = { replicas, minReadySeconds, live: await workload.livePods() };
  const survey = surveyOf(restart, fleet, requests, now);
  const { waiting, restarting } = survey;
  count(look, survey, requests.length);
  const failure: Survey['failure'] = (await findCrash(kube, requests, fleet.live)) ?? survey.failure;
  if (failure) {
    look.status.failedPod = failure.pod;
    const cause = failure.late && (await whyNotBack(kube, failure.late, now));
    return look.fail('PodFailed', withCause(failure.message, cause));
  }
  const wait = (why: Wait): Promise<Progress> => {
    if (why.reason === 'CheckFailed') return look.fail(why.reason, why.message);
    return look.wait({ ...why, until: earliest([why, ...restarting].map(({ until }) => until)) });
  };
  if (waiting.length === 0 && restarting.length === 0) {
    const objection = await judge(look, workload);
    return objection ? wait(objection) : look.succeed(summaryOf(survey));
  }
  const underWay = restarting.map(({ pod }) => pod);
  const delay = await findDelay(kube, restarting, now);
  const awaiting = (pods: Pod[], until?: number): Wait => ({
    reason: RESTARTING,
    message: withCause(`Restarting ${someOf(pods.map(({ metadata }) => metadata.name))}`, delay.description),
    until: earliest([until, delay.recheckAt]),
  });
  if (waiting.length === 0) return wait(awaiting(underWay));
  const hold = await findHold(look, workload, rivals);
  if (hold) return wait(hold);

  const busy = new Set([...others, ...underWay.map(({ metadata }) => metadata.name)]);
  const budgets = await withAllowances(look, await findBudgets(look, fleet.live), busy);
  const turn = nextTurn(restart, waiting, { ...fleet, busy, budgets, quietSince: lastEndOf(requests) }, now);
  if (turn.pods.length === 0)
    return wait(
      underWay.length > 0 ? awaiting(underWay, turn.wait.until) : await explain(look, workload, turn.wait),
    );
  if (restart.spec.checks?.length && cleared === undefined) {
    const objection = await judge(look, workload);
    // Prometheus may have taken seconds, so all is read again.
    return objection ? wait(objection) : proceed(look, turn.pods.length);
  }

  const next = turn.pods.slice(0, cleared);
  // A request that hangs wakes nothing, and would go unexplained.
  const until = earliest([turn.wait.until, now + FIRST_RECHECK_MS]);
  return request(look, next, () => wait(awaiting([...underWay, ...next], until)));
}

/** Adds why the workload's pods are down, where Kubernetes says. */
async function explain({ context }: Look, workload: Workload, wait: Wait): Promise<Wait> {
  const cause = await findCause(context.kube, workload, [], context.now);
  const message = withCause(wait.message, cause?.description);
  return { ...wait, message, until: earliest([wait.until, cause?.recheckAt]) };
}

function lastEndOf(requests: ContainerRecreateRequest[]): number {
  return requests.reduce(
    (last, { status }) => Math.max(last, Date.parse(status?.completionTime ?? '') || 0),
    0,
  );
}

async function request(look: Look, pods: Pod[], save: () => Promise<Progress>): Promise<Progress> {
  const { status, context } = look;
  status.restarting = (status.restarting ?? 0) + pods.length;
  for (let from = 0; ; from += REQUESTS_AT_ONCE) {
    const progress = await save();
    const next = pods.slice(from, from + REQUESTS_AT_ONCE);
    if (next.length === 0 || progress.stage !== 'Running') return progress;
    await Promise.all(
      next.map((pod) => context.kube.create(containerRecreateRequests, requestFor(look.restart, pod))),
    );
    status.requested = (status.requested ?? 0) + next.length;
  }
}

function count({ status }: Look, { restarting, restarted, replaced }: Survey, requested: number): void {
  // A pass says nothing of a pod that has come back since. A failure keeps to its interval.
  if (restarted !== status.restarted)
    status.checks = status.checks?.filter(({ verdict }) => verdict !== 'Passed');
  Object.assign(status, { requested, restarting: restarting.length, restarted, replaced });
}

/** Until a pod is back the values do not count, since the restart may be their cure. */
async function judge({ context, restart, status }: Look, workload: Workload): Promise<Wait | undefined> {
  const { namespace = '', name } = workload.object.metadata;
  const { updateRevision = workload.revision, stableRevision } = workload.describe(workload.formerRevision);
  // No pod has a template that is pending or rejected, so there would be nothing to measure.
  const revision = workload.counts.updated === 0 ? (stableRevision ?? updateRevision) : updateRevision;
  const round = {
    names: restart.spec.checks ?? [],
    subject: { namespace, workload: name, revision },
    now: context.now,
  };
  const measured = await runChecks(context, { ...round, tallies: status.checks });
  const tallies = status.restarted ? measured : measured.filter(hasNoResult);
  status.checks = tallies.length > 0 ? tallies : undefined;
  const objection = objectionOf(tallies);
  return objection && { ...objection, until: measuredOf(tallies)?.dueAt };
}

function summaryOf({ restarted, replaced }: Survey): string {
  return `Pods restarted: ${restarted}${replaced > 0 ? `, and replaced meanwhile: ${replaced}` : ''}`;
}
