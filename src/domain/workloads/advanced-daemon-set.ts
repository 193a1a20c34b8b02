import type { DaemonSet } from '../../api/core/apps.js';
import type { Change } from '../../api/core/change.js';
import type { ReleaseCondition } from '../batch-release/condition.js';
import { DaemonSetWorkload } from './daemon-set-base.js';
import {
  clearPartition,
  FULL_PARTITION,
  isHeldByPartition,
  refusalOfOnDelete,
  setPartition,
} from './partition.js';
import type { Allowance } from './workload.js';

/** Kruise's DaemonSet. Its controller keeps as many old pods as the partition says. */
export class AdvancedDaemonSet extends DaemonSetWorkload {
  protected readonly howToResume = 'remove spec.updateStrategy.rollingUpdate.partition';

  get isHeld(): boolean {
    return isHeldByPartition(this.object, this.replicas);
  }

  override get refusal(): ReleaseCondition | undefined {
    return refusalOfOnDelete(this.resource, this.object) ?? super.refusal;
  }

  override describe(): { updateRevision?: string } {
    return { updateRevision: this.revision };
  }

  /** Above its number of pods, since nodes will come while nobody adjusts it. */
  override pause(): Change[] {
    return this.unclaimed((copy) => setPartition(copy, FULL_PARTITION));
  }

  protected setHold(copy: DaemonSet, allowance: Allowance | undefined): void {
    // Before its first status we do not know how many pods it has.
    setPartition(copy, this.replicas > 0 ? this.replicas - (allowance?.updated ?? 0) : FULL_PARTITION);
  }

  protected clearHold(copy: DaemonSet): void {
    clearPartition(copy);
  }
}
