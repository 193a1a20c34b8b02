import { plannedPods } from '../workloads/arithmetic.js';
import type { Allowance, Workload } from '../workloads/workload.js';
import type { Plan } from './plan.js';
import type { Labelling } from './pod-labels.js';
import type { State } from './state.js';

/** The current batch, worked out from the plan and the workload's size alone. */
export interface Batch {
  /** "Batch 2/3" */
  title: string;
  /** The updated pods that it needs. */
  desired: number;
  /** At least `desired`, and more where an earlier batch or plan went further. */
  allowance: Allowance;
  labelling?: Labelling;
}

export function currentBatch(
  state: State,
  plan: Plan,
  workload: Pick<Workload, 'replicas' | 'sparesOne'>,
): Batch {
  const { replicas, sparesOne } = workload;
  const isPromoting = state.record.routing?.stage === 'Promoting';
  const amount = isPromoting ? '100%' : (plan.batches[state.batch] ?? 0);
  const planned = plan.batches
    .slice(0, state.batch + 1)
    .map((each) => plannedPods(each, replicas, sparesOne));

  // A batched rollback applies the plan to the pods that still have to go back.
  const alreadyThere = Math.min(state.noNeedUpdate ?? 0, replicas);
  const toUpdate = plannedPods(amount, replicas - alreadyThere, sparesOne);
  const desired = alreadyThere + toUpdate;
  const { allowed } = state.record;
  const wanted = { updated: desired, asWritten: alreadyThere > 0 ? undefined : amount };
  return {
    title: isPromoting ? 'Promotion' : `Batch ${state.batch + 1}/${plan.batches.length}`,
    desired,
    allowance: { ...(allowed && allowed.updated > desired ? allowed : wanted), alreadyThere },
    labelling:
      plan.rolloutId === undefined || isPromoting
        ? undefined
        : {
            rolloutId: plan.rolloutId,
            planned,
            batchCount: plan.batches.length,
            standIns: (planned.at(-1) ?? 0) - toUpdate,
          },
  };
}
