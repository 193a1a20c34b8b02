import type { Change } from '../../../api/core/change.js';
import { volumeClaims } from '../../../api/core/storage.js';
import { type ClaimTemplate, restores } from '../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../api/ops-request/wire.js';
import { nextRecheck } from '../../core/pod-cause.js';
import { type Instance, ordinalOf } from '../instances.js';
import type { ObservedState, Target } from '../observed.js';
import { failed, type Outcome, refused } from '../status.js';
import {
  contentsOf,
  isOfEveryPod,
  isOneToOne,
  targetFor,
  type Usable,
  volumeSourceOf,
} from './backup-contents.js';
import { checkPointInTime, findBackup, restoreTimeOf } from './backup-source.js';
import { checkNameFitsLabel } from './created.js';
import { restoreFailure, restoreWait, type Wait } from './data-cause.js';
import { claimTemplatesOf, leftOver, newClaimSpec, type NewPod } from './new-claims.js';
import type { Writing } from './operation.js';
import type { Scaling } from './scaling-plan.js';

// A scale-out whose new pods start on volumes that were filled from a Backup.

type Source = NonNullable<NonNullable<Scaling['scaleOut']>['fromBackup']>;

const OF_EVERY_POD = 'is of every pod, each with data of its own, so none of it is right for a new pod';

export async function findSource(
  observed: ObservedState,
  target: Target,
  source: Source,
  path: string,
): Promise<Usable | Outcome> {
  const { name, restorePointInTime } = source;
  const refuse = (why: string): Outcome => refused(`${path}.name: ${why}`);
  const backup = await findBackup(observed, source, `${path}.namespace`);
  if (backup && 'phase' in backup) return backup;
  if (backup?.status?.phase !== 'Completed') return refuse(`${name} is no Completed Backup`);
  const contents = await contentsOf(observed, backup);
  if (typeof contents === 'string') return refuse(contents);
  if (contents.volumes.length === 0 && contents.needsReadyPod)
    return refuse(
      `Backup ${name} can be loaded only into a running database, and not into a new pod's volumes`,
    );
  const templates = [target.spec, ...(target.spec.instances ?? [])].flatMap(
    (each): ClaimTemplate[] => each.volumeClaimTemplates ?? [],
  );
  if (!templates.some((template) => contents.volumes.includes(template.name)))
    return refuse(`Backup ${name} holds none of the volumes of component ${target.name}`);
  const backupTarget = targetFor(backup, { workload: `${observed.clusterName}-${target.name}` });
  if (typeof backupTarget === 'string') return refuse(backupTarget);
  if (isOfEveryPod(backupTarget)) return refuse(`Backup ${name} ${OF_EVERY_POD}`);
  const refusal = checkPointInTime(backup, restorePointInTime, path) ?? checkNameFitsLabel(observed);
  return refusal ?? { ...contents, backupTarget };
}

/** One Restore for each new pod. Nothing is left to write or wait for once they have all completed. */
export async function restoreVolumes(
  observed: ObservedState,
  target: Target,
  source: Source,
  added: Instance[],
): Promise<Writing> {
  const changes: Change[] = [];
  let wait: Wait | undefined;
  const online = new Set((await observed.instances(target)).map(({ name }) => name));
  for (const instance of added) {
    const pod = { observed, target, instance };
    const name = restoreName(pod);
    const restore = await observed.find(restores, name);
    if (restore?.status?.phase === 'Failed')
      return { outcome: failed(`${restoreFailure(restore)}. No pod was added`) };
    // Upstream makes such a Restore, and so did our first release.
    if (restore && isOneToOne(restore))
      return { outcome: failed(`Backup ${source.name} ${OF_EVERY_POD}. See Restore ${name}`) };
    if (restore && restore.status?.phase !== 'Completed') wait ??= await restoreWait(observed, restore);
    if (restore) continue;
    // As after a crash just past the write, if the Restore has been deleted since.
    if (online.has(instance.name)) {
      return {
        outcome: failed(`${instance.name} is in the Cluster already, so its volumes are not overwritten`),
      };
    }
    const usable = await findSource(observed, target, source, 'scaleOut.fromBackup');
    if ('phase' in usable) return { outcome: failed(usable.condition.message) };
    const blocker = await blockerOf(pod, usable);
    if (blocker) return { outcome: failed(blocker) };
    changes.push(await newRestore(pod, source, usable));
    wait ??= { waitingFor: `Restore ${name}`, recheckAt: nextRecheck(observed.now, observed.now) };
  }
  const messages = { [target.name]: wait ? 'Restore Data In Progress' : 'Restore Data Completed' };
  return { changes, ...wait, messages };
}

async function blockerOf(pod: NewPod, usable: Usable): Promise<string | undefined> {
  const { observed, instance } = pod;
  const templates = backedUp(pod, usable);
  if (templates.length === 0)
    return `Backup ${usable.backup.metadata.name} holds none of the volumes of ${instance.name}`;
  for (const template of templates) {
    const name = `${template.name}-${instance.name}`;
    if (await observed.find(volumeClaims, name)) return leftOver(name);
  }
  return undefined;
}

function restoreName({
  observed: { request, cluster },
  target,
  instance: { name, template },
}: NewPod): string {
  const [requestId, clusterId] = [request, cluster].map(({ metadata }) => metadata.uid.slice(0, 8));
  const ordinal = ordinalOf(name) === 0 ? undefined : ordinalOf(name);
  const stem = [requestId, cluster.metadata.name, target.name, clusterId, 'preparedata'];
  return [...stem, template?.name, ordinal].filter((part) => part !== undefined).join('-');
}

async function newRestore(pod: NewPod, source: Source, usable: Usable): Promise<Change> {
  const { observed, target, instance } = pod;
  const labels = observed.labelsOf(target.name);
  const template = instance.template?.name;
  const templates: object[] = [];
  for (const claim of backedUp(pod, usable)) {
    const { name, annotations } = claim;
    templates.push({
      metadata: {
        name: [name, observed.clusterName, target.name, template].filter(Boolean).join('-'),
        labels: {
          ...claim.labels,
          ...labels,
          [Label.claimTemplate]: name,
          [Label.instanceTemplate]: template,
        },
        annotations,
      },
      volumeClaimSpec: await newClaimSpec(pod, claim),
      ...volumeSourceOf(usable, name),
    });
  }
  const { name, namespace } = usable.backup.metadata;
  const manifest = {
    metadata: {
      namespace: observed.namespace,
      name: restoreName(pod),
      labels: { ...labels, [Label.opsName]: observed.request.metadata.name },
      ownerReferences: observed.ownerReferences,
    },
    spec: {
      backup: { name, namespace, sourceTargetName: usable.backupTarget.name },
      restoreTime: restoreTimeOf(source.restorePointInTime),
      env: source.restoreEnv,
      prepareDataConfig: {
        volumeClaimRestorePolicy: 'Parallel',
        volumeClaimsTemplate: { replicas: 1, startingIndex: ordinalOf(instance.name), templates },
        // A local volume ties its pod to the node on which it is filled.
        schedulingSpec: instance.template?.schedulingPolicy ?? observed.scheduling(target),
      },
    },
  };
  return { do: 'create', resource: restores, manifest };
}

function backedUp({ target, instance }: NewPod, { volumes }: Usable): ClaimTemplate[] {
  return claimTemplatesOf(target, instance).filter(({ name }) => volumes.includes(name));
}
