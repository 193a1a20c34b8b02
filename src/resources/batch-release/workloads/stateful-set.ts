import {
  type ControllerRevision,
  type RollingUpdate,
  type StatefulSet,
  statefulSets,
} from '../../core/apps.js';
import type { Change } from '../../core/change.js';
import type { IntOrString } from '../../core/meta.js';
import { isPodReady } from '../../core/pod.js';
import { share } from '../arithmetic.js';
import type { Situation } from '../situation.js';
import { deletion } from './pod-replacement.js';
import { loadOwned, RevisionedWorkload, runs } from './revisioned.js';
import type { Allowance, Setting } from './workload.js';

/** Above any number of replicas, so that the hold outlasts scaling. */
export const FULL_PARTITION = 32767;

/** Its controller updates the pods from the partition up. */
export class PartitionedStatefulSet extends RevisionedWorkload<StatefulSet> {
  override readonly canRollBackInBatches = true;
  readonly howToResume = 'set spec.updateStrategy.rollingUpdate.partition to 0';

  static async load(object: StatefulSet, setting: Setting): Promise<PartitionedStatefulSet> {
    return new PartitionedStatefulSet(statefulSets, object, setting, await loadOwned(object, setting));
  }

  get replicas(): number {
    return this.object.spec.replicas ?? 1;
  }

  get revision(): string {
    return this.object.status?.updateRevision ?? '';
  }

  get isHeld(): boolean {
    const { partition = 0, paused = false } = this.object.spec.updateStrategy?.rollingUpdate ?? {};
    return paused || share(partition, this.replicas) >= Math.max(this.replicas, 1);
  }

  override get refusal(): Situation | undefined {
    if (this.object.spec.updateStrategy?.type !== 'OnDelete') return undefined;
    const message = `StatefulSet ${this.object.metadata.name} has spec.updateStrategy.type OnDelete; expected RollingUpdate`;
    return { reason: 'UnsupportedStrategy', message };
  }

  override unstick(): Change[] {
    const base = this.heldRevision ?? this.revision;
    return this.podsNotOn(this.revision)
      .filter((pod) => !isPodReady(pod) && !runs(pod, base))
      .map(deletion);
  }

  protected get updated(): number {
    return this.object.status?.updatedReplicas ?? 0;
  }

  protected get maxUnavailable(): IntOrString {
    return this.object.spec.updateStrategy?.rollingUpdate?.maxUnavailable ?? 1;
  }

  /** An Advanced StatefulSet keeps it in its strategy. */
  protected override get minReadySeconds(): number {
    const limits: (RollingUpdate & { minReadySeconds?: number }) | undefined =
      this.object.spec.updateStrategy?.rollingUpdate;
    return limits?.minReadySeconds ?? super.minReadySeconds;
  }

  protected get heldRevision(): string | undefined {
    return this.object.status?.currentRevision;
  }

  protected setHold({ spec }: StatefulSet, allowance: Allowance | undefined): void {
    // Someone may have switched to OnDelete since the claim. That holds it too, and allows no partition.
    if (spec.updateStrategy?.type === 'OnDelete') return;
    const partition = allowance?.updated ? this.partitionFor(allowance) : FULL_PARTITION;
    spec.updateStrategy = {
      ...spec.updateStrategy,
      rollingUpdate: { ...spec.updateStrategy?.rollingUpdate, partition },
    };
    unpause(spec.updateStrategy.rollingUpdate);
  }

  protected clearHold({ spec }: StatefulSet): void {
    const { rollingUpdate } = spec.updateStrategy ?? {};
    if (rollingUpdate?.partition) rollingUpdate.partition = undefined;
    unpause(rollingUpdate);
  }

  /** In a batched rollback, the pods that are already there are those below the partition. */
  protected partitionFor({ updated, alreadyThere = 0 }: Allowance): number {
    return this.replicas - (updated - alreadyThere);
  }

  protected nameOf({ metadata }: ControllerRevision): string {
    return metadata.name;
  }
}

/** Kruise's workloads can also be held by `paused`, which would keep a partition from having any effect. */
export function unpause(strategy: { paused?: boolean } | undefined): void {
  if (strategy?.paused) strategy.paused = undefined;
}
