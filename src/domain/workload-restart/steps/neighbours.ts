import { byAge } from '../../../api/core/meta.js';
import { type Pod, pods } from '../../../api/core/objects.js';
import { type WorkloadRestart, workloadRestarts } from '../../../api/workload-restart/wire.js';
import { isCondition } from '../../batch-release/condition.js';
import { isOpenOn } from '../../batch-release/lifecycle.js';
import {
  covers,
  type DisruptionBudget,
  disruptionBudgets,
  disruptionsAllowed,
} from '../../core/disruption-budget.js';
import { refersTo, workloadTypeOf } from '../../workloads/workload-ref.js';
import type { Workload } from '../../workloads/workload.js';
import { isUnderWay } from '../lifecycle.js';
import { takesPrecedence } from '../releases.js';
import type { Fleet, Wait } from '../turn.js';
import type { Context } from './context.js';

// What else in the namespace has a say in which pods may go down.

/** The budgets that cover any of these pods. The status names them, for other restarts to see. */
export async function findBudgets(
  { object, state: status, observed: { reader } }: Context,
  own: Pod[],
): Promise<DisruptionBudget[]> {
  const all = await reader.list(disruptionBudgets, { namespace: object.metadata.namespace });
  const budgets = all.filter((budget) => own.some((pod) => covers(budget, pod)));
  status.disruptionBudgets = budgets.length > 0 ? budgets.map(({ metadata }) => metadata.name) : undefined;
  return budgets;
}

/** The other open restarts that would spend the same allowance: the workload's, or a budget's. */
export async function findConflicting({
  object: restart,
  state: status,
  observed: { reader },
}: Context): Promise<WorkloadRestart[]> {
  const { namespace, uid } = restart.metadata;
  const type = workloadTypeOf(restart.spec.workloadRef);
  if (isCondition(type)) return [];
  // One that has no phase has yet to name its budgets.
  const sharesBudget = ({ status: theirs }: WorkloadRestart): boolean =>
    (status.disruptionBudgets ?? []).some(
      (name) => !theirs?.phase || theirs.disruptionBudgets?.includes(name),
    );
  return (await reader.list(workloadRestarts, { namespace })).filter(
    (other) =>
      other.metadata.uid !== uid &&
      isUnderWay(other) &&
      (refersTo(other.spec.workloadRef, type.resource, restart.spec.workloadRef.name) || sharesBudget(other)),
  );
}

/** What keeps it from starting any pod, however many are up. */
export async function findHold(
  { object: restart, observed }: Context,
  workload: Workload,
  conflicting: WorkloadRestart[],
): Promise<Wait | undefined> {
  if (restart.spec.paused) return { reason: 'Paused', message: 'Set spec.paused to false to go on' };
  const { resource, object } = workload;
  const { name } = object.metadata;
  const releases = await observed.releases();
  const release = releases.find((each) => isOpenOn(each, resource, name) && takesPrecedence(each, workload));
  if (release) {
    const message = `Waiting for release ${release.metadata.name}, which holds ${resource.kind} ${name}`;
    return { reason: 'WaitingForRelease', message };
  }
  const predecessor = conflicting.find((other) => !other.spec.paused && byAge(other, restart) < 0);
  return (
    predecessor && {
      reason: 'WaitingForRestart',
      message: `Waiting for the earlier restart ${predecessor.metadata.name}`,
    }
  );
}

/** A budget may also cover the pods of other workloads. */
export function withAllowances(
  { object, observed: { reader } }: Context,
  budgets: DisruptionBudget[],
  busy: ReadonlySet<string>,
): Promise<Fleet['budgets']> {
  return Promise.all(
    budgets.map(async (budget) => {
      const selection = { namespace: object.metadata.namespace, labels: budget.spec.selector?.matchLabels };
      return { budget, allowed: disruptionsAllowed(budget, await reader.list(pods, selection), busy) };
    }),
  );
}
