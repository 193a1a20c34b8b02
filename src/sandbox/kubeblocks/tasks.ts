import type { KubeObject } from '../../resources/core/meta.js';
import type { Store } from './store.js';
import { Annotation, TASK_PHASES } from './wire.js';
import { metadataOf, type Step } from './world.js';

const RUNS_FOR_MS = 200;
const REASON = 'the stand-in was told to fail';

type Task = KubeObject & { status?: { phase?: string } };

/** Backups, Restores and Parameters that carry the Cluster's label go through their phases, and do nothing. */
export async function syncTasks(step: Step): Promise<void> {
  const { backups, restores, parameters } = step.stores;
  const volumes = await syncBackupPolicy(step);
  await advance(step, backups, TASK_PHASES.Backup, {
    done: ({ spec }) => ({ backupMethod: { name: spec.backupMethod, targetVolumes: { volumes } } }),
    failed: { failureReason: REASON },
  });
  await advance(step, restores, TASK_PHASES.Restore);
  await advance(step, parameters, TASK_PHASES.Parameter, { failed: { message: REASON } });
}

async function advance<T extends Task>(
  { cluster, behaviour, elapsed }: Step,
  store: Store<T>,
  { running, done, failed }: Record<'running' | 'done' | 'failed', string>,
  details: { done?: (task: T) => T['status']; failed?: T['status'] } = {},
): Promise<void> {
  for (const task of store.of(cluster)) {
    const phase = task.status?.phase;
    if (!phase) await store.setStatus(task, { phase: running });
    if (phase !== running || behaviour.tasks === 'hold' || !elapsed(task.metadata.uid, RUNS_FOR_MS)) continue;
    const status =
      behaviour.tasks === 'fail'
        ? { ...details.failed, phase: failed }
        : { ...details.done?.(task), phase: done };
    await store.setStatus(task, status);
  }
}

/** A Cluster gets a default policy for its first component that has volumes. Resolves to their names. */
async function syncBackupPolicy({ cluster, stores: { policies } }: Step): Promise<string[]> {
  const stateful = cluster.spec.componentSpecs?.find((each) => each.volumeClaimTemplates?.length);
  const volumes = stateful?.volumeClaimTemplates?.map(({ name }) => name) ?? [];
  if (stateful && policies.of(cluster).length === 0) {
    const metadata = metadataOf(cluster, `${cluster.metadata.name}-${stateful.name ?? ''}-backup-policy`);
    const backupMethods = [{ name: 'snapshot', snapshotVolumes: true }, { name: 'dump' }];
    const spec = { target: { podSelector: { matchLabels: metadata.labels } }, backupMethods };
    await policies.create({
      metadata: { ...metadata, annotations: { [Annotation.defaultPolicy]: 'true' } },
      spec,
    });
  }
  for (const policy of policies.of(cluster)) {
    if (!policy.status?.phase) await policies.setStatus(policy, { phase: 'Available' });
  }
  return volumes;
}
