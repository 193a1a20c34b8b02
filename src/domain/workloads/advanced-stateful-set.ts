import { PartitionedStatefulSet } from './stateful-set.js';
import type { Allowance } from './workload.js';

/** Kruise's StatefulSet. With `unorderedUpdate`, its partition counts old pods and not ordinals. */
export class AdvancedStatefulSet extends PartitionedStatefulSet {
  protected override partitionFor(allowance: Allowance): number {
    const isUnordered = this.object.spec.updateStrategy?.rollingUpdate?.unorderedUpdate !== undefined;
    return isUnordered ? this.replicas - allowance.updated : super.partitionFor(allowance);
  }
}
