import { backups, type BackupTarget, restores } from '../../../../api/ops-request/kubeblocks.js';
import { contentsOf, isOfEveryPod, isOneToOne, targetFor, type Usable } from '../backup-contents.js';
import { cut } from '../created.js';
import type { InPlace, NewClaim } from './layout.js';

// Which data of a Backup an in-place rebuild gives a pod.

const STAGES = ['preparedata', 'postready'] as const;
export type Stage = (typeof STAGES)[number];

export interface Source extends Usable {
  /** Those of the pod's claims that a Restore fills. The others start empty. */
  filled: NewClaim[];
}

/** `undefined` if no Backup is named, and text if the one that is cannot be used. */
export async function sourceOf(rebuild: InPlace): Promise<Source | string | undefined> {
  const { observed, instance, claims } = rebuild;
  const { backupName, sourceBackupTargetName: named } = rebuild.entry;
  if (!backupName) return undefined;
  const backup = await observed.find(backups, backupName);
  if (backup?.status?.phase !== 'Completed') return `${backupName} is no Completed Backup`;
  const contents = await contentsOf(observed, backup);
  if (typeof contents === 'string') return contents;
  if (contents.type !== 'Full' && contents.type !== 'Incremental')
    return `Backup ${backupName} is ${contents.type}, not Full or Incremental`;
  const filled = claims.filter(({ template }) => contents.volumes.includes(template.name));
  if (filled.length === 0 && !contents.needsReadyPod)
    return `Backup ${backupName} holds none of the volumes of ${rebuild.name}`;

  const workload = `${observed.clusterName}-${instance.member}`;
  const backupTarget = targetFor(backup, { workload, isShard: rebuild.target.sharding !== undefined, named });
  if (typeof backupTarget === 'string')
    return backup.status.targets ? `${backupTarget}. Choose one with sourceBackupTargetName` : backupTarget;
  const mixUp = isOfEveryPod(backupTarget) ? await mixUpOf(rebuild, backupTarget) : undefined;
  return mixUp ?? { ...contents, backupTarget, filled };
}

export function restoreName({ observed, target, index }: InPlace, stage: Stage): string {
  return `rebuild-${observed.shortUid}-${stage}-${cut(observed.request.metadata.name, 10)}-${target.name}-${index}`;
}

async function mixUpOf(
  rebuild: InPlace,
  { selectedTargetPods: pods = [] }: BackupTarget,
): Promise<string | undefined> {
  const { observed, name, entry } = rebuild;
  if (!pods.includes(name))
    return `Backup ${entry.backupName ?? ''} has the data of each pod apart, of ${pods.join(', ')} but not ${name}`;
  // Our first release made such Restores, and one may still be under way.
  for (const stage of pods[0] === name ? [] : STAGES) {
    const restore = await observed.find(restores, restoreName(rebuild, stage));
    if (restore && isOneToOne(restore))
      return `Restore ${restore.metadata.name} is of the data of ${pods[0] ?? ''}`;
  }
  return undefined;
}
