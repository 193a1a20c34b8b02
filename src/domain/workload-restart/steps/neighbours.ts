import { byAge } from '../../../api/core/meta.js';
import { type Pod, pods } from '../../../api/core/objects.js';
import { WORKLOAD_NAME_FIELD } from '../../../api/workload-ref.js';
import { type WorkloadRestart, workloadRestarts } from '../../../api/workload-restart/wire.js';
import { isCondition } from '../../batch-release/condition.js';
import { findEach, namesOf } from '../../core/current.js';
import {
  covers,
  type DisruptionBudget,
  disruptionBudgets,
  disruptionsAllowed,
} from '../../core/disruption-budget.js';
import { selecting } from '../../core/selector.js';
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
  const { namespace, uid, resourceVersion } = restart.metadata;
  const type = workloadTypeOf(restart.spec.workloadRef);
  if (isCondition(type)) return [];
  // One that has no phase has yet to name its budgets.
  const sharesBudget = ({ status: theirs }: WorkloadRestart): boolean =>
    (status.disruptionBudgets ?? []).some(
      (name) => !theirs?.phase || theirs.disruptionBudgets?.includes(name),
    );
  // Nothing selects by an item of a list.
  const preferably = status.disruptionBudgets
    ? { field: 'status.phase', isNot: ['Succeeded', 'Failed'] }
    : { field: WORKLOAD_NAME_FIELD, is: restart.spec.workloadRef.name };
  // It has every restart that was created before this one, or before this one was resumed.
  const selection = { namespace, preferably, notOlderThan: resourceVersion };
  const conflicts = (other: WorkloadRestart): boolean =>
    other.metadata.uid !== uid &&
    isUnderWay(other) &&
    (refersTo(other.spec.workloadRef, type.resource, restart.spec.workloadRef.name) || sharesBudget(other));
  const cached = (await reader.list(workloadRestarts, selection)).filter(conflicts);
  // One that has ended will wake this one no more.
  return (await findEach(reader, workloadRestarts, namespace, namesOf(cached))).filter(conflicts);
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
  const release = (await observed.releases(workload)).find((each) => takesPrecedence(each, workload));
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

/** Which pods are being restarted, and how many more each budget allows. It may also cover other workloads' pods. */
export async function findAllowances(
  step: Context,
  own: Pod[],
  knownBusy: string[],
): Promise<Pick<Fleet, 'busy' | 'budgets'>> {
  const { object, observed } = step;
  const covering = await Promise.all(
    (await findBudgets(step, own)).map(async (budget) => {
      const selection = { namespace: object.metadata.namespace, ...selecting(budget.spec.selector) };
      return { budget, covered: await observed.reader.list(pods, selection) };
    }),
  );
  const among = [...own, ...covering.flatMap(({ covered }) => covered)];
  const busy = new Set([...knownBusy, ...(await observed.busyPods(among))]);
  const budgets = covering.map(({ budget, covered }) => ({
    budget,
    allowed: disruptionsAllowed(budget, covered, busy),
  }));
  return { busy, budgets };
}
