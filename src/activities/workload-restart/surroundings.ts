import type { Selection } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { loadAsMarked } from '../../domain/workloads/clearing.js';
import { isOpenOn } from '../../domain/batch-release/lifecycle.js';
import { isSituation } from '../../domain/batch-release/condition.js';
import { batchReleases } from '../../api/batch-release/wire.js';
import { refersTo, workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { occupiesPod } from '../../domain/container-recreate/lifecycle.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  Label,
} from '../../api/container-recreate/wire.js';
import {
  covers,
  type DisruptionBudget,
  disruptionBudgets,
  disruptionsAllowed,
} from '../../domain/core/disruption-budget.js';
import { byAge } from '../../api/core/meta.js';
import { whatExists } from '../../api/core/names.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { isUnderWay } from '../../domain/workload-restart/lifecycle.js';
import { takesPrecedence } from '../../domain/workload-restart/releases.js';
import { labelsOf } from '../../domain/workload-restart/requests.js';
import type { Fleet, Wait } from '../../domain/workload-restart/turn.js';
import type { WorkloadRestart } from '../../api/workload-restart/wire.js';
import type { Context, Look } from './look.js';

// What a restart reads besides itself.

export function requestsOf({ kube }: Context, restart: WorkloadRestart): Promise<ContainerRecreateRequest[]> {
  return kube.list(containerRecreateRequests, {
    namespace: restart.metadata.namespace,
    labels: labelsOf(restart),
  });
}

/**
 * From the API server's cache if that has as many as the status expects, since older servers decode every request
 * in the namespace for a current list. A request that is a moment old only seems to be under way for longer.
 */
export async function ownRequests({ context, restart }: Look): Promise<ContainerRecreateRequest[]> {
  const { requested = 0, restarting = 0, restarted = 0 } = restart.status ?? {};
  const selection = { namespace: restart.metadata.namespace, labels: labelsOf(restart), mayBeStale: true };
  const cached = await context.kube.list(containerRecreateRequests, selection);
  // `restarting` is saved before the requests are made, and `requested` after.
  return cached.length >= Math.max(requested, restarting + restarted) ? cached : requestsOf(context, restart);
}

/** The workload, or why there is none. */
export async function findWorkload({ context, restart }: Look): Promise<Workload | Wait> {
  const { kube, now } = context;
  const { metadata, spec } = restart;
  const { namespace } = metadata;
  const type = workloadTypeOf(spec.workloadRef);
  if (isSituation(type)) return type;
  const { name } = spec.workloadRef;
  const object = await ignoring(kube.find(type.resource, { namespace, name }), 'ResourceAbsent');
  if (object) return loadAsMarked(type, object, { reader: kube, claimant: metadata, now });

  const others = (await ignoring(kube.list(type.resource, { namespace }), 'ResourceAbsent')) ?? [];
  const existing = whatExists(others.map((other) => other.metadata.name));
  const message = `${type.resource.kind} ${name}, which spec.workloadRef names, does not exist; ${existing}`;
  return { reason: 'WorkloadNotFound', message };
}

/** The budgets that cover any of these pods. The status names them, for other restarts to see. */
export async function findBudgets({ context, status }: Look, own: Pod[]): Promise<DisruptionBudget[]> {
  const all = await context.kube.list(disruptionBudgets, { namespace: context.ref.namespace });
  const budgets = all.filter((budget) => own.some((pod) => covers(budget, pod)));
  status.disruptionBudgets = budgets.length > 0 ? budgets.map(({ metadata }) => metadata.name) : undefined;
  return budgets;
}

/** The other open restarts that would spend the same allowance: the workload's, or a budget's. */
export async function findRivals({ context, restart, status }: Look): Promise<WorkloadRestart[]> {
  const { namespace, uid } = restart.metadata;
  const type = workloadTypeOf(restart.spec.workloadRef);
  if (isSituation(type)) return [];
  // One that has no phase has yet to name its budgets.
  const sharesBudget = ({ status: theirs }: WorkloadRestart): boolean =>
    (status.disruptionBudgets ?? []).some(
      (name) => !theirs?.phase || theirs.disruptionBudgets?.includes(name),
    );
  return (await context.kube.list(context.resource, { namespace })).filter(
    (other) =>
      other.metadata.uid !== uid &&
      isUnderWay(other) &&
      (refersTo(other.spec.workloadRef, type.resource, restart.spec.workloadRef.name) || sharesBudget(other)),
  );
}

/** What keeps it from starting any pod, however many are up. */
export async function findHold(
  { context, restart }: Look,
  workload: Workload,
  rivals: WorkloadRestart[],
): Promise<Wait | undefined> {
  if (restart.spec.paused) return { reason: 'Paused', message: 'Set spec.paused to false to go on' };
  const { resource, object } = workload;
  const { namespace, name } = object.metadata;
  const releases = await ignoring(context.kube.list(batchReleases, { namespace }), 'ResourceAbsent');
  const release = releases?.find((each) => isOpenOn(each, resource, name) && takesPrecedence(each, workload));
  if (release) {
    const message = `Waiting for release ${release.metadata.name}, which holds ${resource.kind} ${name}`;
    return { reason: 'WaitingForRelease', message };
  }
  const elder = rivals.find((rival) => !rival.spec.paused && byAge(rival, restart) < 0);
  return (
    elder && {
      reason: 'WaitingForRestart',
      message: `Waiting for the earlier restart ${elder.metadata.name}`,
    }
  );
}

/** The pods that others are restarting, or whose stop has outlasted its request. */
export async function findBusyPods({ context }: Look, rivals: WorkloadRestart[]): Promise<string[]> {
  const cached = (selection: Selection): Promise<ContainerRecreateRequest[]> =>
    context.kube.list(containerRecreateRequests, {
      namespace: context.ref.namespace,
      mayBeStale: true,
      ...selection,
    });
  // In this order, so that a request which is admitted meanwhile is in one of the two.
  const unadmitted = await cached({ withoutLabel: Label.podUid });
  const lists = await Promise.all([
    cached({ labels: { [Label.active]: 'true' } }),
    ...rivals.map((rival) => requestsOf(context, rival)),
  ]);
  return [...unadmitted, ...lists.flat()].flatMap(
    (request) => (occupiesPod(request) && request.spec?.podName) || [],
  );
}

/** A budget may also cover the pods of other workloads. */
export function withAllowances(
  { context }: Look,
  budgets: DisruptionBudget[],
  busy: ReadonlySet<string>,
): Promise<Fleet['budgets']> {
  return Promise.all(
    budgets.map(async (budget) => {
      const selection = { namespace: context.ref.namespace, labels: budget.spec.selector?.matchLabels };
      return { budget, allowed: disruptionsAllowed(budget, await context.kube.list(pods, selection), busy) };
    }),
  );
}
