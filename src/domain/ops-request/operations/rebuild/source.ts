import { backups, type BackupTarget, restores } from '../../../../api/ops-request/kubeblocks.js';
import type { Scene } from '../../scene.js';
import { type Contents, contentsOf, isOfEveryPod, isOneToOne, targetFor } from '../backup-contents.js';
import { cut } from '../created.js';
import type { Layout } from './layout.js';
import type { Patient } from './patient.js';

// Which data of a Backup an in-place rebuild gives a pod.

const STAGES = ['preparedata', 'postready'] as const;
export type Stage = (typeof STAGES)[number];

export interface Source extends Contents {
  backupTarget: BackupTarget;
  /** Those of the pod's claims that a Restore fills. The others start empty. */
  filled: Layout['claims'];
}

/** `undefined` if no Backup is named, and text if the one that is cannot be used. */
export async function sourceOf(
  scene: Scene,
  patient: Patient,
  { instance, claims }: Layout,
): Promise<Source | string | undefined> {
  const { backupName, sourceBackupTargetName: named } = patient.entry;
  if (!backupName) return undefined;
  const backup = await scene.find(backups, backupName);
  if (backup?.status?.phase !== 'Completed') return `${backupName} is no Completed Backup`;
  const contents = await contentsOf(scene, backup);
  if (typeof contents === 'string') return contents;
  if (contents.type !== 'Full' && contents.type !== 'Incremental')
    return `Backup ${backupName} is ${contents.type}, not Full or Incremental`;
  const filled = claims.filter(({ template }) => contents.volumes.includes(template.name));
  if (filled.length === 0 && !contents.needsReadyPod)
    return `Backup ${backupName} holds none of the volumes of ${patient.name}`;

  const workload = `${scene.clusterName}-${instance.member}`;
  const backupTarget = targetFor(backup, { workload, isShard: patient.target.sharding !== undefined, named });
  if (typeof backupTarget === 'string')
    return backup.status.targets ? `${backupTarget}. Choose one with sourceBackupTargetName` : backupTarget;
  const mixUp = isOfEveryPod(backupTarget) ? await mixUpOf(scene, patient, backupTarget) : undefined;
  return mixUp ?? { ...contents, backupTarget, filled };
}

export function restoreName(scene: Scene, { target, index }: Patient, stage: Stage): string {
  return `rebuild-${scene.shortUid}-${stage}-${cut(scene.request.metadata.name, 10)}-${target.name}-${index}`;
}

async function mixUpOf(
  scene: Scene,
  patient: Patient,
  { selectedTargetPods: pods = [] }: BackupTarget,
): Promise<string | undefined> {
  const { name, entry } = patient;
  if (!pods.includes(name))
    return `Backup ${entry.backupName ?? ''} has the data of each pod apart, of ${pods.join(', ')} but not ${name}`;
  // Our first release made such Restores, and one may still be under way.
  for (const stage of pods[0] === name ? [] : STAGES) {
    const restore = await scene.find(restores, restoreName(scene, patient, stage));
    if (restore && isOneToOne(restore))
      return `Restore ${restore.metadata.name} is of the data of ${pods[0] ?? ''}`;
  }
  return undefined;
}
