import { type CloneSet, cloneSets, type ControllerRevision } from '../../core/apps.js';
import type { IntOrString } from '../../core/meta.js';
import { cloneSetPartition, type Counts, share } from '../arithmetic.js';
import { loadOwned, RevisionedWorkload } from './revisioned.js';
import { unpause } from './stateful-set.js';
import type { Allowance, Setting } from './workload.js';

export const DEFAULT_MAX_UNAVAILABLE = '20%';

/** Kruise's CloneSet. Its controller keeps as many old pods as the partition says. */
export class PartitionedCloneSet extends RevisionedWorkload<CloneSet> {
  override readonly canRollBackInBatches: boolean = true;
  readonly howToResume = 'remove spec.updateStrategy.partition';

  static async load(object: CloneSet, setting: Setting): Promise<PartitionedCloneSet> {
    return new PartitionedCloneSet(cloneSets, object, setting, await loadOwned(object, setting));
  }

  get replicas(): number {
    return this.object.spec.replicas ?? 1;
  }

  get revision(): string {
    return this.object.status?.updateRevision ?? '';
  }

  /** From its status, which knows whether an update in place has finished. */
  override get counts(): Counts {
    return { updated: this.updated, updatedReady: this.object.status?.updatedReadyReplicas ?? 0 };
  }

  get isHeld(): boolean {
    const { partition = 0, paused = false } = this.object.spec.updateStrategy ?? {};
    return paused || partition === '100%' || share(partition, this.replicas) >= Math.max(this.replicas, 1);
  }

  protected get updated(): number {
    return this.object.status?.updatedReplicas ?? 0;
  }

  protected get maxUnavailable(): IntOrString {
    return this.object.spec.updateStrategy?.maxUnavailable ?? DEFAULT_MAX_UNAVAILABLE;
  }

  protected get heldRevision(): string | undefined {
    return this.object.status?.currentRevision;
  }

  protected setHold({ spec }: CloneSet, allowance: Allowance | undefined): void {
    const { replicas } = this;
    const partition = allowance?.updated
      ? cloneSetPartition(allowance.asWritten, replicas - allowance.updated, replicas)
      : '100%';
    spec.updateStrategy = { ...spec.updateStrategy, partition };
    unpause(spec.updateStrategy);
  }

  protected clearHold({ spec: { updateStrategy } }: CloneSet): void {
    if (updateStrategy?.partition) updateStrategy.partition = undefined;
    unpause(updateStrategy);
  }

  protected nameOf({ metadata }: ControllerRevision): string {
    return metadata.name;
  }
}
