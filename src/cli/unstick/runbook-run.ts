import { withoutFinalizer } from '../../api/core/change.js';
import { hasFinalizer } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { RUN_LABEL, type RunbookRun, runbookRuns } from '../../api/runbook-run/wire.js';
import { isOpen } from '../../domain/runbook-run/lifecycle.js';
import type { KubeClient } from '../../kube/client.js';
import { runsOf } from '../views/runbook.js';
import { converge, dropping, type Rescue, type Step } from './step.js';

/** Of one run, or of all those of a Runbook. */
export const runRescue: Rescue = {
  async steps({ kube }, resource, object) {
    const runs = resource === runbookRuns ? [object as RunbookRun] : await runsOf(object, kube);
    return runs.flatMap((run) => (isOpen(run) ? ending(kube, run) : releasing(kube, run)));
  },
};

function ending(kube: KubeClient, run: RunbookRun): Step {
  const { description, take } = dropping(kube, runbookRuns, run, RUN_LABEL);
  const { phase = 'Pending', locks = [], steps = [] } = run.status ?? {};
  const freed = phase !== 'Pending' && locks.length > 0 ? `, which frees ${someOf(locks)}` : '';
  const isBusy = steps.some((entry) => entry.phase === 'Running' && entry.request);
  return {
    description: `${description} and its requests${freed}. Nothing is undone, and its finally does not run`,
    async take() {
      await take();
      return isBusy ? 'A request was under way. Run sandglass unstick on its target too' : undefined;
    },
  };
}

function releasing(kube: KubeClient, run: RunbookRun): Step[] {
  const take = (): Promise<undefined> =>
    converge(kube, runbookRuns, run.metadata, (latest) => withoutFinalizer(runbookRuns, latest, RUN_LABEL));
  return hasFinalizer(run, RUN_LABEL)
    ? [{ description: `take the finalizer off RunbookRun ${run.metadata.name}`, take }]
    : [];
}
