import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../../../api/container-recreate/wire.js';
import type { Change } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { someOf } from '../../../api/core/names.js';
import type { Pod } from '../../../api/core/objects.js';
import { earliest } from '../../../api/core/time.js';
import { hasNoResult, measuredOf, objectionOf } from '../../checks/judgement.js';
import { namesOf } from '../../core/current.js';
import { FIRST_RECHECK_MS } from '../../core/pod-cause.js';
import { findCause, withCause } from '../../workloads/cause.js';
import type { Workload } from '../../workloads/workload.js';
import { findDelay, whyNotBack } from '../cause.js';
import { findCrash } from '../crashes.js';
import { resultOf } from '../lifecycle.js';
import { type PodStates, podStatesOf } from '../pods.js';
import { requestFor } from '../requests.js';
import { nextTurn, type Wait } from '../turn.js';
import { type Context, type Decision, fail, isOverdue, RESTARTING, succeed, wait } from './context.js';
import { findAllowances, findConflicting, findHold } from './neighbours.js';

/** Between so many requests, the restart is read again, to see that it is neither paused nor deleted. */
const REQUESTS_AT_ONCE = 25;

/**
 * Sees which pods are back, and asks for the next ones that availability and the checks allow.
 * `cleared` is the number of pods for which the checks have just passed.
 */
export async function advance(step: Context, cleared?: number): Promise<Decision> {
  const { object: restart, state, observed, now } = step;
  const { reader } = observed;
  const conflicting = await findConflicting(step);
  const [requests, others] = await Promise.all([observed.requests(), observed.podsOf(conflicting)]);
  const workload = await observed.workload();
  if ('reason' in workload) return fail(step, workload.reason, workload.message);
  if (requests.length < (state.requested ?? 0) || requests.some(isDeleting)) {
    const message =
      'One of its ContainerRecreateRequests was deleted, so it cannot tell which pods it has restarted';
    return fail(step, 'RequestDeleted', message);
  }

  const { replicas, minReadySeconds } = workload;
  const fleet = { replicas, minReadySeconds, live: await workload.livePods() };
  const podStates = podStatesOf(restart, fleet, requests, now);
  const { waiting, restarting } = podStates;
  count(step, podStates, requests.length);
  const failure: PodStates['failure'] = (await findCrash(reader, requests, fleet.live)) ?? podStates.failure;
  if (failure) {
    state.failedPod = failure.pod;
    const cause = failure.late && (await whyNotBack(reader, failure.late, now));
    return fail(step, 'PodFailed', withCause(failure.message, cause));
  }
  const waitFor = (why: Wait): Decision => {
    if (why.reason === 'CheckFailed') return fail(step, why.reason, why.message);
    return wait(step, { ...why, until: earliest([why, ...restarting].map(({ until }) => until)) });
  };
  if (waiting.length === 0 && restarting.length === 0) {
    const objection = await judge(step, workload);
    return objection ? waitFor(objection) : succeed(step, summaryOf(podStates));
  }
  const underWay = restarting.map(({ pod }) => pod);
  const delay = await findDelay(reader, restarting, now);
  const awaiting = (pods: Pod[], until?: number): Wait => ({
    reason: RESTARTING,
    message: withCause(`Restarting ${someOf(pods.map(({ metadata }) => metadata.name))}`, delay.description),
    until: earliest([until, delay.recheckAt]),
  });
  if (waiting.length === 0) return waitFor(awaiting(underWay));
  const hold = await findHold(step, workload, conflicting);
  if (hold) return waitFor(hold);

  const { busy, budgets } = await findAllowances(step, fleet.live, [...others, ...namesOf(underWay)]);
  const turn = nextTurn(restart, waiting, { ...fleet, busy, budgets, quietSince: lastEndOf(requests) }, now);
  if (turn.pods.length === 0)
    return waitFor(
      underWay.length > 0 ? awaiting(underWay, turn.wait.until) : await explain(step, workload, turn.wait),
    );
  if (restart.spec.checks?.length && cleared === undefined) {
    const objection = await judge(step, workload);
    // Prometheus may have taken seconds, so all is read again.
    return objection
      ? waitFor(objection)
      : { state, result: resultOf(restart, now), next: (fresh) => advance(fresh, turn.pods.length) };
  }

  const next = turn.pods.slice(0, cleared);
  // A request that hangs wakes nothing, and would go unexplained.
  const until = earliest([turn.wait.until, now + FIRST_RECHECK_MS]);
  state.restarting = restarting.length + next.length;
  const decision = waitFor(awaiting([...underWay, ...next], until));
  return decision.result.stage === 'Running' ? request(step, next, decision) : decision;
}

