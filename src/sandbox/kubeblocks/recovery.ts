import { mark } from '../../api/core/change.js';
import type { Backup } from '../../api/ops-request/kubeblocks.js';
import { claimSpecOf, labelsOf } from './claims.js';
import type { Member } from './members.js';
import { type RestoreSpec, targetOf } from './restores.js';
import { Annotation, backups, Label, TASK_PHASES } from './wire.js';
import { metadataOf, type Step } from './world.js';

// A Cluster that is made from a Backup. Its annotation says which, for each component or sharding.

type BackupRefs = Record<
  string,
  { name: string; namespace: string; doReadyRestoreAfterClusterRunning?: string }
>;

interface Source {
  backup: Backup;
  ref: RestoreSpec['backup'];
  isOfAll: boolean;
}

/** A member gets no pods until a Restore for each of its instance templates has made their claims. */
export async function awaitsVolumes(step: Step, member: Member): Promise<boolean> {
  const source = await sourceOf(step, member);
  const { volumes = [], volumeMounts = [] } = source?.backup.status?.backupMethod?.targetVolumes ?? {};
  const held = [...volumes, ...volumeMounts.map(({ name }) => name)];
  const claims = member.spec.volumeClaimTemplates?.filter(({ name }) => held.includes(name)) ?? [];
  if (!source || claims.length === 0) return false;

  let isWaiting = false;
  for (const template of new Set(member.instances.map((instance) => instance.template))) {
    const suffix = template ? `-${template.name}` : '';
    const templates = claims.map((claim) => {
      const name = `${claim.name}-${member.component.metadata.name}${suffix}`;
      const { labels } = metadataOf(step.cluster, name, labelsOf(member, { name, template }, claim));
      return { metadata: { name, labels }, volumeClaimSpec: claimSpecOf(claim), volumeSource: claim.name };
    });
    const replicas = member.instances.filter((instance) => instance.template === template).length;
    const startingIndex = template?.ordinals?.ranges?.[0]?.start ?? 0;
    const prepareDataConfig = {
      ...pairingOf(source),
      volumeClaimRestorePolicy: 'Parallel',
      volumeClaimsTemplate: { replicas, startingIndex, templates },
    };
    const spec = { backup: source.ref, prepareDataConfig };
    if (!(await hasCompleted(step, member, `preparedata${suffix}`, spec))) isWaiting = true;
  }
  return isWaiting;
}

/** The second stage starts only once a member runs, and the annotation goes after it. Resolves to whether it went. */
export async function finishRecovery(step: Step, members: Member[]): Promise<boolean> {
  const { cluster, stores } = step;
  const refs = backupRefsOf(step);
  const left: BackupRefs = {};
  for (const [name, ref] of Object.entries(refs)) {
    const isDeferred =
      ref.doReadyRestoreAfterClusterRunning === 'true' && cluster.status?.phase !== 'Running';
    for (const member of members.filter((each) => (each.sharding ?? each.name) === name)) {
      const isDue = member.component.status?.phase === 'Running' && !isDeferred;
      if (!isDue || !(await isLoaded(step, member))) left[name] = ref;
    }
  }
  if (Object.keys(left).length === Object.keys(refs).length) return false;
  const rest = Object.keys(left).length > 0 ? JSON.stringify(left) : undefined;
  await stores.clusters.edit(cluster, (copy) =>
    mark(copy, 'annotations', { [Annotation.restoreFrom]: rest }),
  );
  return true;
}

async function isLoaded(step: Step, member: Member): Promise<boolean> {
  const source = await sourceOf(step, member);
  if (!source) return true;
  const podSelector = {
    matchLabels: { [Label.cluster]: step.cluster.metadata.name, [Label.component]: member.name },
    strategy: source.isOfAll ? 'All' : 'Any',
  };
  const readyConfig = { jobAction: { ...pairingOf(source), target: { podSelector } } };
  return hasCompleted(step, member, 'postready', { backup: source.ref, readyConfig });
}

function backupRefsOf({ cluster }: Step): BackupRefs {
  return JSON.parse(cluster.metadata.annotations?.[Annotation.restoreFrom] ?? '{}') as BackupRefs;
}

/** Shards take the Backup's targets in the order of their names. One that is left over stays empty. */
async function sourceOf(step: Step, { name, sharding }: Member): Promise<Source | undefined> {
  const ref = backupRefsOf(step)[sharding ?? name];
  if (!ref) return undefined;
  const backup = await step.kube.get(backups, { namespace: ref.namespace, name: ref.name });
  const position = step.stores.components
    .of(step.cluster)
    .flatMap(({ metadata: { labels } }) =>
      labels?.[Label.sharding] === sharding ? [labels?.[Label.component]] : [],
    )
    .sort()
    .indexOf(name);
  const sourceTargetName = sharding && backup.status?.targets?.[position]?.name;
  if (sharding && !sourceTargetName) return undefined;
  const isOfAll = targetOf(backup, sourceTargetName)?.podSelector?.strategy === 'All';
  return { backup, ref: { name: ref.name, namespace: ref.namespace, sourceTargetName }, isOfAll };
}

function pairingOf({ isOfAll }: Source): object {
  return isOfAll ? { requiredPolicyForAllPodSelection: { dataRestorePolicy: 'OneToOne' } } : {};
}

/** Makes the Restore if there is none. */
async function hasCompleted(
  { cluster, stores }: Step,
  member: Member,
  stage: string,
  spec: RestoreSpec,
): Promise<boolean> {
  const name = `${member.component.metadata.name}-${cluster.metadata.uid.slice(0, 8)}-${stage}`;
  const metadata = metadataOf(cluster, name, { [Label.component]: member.name });
  const restore =
    stores.restores.find(name, cluster.metadata.namespace) ??
    (await stores.restores.create({ metadata, spec }));
  return restore.status?.phase === TASK_PHASES.Restore.done;
}
