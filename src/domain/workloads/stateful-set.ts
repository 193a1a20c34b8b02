import { share } from '../../api/core/amount.js';
import type { StatefulSet } from '../../api/core/apps.js';
import { type Change, deletions } from '../../api/core/change.js';
import type { IntOrString } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import type { ReleaseCondition } from '../batch-release/condition.js';
import { isNodeLost, isPodReady, podTrouble } from '../core/pod.js';
import {
  clearPartition,
  FULL_PARTITION,
  isHeldByPartition,
  refusalOfOnDelete,
  setPartition,
} from './partition.js';
import { RevisionedWorkload, runs } from './revisioned.js';
import type { Allowance } from './workload.js';

/** Native or Advanced. Its controller updates the pods from the partition up. */
export class PartitionedStatefulSet extends RevisionedWorkload<StatefulSet> {
  override readonly canRollBackInBatches = true;
  protected readonly howToResume = 'set spec.updateStrategy.rollingUpdate.partition to 0';

  get isHeld(): boolean {
    return isHeldByPartition(this.object, this.replicas);
  }

  override get refusal(): ReleaseCondition | undefined {
    return refusalOfOnDelete(this.resource, this.object);
  }

  override placeOf({ metadata }: Pod): string {
    return metadata.name;
  }

  override unstick(): Change[] {
    const base = this.heldRevision ?? this.revision;
    const blocker = this.#blocker;
    const broken = this.podsNotOn(this.revision)
      .filter((pod) => !isPodReady(pod))
      .filter((pod) => !runs(pod, base) || (this.#indexOf(pod) === blocker && blocker >= this.#partition));
    return deletions(pods, broken);
  }

  protected get ownMaxUnavailable(): IntOrString {
    return this.object.spec.updateStrategy?.rollingUpdate?.maxUnavailable ?? 1;
  }

  /** An Advanced StatefulSet keeps it in its strategy. */
  override get minReadySeconds(): number {
    return this.object.spec.updateStrategy?.rollingUpdate?.minReadySeconds ?? super.minReadySeconds;
  }

  protected setHold(copy: StatefulSet, allowance: Allowance | undefined): void {
    // An open partition would give the new revision to the pods that scaling adds.
    const isReached =
      this.#followsPods(allowance) && this.podsOn(this.revision).length >= (allowance?.updated ?? 0);
    setPartition(copy, allowance?.updated && !isReached ? this.#partitionFor(allowance) : FULL_PARTITION);
  }

  protected clearHold(copy: StatefulSet): void {
    clearPartition(copy);
  }

  #partitionFor(allowance: Allowance): number {
    const { updated, alreadyThere = 0 } = allowance;
    // With an Advanced StatefulSet's `unorderedUpdate`, the partition counts old pods and not ordinals.
    if (this.object.spec.updateStrategy?.rollingUpdate?.unorderedUpdate) return this.replicas - updated;
    // In a batched rollback, the pods that are already there are those below the partition.
    if (!this.#followsPods(allowance) || this.object.spec.reserveOrdinals?.length)
      return this.replicas - (updated - alreadyThere);

    // After scaling, or a fix for a stuck pod, the updated pods need not be the last ones.
    const done = new Set(this.podsOn(this.revision).map((pod) => this.#indexOf(pod)));
    const due = Array.from({ length: this.replicas }, (_, index) => index).filter(
      (index) => !done.has(index),
    );
    return this.#blocker ?? due.at(done.size - updated) ?? 0;
  }

  #followsPods(allowance: Allowance | undefined): boolean {
    return !this.setting.isOwnedByRollout && !allowance?.alreadyThere;
  }

  get #partition(): number {
    return share(this.object.spec.updateStrategy?.rollingUpdate?.partition ?? 0, this.replicas);
  }

  /** The place of a broken old pod that its controller waits for, before it would create or update any other. */
  get #blocker(): number | undefined {
    if (this.object.spec.podManagementPolicy === 'Parallel' || this.setting.isOwnedByRollout)
      return undefined;
    const places = new Map(this.owned.pods.map((pod) => [this.#indexOf(pod), pod]));
    const index = Array.from({ length: this.replicas }, (_, each) => places.get(each)).findIndex(
      (pod) => !pod || !isPodReady(pod),
    );
    const pod = places.get(index);
    if (index < 0 || (pod && (runs(pod, this.revision) || isNodeLost(pod)))) return undefined;
    const isBroken = pod ? podTrouble(pod) !== undefined : index === this.#partition;
    // With no word of trouble it may only be slow to start, unless its revision works nowhere.
    const worksNowhere = !this.podsNotOn(this.revision).some(isPodReady);
    return isBroken || (worksNowhere && this.formerRevision !== undefined) ? index : undefined;
  }

  #indexOf({ metadata }: Pod): number {
    return Number(/(?<!\d)\d+$/.exec(metadata.name)?.[0]) - (this.object.spec.ordinals?.start ?? 0);
  }
}
