import { isRecord, parseJson } from '../../../api/core/annotations.js';
import type { Change } from '../../../api/core/change.js';
import { type Backup, type Cluster, clusters } from '../../../api/ops-request/kubeblocks.js';
import { Annotation, Label, type OpsRequest } from '../../../api/ops-request/wire.js';
import { isPending } from '../lifecycle.js';
import type { ObservedState } from '../observed.js';
import { formatQueue, parseQueue } from '../queue.js';
import { type Outcome, refused } from '../status.js';
import { contentsOf } from './backup-contents.js';
import { checkPointInTime, checkReach, findBackup, isContinuous, restoreTimeOf } from './backup-source.js';
import { namespacesIn, specForCopy } from './cluster-copy.js';
import type { Operation } from './operation.js';
import { misfitOf, sortPods } from './restore-fit.js';
import { trackRestore } from './restore-progress.js';

const FIELD = 'spec.restore';
const SNAPSHOT = 'kubeblocks.io/cluster-snapshot';
const PASSWORD = 'dataprotection.kubeblocks.io/connection-password';

/** Creates a Cluster from the one recorded in a Backup, annotated so that KubeBlocks fills it with the data. */
export const restore: Operation = {
  field: 'restore',
  // Upstream's own type for it.
  startCondition: { type: 'Backup', reason: 'RestoreStarted' },
  components: () => [],
  ownsCluster,

  // At its turn, since a request that this one depends on may be what makes the Backup.
  async checkAtTurn(observed) {
    const changes = await changesFor(observed);
    return 'phase' in changes ? changes : undefined;
  },

  async write(observed) {
    if (ownsCluster(observed.request, observed.cluster)) return {};
    const changes = await changesFor(observed);
    return 'phase' in changes ? { outcome: changes } : { changes };
  },

  track: trackRestore,
};

/** One that upstream has made is known by the queue entry that it was made with. */
function ownsCluster(
  request: OpsRequest,
  { metadata: { annotations = {}, creationTimestamp, uid: clusterUid } }: Cluster,
): boolean {
  const { name, uid, ownerReferences = [] } = request.metadata;
  if (Annotation.madeBy in annotations) return annotations[Annotation.madeBy] === uid;
  const isListed = parseQueue(annotations[Annotation.queue])?.some((entry) => entry.name === name) ?? false;
  // The annotation goes once the data is loaded.
  const isRestored =
    Annotation.restoreFrom in annotations || ownerReferences.some((owner) => owner.uid === clusterUid);
  return (
    isListed && isRestored && !isPending(request) && creationTimestamp >= request.metadata.creationTimestamp
  );
}

async function changesFor(observed: ObservedState): Promise<Change[] | Outcome> {
  const { namespace, clusterName: name, request } = observed;
  if (await observed.find(clusters, name))
    return refused(`spec.clusterName: Cluster ${name} exists. A Restore creates a new one`);
  const backup = await usableBackup(observed);
  if ('phase' in backup) return backup;

  const { labels = {}, annotations = {} } = backup.metadata;
  const snapshot = parseJson(annotations[SNAPSHOT]);
  const component = labels[Label.sharding] ?? labels[Label.component];
  if (!isRecord(snapshot) || !isRecord(snapshot.spec) || !component) {
    return refused(
      `${FIELD}.backupName: Backup ${backup.metadata.name} does not record its Cluster and component`,
    );
  }
  const spec = specForCopy(snapshot.spec, name);
  // Anyone who can edit the Backup can edit its snapshot, and KubeBlocks would follow it to any Secret.
  for (const other of namespacesIn(spec)) {
    const refusal = checkReach(observed, other, `${FIELD}.backupName: the Cluster that it records`);
    if (refusal) return refusal;
  }
  const contents = await contentsOf(observed, backup);
  if (typeof contents === 'string') return refused(`${FIELD}.backupName: ${contents}`);
  const misfit = await misfitOf(observed, contents, spec, component);
  if (misfit) return refused(`${FIELD}.backupName: ${misfit}`);

  const recorded: Partial<Cluster['metadata']> = isRecord(snapshot.metadata) ? snapshot.metadata : {};
  const metadata = {
    namespace,
    name,
    labels: recorded.labels,
    annotations: {
      ...recorded.annotations,
      [Annotation.restoreFrom]: JSON.stringify({ [component]: instructions(observed, backup) }),
      [Annotation.queue]: formatQueue([{ name: request.metadata.name, type: 'Restore' }]),
      [Annotation.madeBy]: request.metadata.uid,
    },
  };
  const manifest: { metadata: object; spec: object } = { metadata, spec };
  return [...sortPods(contents), { do: 'create', resource: clusters, manifest }];
}

async function usableBackup(observed: ObservedState): Promise<Backup | Outcome> {
  const {
    backupName: name = '',
    backupNamespace: namespace,
    restorePointInTime,
  } = observed.frozenSpec.restore ?? {};
  const backup = await findBackup(observed, { name, namespace }, `${FIELD}.backupNamespace`);
  if (!backup) return refused(`${FIELD}.backupName: there is no Backup ${name}`);
  if ('phase' in backup) return backup;
  if (!isContinuous(backup))
    return backup.status?.phase === 'Completed'
      ? backup
      : refused(`${FIELD}.backupName: Backup ${name} is not Completed`);
  if (!restorePointInTime)
    return refused(`${FIELD}.restorePointInTime is needed, since Backup ${name} is continuous`);
  if (!backup.status?.timeRange?.end)
    return refused(`${FIELD}.restorePointInTime: Backup ${name} covers no time yet`);
  return checkPointInTime(backup, restorePointInTime, FIELD) ?? backup;
}

function instructions(
  { frozenSpec: { restore: asked } }: ObservedState,
  backup: Backup,
): Record<string, string | undefined> {
  const { name, namespace, annotations } = backup.metadata;
  const json = (list: object[] = []): string | undefined =>
    list.length > 0 ? JSON.stringify(list) : undefined;
  return {
    name,
    namespace,
    volumeRestorePolicy: asked?.volumeRestorePolicy ?? 'Parallel',
    doReadyRestoreAfterClusterRunning: String(asked?.deferPostReadyUntilClusterRunning ?? false),
    restoreTime: isContinuous(backup) ? restoreTimeOf(asked?.restorePointInTime) : undefined,
    restoreEnv: json(asked?.env),
    restoreParameters: json(asked?.parameters),
    connectionPassword: annotations?.[PASSWORD],
  };
}
