import { mark } from '../../api/core/change.js';
import type { ObjectMeta } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import type { VolumeClaim } from '../../api/core/storage.js';
import type { Backup, BackupTarget, Restore } from '../../api/ops-request/kubeblocks.js';
import { DATA } from './behaviour.js';
import { consume } from './claims.js';
import { actionSets, backups, Label } from './wire.js';
import type { Step } from './world.js';

// The two stages of a Restore: making and filling claims, and loading data into pods that run.

interface Pairing {
  requiredPolicyForAllPodSelection?: {
    dataRestorePolicy: 'OneToOne' | 'OneToMany';
    sourceOfOneToMany?: { targetPodName: string };
  };
}

interface RestoreClaim {
  metadata: Partial<ObjectMeta> & { name: string };
  volumeClaimSpec: VolumeClaim['spec'];
  volumeSource?: string;
  mountPath?: string;
}

export interface RestoreSpec {
  backup: { name: string; namespace: string; sourceTargetName?: string };
  prepareDataConfig?: Pairing & {
    volumeClaimRestorePolicy: string;
    volumeClaims?: RestoreClaim[];
    volumeClaimsTemplate?: { replicas: number; startingIndex?: number; templates: RestoreClaim[] };
  };
  readyConfig?: {
    jobAction: Pairing & {
      target: { podSelector: { matchLabels: Record<string, string>; strategy?: string } };
    };
  };
}

interface Source {
  backup: Backup;
  target: BackupTarget;
  isSnapshot: boolean;
  /** A pod fills the claims, and so has to mount them. */
  hasJob: boolean;
}

/** Resolves to whether it is done, or to why it has failed. A stage that the Backup has no use for is done at once. */
export async function runRestore(step: Step, restore: Restore): Promise<boolean | string> {
  const { backup: ref, prepareDataConfig, readyConfig } = restore.spec as RestoreSpec;
  const backup = await step.kube.find(backups, { namespace: ref.namespace, name: ref.name });
  if (!backup?.status?.backupMethod) return `Backup ${ref.name} is absent, or has no method`;
  const { actionSetName, snapshotVolumes: isSnapshot = false } = backup.status.backupMethod;
  const actionSet = actionSetName ? await step.kube.get(actionSets, { name: actionSetName }) : undefined;
  const { prepareData, postReady = [] } = actionSet?.spec.restore ?? {};
  const filling = (isSnapshot || prepareData) && prepareDataConfig;
  const loading = !isSnapshot && postReady.length > 0 && readyConfig;
  if (!filling && !loading) return true;

  const target = targetOf(backup, ref.sourceTargetName);
  if (!target) return `Backup ${ref.name} has no such target`;
  const source = { backup, target, isSnapshot, hasJob: prepareData !== undefined };
  const filled = filling ? await fill(step, source, filling) : true;
  return filled === true && loading ? load(step, source, loading) : filled;
}

export function targetOf({ status }: Backup, name: string | undefined): BackupTarget | undefined {
  return status?.target ?? status?.targets?.find((each) => each.name === name);
}

async function fill(
  step: Step,
  source: Source,
  config: NonNullable<RestoreSpec['prepareDataConfig']>,
): Promise<boolean | string> {
  const { namespace } = step.cluster.metadata;
  const { replicas = 0, startingIndex = 0, templates = [] } = config.volumeClaimsTemplate ?? {};
  const wanted = (config.volumeClaims ?? []).map((entry) => ({
    entry,
    name: entry.metadata.name,
    position: 0,
  }));
  for (let position = 0; position < replicas; position++) {
    for (const entry of templates)
      wanted.push({ entry, name: `${entry.metadata.name}-${startingIndex + position}`, position });
  }
  const mounted = source.backup.status?.backupMethod?.targetVolumes?.volumeMounts ?? [];

  let isDone = true;
  for (const { entry, name, position } of wanted) {
    if (source.hasJob && !entry.mountPath && !mounted.some((mount) => mount.name === entry.volumeSource))
      return `the Backup has no mount path for volume ${entry.volumeSource ?? ''}`;
    // Every claim is made from the first pod's snapshot.
    const data = dataAt(source, config, source.isSnapshot ? 0 : position);
    const annotations = { ...entry.metadata.annotations, ...(data && { [DATA]: data }) };
    // One that exists is kept as it is.
    const claim =
      step.stores.claims.find(name, namespace) ??
      (await step.stores.claims.create({
        metadata: { ...entry.metadata, namespace, name, annotations },
        spec: entry.volumeClaimSpec,
      }));
    if (!source.hasJob) continue;
    await consume(step, claim);
    if (claim.status?.phase !== 'Bound') isDone = false;
  }
  return isDone;
}

async function load(
  { stores, cluster }: Step,
  source: Source,
  { jobAction }: NonNullable<RestoreSpec['readyConfig']>,
): Promise<boolean> {
  const { matchLabels, strategy } = jobAction.target.podSelector;
  const isSelected = ({ metadata: { name, labels } }: Pod): boolean =>
    Object.entries(matchLabels).every(
      ([key, value]) => (key === Label.podName ? name : labels?.[key]) === value,
    );
  const selected = stores.pods
    .of(cluster)
    .filter(isSelected)
    .sort((a, b) => (a.metadata.name < b.metadata.name ? -1 : 1));
  for (const [position, pod] of selected.slice(0, strategy === 'All' ? undefined : 1).entries()) {
    const data = dataAt(source, jobAction, position);
    if (data) await stores.pods.edit(pod, (copy) => mark(copy, 'annotations', { [DATA]: data }));
  }
  return selected.length > 0;
}

/** One to one goes by the position within the Restore, and not by any pod's name. */
function dataAt({ backup, target }: Source, pairing: Pairing, position: number): string | undefined {
  const { dataRestorePolicy, sourceOfOneToMany } = pairing.requiredPolicyForAllPodSelection ?? {};
  const pods = target.selectedTargetPods ?? [];
  const paired = dataRestorePolicy === 'OneToOne' ? pods[position] : sourceOfOneToMany?.targetPodName;
  const pod = target.podSelector?.strategy === 'All' ? paired : pods[0];
  return pod && `${backup.metadata.name}/${pod}`;
}
