import { share } from '../../api/core/amount.js';
import type { CloneSet } from '../../api/core/apps.js';
import type { Change } from '../../api/core/change.js';
import type { IntOrString } from '../../api/core/meta.js';
import { cloneSetPartition, type Counts } from './arithmetic.js';
import { nameForDeletion } from './clone-set-deletion.js';
import { unpause } from './partition.js';
import { RevisionedWorkload } from './revisioned.js';
import type { Allowance, Rollback } from './workload.js';

export const DEFAULT_MAX_UNAVAILABLE = '20%';

/** Kruise's CloneSet. Its controller keeps as many old pods as the partition says. */
export class PartitionedCloneSet extends RevisionedWorkload<CloneSet> {
  override readonly canRollBackInBatches: boolean = true;
  protected readonly howToResume = 'remove spec.updateStrategy.partition';

  /** From its status, which knows whether an update in place has finished. */
  override get counts(): Counts {
    return { updated: this.updated, updatedReady: this.object.status?.updatedReadyReplicas ?? 0 };
  }

  get isHeld(): boolean {
    const { partition = 0, paused = false } = this.object.spec.updateStrategy ?? {};
    // However it rounds, a percentage short of 100 lets one of several pods update.
    if (typeof partition === 'string' && this.replicas > 1) return paused || partition === '100%';
    return paused || partition === '100%' || share(partition, this.replicas) >= Math.max(this.replicas, 1);
  }

  override rollBack(stable: string, isReapplied?: boolean): Rollback | undefined {
    const rollback = super.rollBack(stable, isReapplied);
    const strays = this.podsNotOn(stable);
    if (!rollback?.isSecure || this.heldRevision !== stable || strays.length === 0 || !this.#mustSurge)
      return rollback;
    // Deleting a pod ourselves would breach its limit, so its controller does, once the successor is there.
    const changes = this.claimed((copy) => {
      this.setHold(copy, undefined);
      if (this.object.spec.updateStrategy?.partition === '100%') nameForDeletion(copy, strays);
    });
    return { ...rollback, changes };
  }

  override dropClaim(): Change[] {
    return this.unclaimed((copy) => nameForDeletion(copy, []));
  }

  get #mustSurge(): boolean {
    const { maxSurge = 0 } = this.object.spec.updateStrategy ?? {};
    return (
      share(maxSurge, this.replicas) > 0 && share(this.ownMaxUnavailable, this.replicas, Math.floor) === 0
    );
  }

  /** Its controller does not wait for them to be ready. */
  protected override get isFullyUpdated(): boolean {
    return this.updated >= this.replicas;
  }

  protected get ownMaxUnavailable(): IntOrString {
    return this.object.spec.updateStrategy?.maxUnavailable ?? DEFAULT_MAX_UNAVAILABLE;
  }

  protected setHold(copy: CloneSet, allowance: Allowance | undefined): void {
    nameForDeletion(copy, []);
    const { spec } = copy;
    const { replicas } = this;
    const partition = allowance?.updated
      ? cloneSetPartition(allowance.asWritten, replicas - allowance.updated, replicas)
      : '100%';
    spec.updateStrategy = { ...spec.updateStrategy, partition };
    unpause(spec.updateStrategy);
  }

  protected clearHold(copy: CloneSet): void {
    nameForDeletion(copy, []);
    const { updateStrategy } = copy.spec;
    if (updateStrategy?.partition) updateStrategy.partition = undefined;
    unpause(updateStrategy);
  }
}
