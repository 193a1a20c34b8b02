import type { DaemonSet } from '../../core/apps.js';
import type { ApiResource } from '../../core/meta.js';
import { share } from '../arithmetic.js';
import type { Situation } from '../situation.js';
import { DaemonSetWorkload } from './daemon-set-base.js';
import { loadOwned } from './revisioned.js';
import { FULL_PARTITION, unpause } from './stateful-set.js';
import type { Allowance, Setting } from './workload.js';

/** Kruise's DaemonSet. Its controller keeps as many old pods as the partition says. */
export class AdvancedDaemonSet extends DaemonSetWorkload {
  readonly howToResume = 'remove spec.updateStrategy.rollingUpdate.partition';

  static async load(
    object: DaemonSet,
    setting: Setting,
    resource: ApiResource<DaemonSet>,
  ): Promise<AdvancedDaemonSet> {
    return new AdvancedDaemonSet(resource, object, setting, await loadOwned(object, setting));
  }

  get isHeld(): boolean {
    const { partition = 0, paused = false } = this.object.spec.updateStrategy?.rollingUpdate ?? {};
    return paused || share(partition, this.replicas) >= Math.max(this.replicas, 1);
  }

  override get refusal(): Situation | undefined {
    if (this.object.spec.updateStrategy?.type !== 'OnDelete') return undefined;
    const message = `DaemonSet ${this.object.metadata.name} has spec.updateStrategy.type OnDelete; expected RollingUpdate`;
    return { reason: 'UnsupportedStrategy', message };
  }

  override describe(): { updateRevision?: string } {
    return { updateRevision: this.revision };
  }

  protected setHold({ spec }: DaemonSet, allowance: Allowance | undefined): void {
    if (spec.updateStrategy?.type === 'OnDelete') return;
    // Before its first status we do not know how many pods it has.
    const partition = this.replicas > 0 ? this.replicas - (allowance?.updated ?? 0) : FULL_PARTITION;
    spec.updateStrategy = {
      ...spec.updateStrategy,
      rollingUpdate: { ...spec.updateStrategy?.rollingUpdate, partition },
    };
    unpause(spec.updateStrategy.rollingUpdate);
  }

  protected clearHold({ spec }: DaemonSet): void {
    const { rollingUpdate } = spec.updateStrategy ?? {};
    if (rollingUpdate?.partition) rollingUpdate.partition = undefined;
    unpause(rollingUpdate);
  }
}
