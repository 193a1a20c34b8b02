import { advancedStatefulSets, type StatefulSet } from '../../api/core/apps.js';
import { loadOwned } from './revisioned.js';
import { PartitionedStatefulSet } from './stateful-set.js';
import type { Allowance, Setting } from './workload.js';

/** Kruise's StatefulSet. With `unorderedUpdate`, its partition counts old pods and not ordinals. */
export class AdvancedStatefulSet extends PartitionedStatefulSet {
  static override async load(object: StatefulSet, setting: Setting): Promise<AdvancedStatefulSet> {
    return new AdvancedStatefulSet(advancedStatefulSets, object, setting, await loadOwned(object, setting));
  }

  protected override partitionFor(allowance: Allowance): number {
    const isUnordered = this.object.spec.updateStrategy?.rollingUpdate?.unorderedUpdate !== undefined;
    return isUnordered ? this.replicas - allowance.updated : super.partitionFor(allowance);
  }
}
