import type { Change } from '../../../api/core/change.js';
import { volumeClaims } from '../../../api/core/storage.js';
import { backups, type BackupTarget } from '../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../api/ops-request/wire.js';
import type { ObservedState } from '../observed.js';
import { type Contents, isOfEveryPod } from './backup-contents.js';
import { isContinuous } from './backup-source.js';
import { partOf } from './cluster-copy.js';
import { leftOver } from './new-claims.js';

// KubeBlocks makes the Restores of a new Cluster itself, and completes them even where they load no data or the
// wrong data. So whatever leads there has to be seen to before the Cluster exists.

/** Why the Cluster of this spec would not get the Backup's data. `name` is the component or sharding to get it. */
export async function misfitOf(
  observed: ObservedState,
  contents: Contents,
  spec: Record<string, unknown>,
  name: string,
): Promise<string | undefined> {
  const { backup, volumes, needsReadyPod } = contents;
  const title = `Backup ${backup.metadata.name}`;
  const part = partOf(spec, name);
  // A ClusterDefinition can add components that the spec does not list.
  if (!part && !spec.clusterDef) return `the Cluster that ${title} records has no component ${name}`;
  // A continuous Backup comes on top of another, which KubeBlocks chooses.
  if (!needsReadyPod && !isContinuous(backup) && !volumes.some((volume) => part?.volumes.includes(volume)))
    return `${title} holds none of the volumes of ${name}`;
  const count = backup.status?.targets?.length ?? 0;
  if (part?.shards !== undefined && (count === 0 || count > part.shards))
    return `${title} has ${count} targets, for ${part.shards} shards of ${name}`;

  const claim = (await observed.owned(volumeClaims)).find(
    ({ metadata: { labels = {} } }) => labels[Label.component] === name && labels[Label.claimTemplate],
  );
  if (claim) return leftOver(claim.metadata.name);
  return observed.request.spec?.force ? undefined : mixUpOf(contents);
}

/**
 * KubeBlocks gives the nth new pod the data of the nth in the Backup's list, which it has written in no order.
 * It counts by ordinal when it fills volumes, and by name when it loads into running pods.
 */
export function sortPods({ backup, volumes }: Contents): Change[] {
  const { compare } = new Intl.Collator('en', { numeric: volumes.length > 0 });
  const sorted = (target: BackupTarget): BackupTarget =>
    isOfEveryPod(target)
      ? { ...target, selectedTargetPods: target.selectedTargetPods?.toSorted(compare) }
      : target;
  const { phase, target, targets } = backup.status ?? {};
  const status = { target: target && sorted(target), targets: targets?.map(sorted) };
  // The names of a running Backup's jobs go by that list.
  if (phase !== 'Completed' || JSON.stringify(status) === JSON.stringify({ target, targets })) return [];
  return [{ do: 'patchStatus', resource: backups, object: backup, status }];
}

/** What no order of the list can put right. */
function mixUpOf({ backup, isSnapshot, volumes }: Contents): string | undefined {
  const { target, targets = [] } = backup.status ?? {};
  for (const { selectedTargetPods: pods = [] } of (target ? [target] : targets).filter(isOfEveryPod)) {
    const templates = new Set(pods.map((pod) => pod.replace(/-\d+$/, '')));
    if (volumes.length === 0 || (isSnapshot ? pods.length : templates.size) < 2) continue;
    const why = isSnapshot
      ? 'makes every volume from one snapshot'
      : 'starts over for each instance template';
    return (
      `KubeBlocks would give several pods the data of ${pods.toSorted()[0] ?? ''}, since it ${why}. ` +
      `Set spec.force to restore Backup ${backup.metadata.name} anyway`
    );
  }
  return undefined;
}
