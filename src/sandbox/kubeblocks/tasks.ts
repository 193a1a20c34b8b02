import type { KubeObject } from '../../api/core/meta.js';
import type { Backup } from '../../api/ops-request/kubeblocks.js';
import { DUMP } from './catalog.js';
import { runRestore } from './restores.js';
import type { Store } from './store.js';
import { Annotation, TASK_PHASES } from './wire.js';
import { metadataOf, type Step } from './world.js';

const RUNS_FOR_MS = 200;
const REASON = 'the stand-in was told to fail';

type Task = KubeObject & { status?: { phase?: string } };

interface Work<T extends Task> {
  /** Resolves to its last status, or to `undefined` while it has to wait. */
  run: (task: T) => Promise<T['status']> | T['status'];
  failure: (task: T) => T['status'];
}

/** Takes the Backups, Restores and Parameters that carry the Cluster's label through their phases. */
export async function syncTasks(step: Step): Promise<void> {
  const { backups, restores, parameters } = step.stores;
  await syncBackupPolicy(step);
  await advance(step, backups, TASK_PHASES.Backup, {
    run: (backup) => contentsOf(step, backup),
    failure: () => ({ failureReason: REASON }),
  });
  await advance(step, restores, TASK_PHASES.Restore, {
    run: async (restore) => {
      const outcome = await runRestore(step, restore);
      if (typeof outcome === 'boolean') return outcome ? {} : undefined;
      return { phase: TASK_PHASES.Restore.failed, ...failedJob(restore, outcome) };
    },
    failure: (restore) => failedJob(restore, REASON),
  });
  await advance(step, parameters, TASK_PHASES.Parameter, {
    run: () => ({}),
    failure: () => ({ message: REASON }),
  });
}

async function advance<T extends Task>(
  { cluster, behaviour, elapsed }: Step,
  store: Store<T>,
  { running, done, failed }: Record<'running' | 'done' | 'failed', string>,
  { run, failure }: Work<T>,
): Promise<void> {
  for (const task of store.of(cluster)) {
    const phase = task.status?.phase;
    if (!phase) await store.setStatus(task, { phase: running });
    if (phase !== running || behaviour.tasks === 'hold' || !elapsed(task.metadata.uid, RUNS_FOR_MS)) continue;
    const status = behaviour.tasks === 'fail' ? { ...failure(task), phase: failed } : await run(task);
    if (status) await store.setStatus(task, { phase: done, ...status });
  }
}

function failedJob({ metadata: { name } }: Task, message: string): object {
  const action = {
    name: 'prepareData-0',
    backupName: '',
    objectKey: `Job/${name}`,
    status: 'Failed',
    message,
  };
  return { actions: { prepareData: [action] } };
}

/** The first component that has volumes, which is the one that is backed up. */
function backedUp({ cluster }: Step): { workload: string; volumes: string[] } | undefined {
  const spec = cluster.spec.componentSpecs?.find((each) => each.volumeClaimTemplates?.length);
  const volumes = spec?.volumeClaimTemplates?.map(({ name }) => name) ?? [];
  return spec && { workload: `${cluster.metadata.name}-${spec.name ?? ''}`, volumes };
}

function contentsOf(step: Step, { spec: { backupMethod: name } }: Backup): Backup['status'] {
  const { workload = '', volumes } = backedUp(step) ?? {};
  const how = name === DUMP ? { actionSetName: DUMP } : { snapshotVolumes: true, targetVolumes: { volumes } };
  const backupMethod = { name, ...how };
  return {
    backupMethod,
    target: { podSelector: { strategy: 'Any' }, selectedTargetPods: [`${workload}-0`] },
  };
}

async function syncBackupPolicy(step: Step): Promise<void> {
  const { cluster } = step;
  const { policies } = step.stores;
  const workload = backedUp(step)?.workload;
  if (workload && policies.of(cluster).length === 0) {
    const metadata = metadataOf(cluster, `${workload}-backup-policy`);
    const backupMethods = [
      { name: 'snapshot', snapshotVolumes: true },
      { name: DUMP, actionSetName: DUMP },
    ];
    const spec = { target: { podSelector: { matchLabels: metadata.labels } }, backupMethods };
    await policies.create({
      metadata: { ...metadata, annotations: { [Annotation.defaultPolicy]: 'true' } },
      spec,
    });
  }
  for (const policy of policies.of(cluster)) {
    if (!policy.status?.phase) await policies.setStatus(policy, { phase: 'Available' });
  }
}
