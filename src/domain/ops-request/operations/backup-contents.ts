import { isRecord } from '../../../api/core/annotations.js';
import {
  actionSets,
  type Backup,
  type BackupTarget,
  type Restore,
} from '../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../api/ops-request/wire.js';
import { templateNameOf } from '../instances.js';
import type { ObservedState } from '../observed.js';

// What a Restore can get out of a Backup. KubeBlocks completes a stage that has nothing to do, so a Completed
// Restore proves something only where these say that it had.

export interface Contents {
  backup: Backup;
  type: string;
  /** Its claims are made from snapshots, and a Restore does not wait for them to be bound. */
  isSnapshot: boolean;
  /** The claim templates that the first stage fills. */
  volumes: string[];
  /** The second stage loads it into the running database. */
  needsReadyPod: boolean;
}

/** With the part of the Backup that one workload is to get. */
export interface Usable extends Contents {
  backupTarget: BackupTarget;
}

/** Text if there is no way to restore it. */
export async function contentsOf(observed: ObservedState, backup: Backup): Promise<Contents | string> {
  const { name, labels } = backup.metadata;
  const method = backup.status?.backupMethod;
  if (!method) return `Backup ${name} does not record its method`;
  const { actionSetName, snapshotVolumes: isSnapshot = false, targetVolumes = {} } = method;
  const actionSet = actionSetName ? await observed.find(actionSets, actionSetName) : undefined;
  if (actionSetName && !actionSet) return `the ActionSet ${actionSetName} of Backup ${name} is gone`;

  const type = labels?.[Label.backupType] ?? actionSet?.spec.backupType ?? 'Full';
  const { prepareData, postReady = [] } = actionSet?.spec.restore ?? {};
  if (!isSnapshot && !prepareData && postReady.length === 0)
    return `the ActionSet of Backup ${name} has no way to restore it`;
  const byJob = prepareData ? mountedIn(backup) : [];
  const volumes = isSnapshot ? (targetVolumes.volumes ?? []) : byJob;
  return { backup, type, isSnapshot, volumes, needsReadyPod: !isSnapshot && postReady.length > 0 };
}

/** For a claim of a Restore. One from a snapshot may be mounted by a job too, at a path that the Backup lacks. */
export function volumeSourceOf({ backup }: Contents, volume: string): object {
  return {
    volumeSource: volume,
    mountPath: mountedIn(backup).includes(volume) ? undefined : `/volumes/${volume}`,
  };
}

/** The part of a Backup that holds this workload's data, or text if that is not plain. Each shard has its own. */
export function targetFor(
  { metadata, status }: Backup,
  { workload, isShard = false, named }: { workload: string; isShard?: boolean; named?: string },
): BackupTarget | string {
  const all = status?.target ? [status.target] : (status?.targets ?? []);
  const isItsOwn = ({ selectedTargetPods = [] }: BackupTarget): boolean =>
    selectedTargetPods.some((pod) => templateNameOf(workload, pod) !== undefined);
  const isChosen = named && !status?.target;
  const mayFit = all.length === 1 && !isShard ? all : all.filter(isItsOwn);
  const [only, ...others] = isChosen ? all.filter(({ name }) => name === named) : mayFit;
  if (only && others.length === 0) return only;
  const known = all.map(({ name, selectedTargetPods }) => name ?? selectedTargetPods?.[0]).join(', ');
  const problem = only ? 'several targets' : 'no target';
  return `Backup ${metadata.name} has ${problem} ${isChosen ? named : `for ${workload}`}; it has ${known || 'none'}`;
}

/** Each pod's data is then kept apart, and a Restore has to be told whose goes where. */
export function isOfEveryPod({ podSelector }: BackupTarget): boolean {
  return podSelector?.strategy === 'All';
}

/** A Restore of one pod then gives it the data of the first in the Backup's list, whichever pod it is for. */
export function isOneToOne({ spec }: Restore): boolean {
  const says = (value: unknown): boolean =>
    isRecord(value) && (value.dataRestorePolicy === 'OneToOne' || Object.values(value).some(says));
  return says(spec);
}

function mountedIn({ status }: Backup): string[] {
  return status?.backupMethod?.targetVolumes?.volumeMounts?.map(({ name }) => name) ?? [];
}