/** Adds why the workload's pods are down, where Kubernetes says. */
async function explain({ observed, now }: Context, workload: Workload, wait: Wait): Promise<Wait> {
  const cause = await findCause(observed.reader, workload, [], now);
  const message = withCause(wait.message, cause?.description);
  return { ...wait, message, until: earliest([wait.until, cause?.recheckAt]) };
}

function lastEndOf(requests: ContainerRecreateRequest[]): number {
  return requests.reduce(
    (last, { status }) => Math.max(last, Date.parse(status?.completionTime ?? '') || 0),
    0,
  );
}

/** `restarting` is saved before the requests are made, and `requested` after. */
function request(
  { object: restart, now }: Context,
  pods: Pod[],
  { state: intent, result }: Decision,
): Decision {
  const [next, rest] = [pods.slice(0, REQUESTS_AT_ONCE), pods.slice(REQUESTS_AT_ONCE)];
  const changes = next.map((pod): Change => ({
    do: 'create',
    resource: containerRecreateRequests,
    manifest: requestFor(restart, pod),
  }));
  const decision = {
    intent,
    changes,
    state: { ...intent, requested: (intent?.requested ?? 0) + next.length },
  };
  if (rest.length === 0) return { ...decision, result };
  return {
    ...decision,
    result: { ...result, until: now },
    next: (fresh) =>
      fresh.object.metadata.generation === restart.metadata.generation && !isOverdue(fresh)
        ? request(fresh, rest, { state: fresh.state, result })
        : advance(fresh),
  };
}

function count(
  { state: status }: Context,
  { restarting, restarted, replaced }: PodStates,
  requested: number,
): void {
  // A pass says nothing of a pod that has come back since. A failure keeps to its interval.
  if (restarted !== status.restarted)
    status.checks = status.checks?.filter(({ verdict }) => verdict !== 'Passed');
  Object.assign(status, { requested, restarting: restarting.length, restarted, replaced });
}

/** Until a pod is back the values do not count, since the restart may be their cure. */
async function judge(
  { object: restart, state: status, observed, now }: Context,
  workload: Workload,
): Promise<Wait | undefined> {
  const { namespace = '', name } = workload.object.metadata;
  const { updateRevision = workload.revision, stableRevision } = workload.describe(workload.formerRevision);
  // No pod has a template that is pending or rejected, so there would be nothing to measure.
  const revision = workload.counts.updated === 0 ? (stableRevision ?? updateRevision) : updateRevision;
  const round = {
    names: restart.spec.checks ?? [],
    variables: { namespace, workload: name, revision },
    now,
  };
  const measured = await observed.measure({ ...round, measurements: status.checks });
  const measurements = status.restarted ? measured : measured.filter(hasNoResult);
  status.checks = measurements.length > 0 ? measurements : undefined;
  const objection = objectionOf(measurements);
  return objection && { ...objection, until: measuredOf(measurements)?.dueAt };
}

function summaryOf({ restarted, replaced }: PodStates): string {
  return `Pods restarted: ${restarted}${replaced > 0 ? `, and replaced meanwhile: ${replaced}` : ''}`;
}
