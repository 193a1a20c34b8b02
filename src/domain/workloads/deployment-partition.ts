import { Annotation } from '../../api/batch-release/wire.js';
import type { Deployment } from '../../api/core/apps.js';
import { type Change, mark } from '../../api/core/change.js';
import { OUR_FIELD_MANAGER, owns, writersOf } from '../core/writers.js';
import { allowForExtraPods } from './autoscalers.js';
import { ownStrategy, takeOverReplicaSets } from './deployment-strategy.js';
import { DeploymentWorkload } from './deployment.js';
import { type Move, moveReplicas, shiftReplicas, sizeOf, sum } from './replica-sets.js';
import type { Allowance } from './workload.js';

/** The Deployment stays paused, and the release moves pods between its ReplicaSets. */
export class PartitionedDeployment extends DeploymentWorkload {
  override readonly sparesOne = true;

  override get committed(): number {
    return sizeOf(this.newSet);
  }

  hold(allowance: Allowance | undefined): Change[] {
    if (!allowance) return this.claimPaused();
    const { updated, asWritten } = allowance;
    const autoscalers = allowForExtraPods(this.autoscaling, this.replicas, this.#extraPods(updated));
    if (this.#keepsStrategyAt(updated) && shiftReplicas(this.#moveTo(updated)).length < 2)
      return [...autoscalers, ...this.claimPaused()];
    const takeOver = (copy: Deployment): void => {
      takeOverReplicaSets(copy, asWritten ?? updated);
      this.markStable(copy);
    };
    if (this.claimed(takeOver).length === 0) return autoscalers;
    const writes = this.claimed((copy) => {
      takeOver(copy);
      // It saves a write of its own.
      if (!this.setting.annotateOnly) this.#markCounts(copy, updated);
    });
    return [...writes, ...autoscalers];
  }

  override move({ updated }: Allowance): Change[] {
    if (this.setting.annotateOnly) return [];
    const move = this.#moveTo(updated);
    if (this.#keepsStrategyAt(updated)) return shiftReplicas(move);
    const moves = moveReplicas(move);
    if (moves.length > 0) return moves;

    // Last, because writing it makes a new generation, which the next move would have to wait for.
    return this.claimed((copy) => this.#markCounts(copy, updated));
  }

  override overriddenBy(isReleasing: boolean): string | undefined {
    const lostStrategy =
      isReleasing && !this.setting.keepsStrategy && this.object.spec.strategy?.type !== 'Recreate';
    if (this.isHeld && !lostStrategy) return undefined;

    const writers = writersOf(this.object);
    const field = lostStrategy ? 'spec.strategy.rollingUpdate' : 'spec.paused';
    const owners = writers.filter((writer) => owns(writer, field));
    if (this.isHeld && owners.length > 0 && owners.every(({ manager }) => manager === OUR_FIELD_MANAGER)) {
      return undefined;
    }
    // Unpausing removes the field, which leaves it with no owner. The last writer is then the best guess.
    const other = [...owners, ...writers].find(({ manager }) => manager !== OUR_FIELD_MANAGER);
    return other?.manager ?? 'an unknown writer';
  }

  #markCounts(copy: Deployment, expected: number): void {
    const counts = { updatedReadyReplicas: this.counts.updatedReady, expectedUpdatedReplicas: expected };
    const status = JSON.stringify(counts, (_, value: unknown) => (value === 0 ? undefined : value));
    mark(copy, 'annotations', { [Annotation.deploymentExtraStatus]: status });
  }

  #moveTo(goal: number): Move {
    return {
      deployment: this.object,
      limits: this.limits,
      favoured: this.newSet,
      goal,
      others: this.oldSets,
      keepsSurge: this.setting.keepsStrategy === true && !ownStrategy(this.object).isRecreate,
    };
  }

  /** Beyond `replicas`: those that are there, or that the next move adds. */
  #extraPods(goal: number): number {
    const old = sum(this.oldSets, sizeOf);
    if (old === 0 || goal === 0 || this.creationFailure) return 0;
    const { surge } = this.limits;
    return this.#keepsStrategyAt(goal) ? surge : Math.min(Math.max(old + goal - this.replicas, 0), surge);
  }

  /** Only pods that go from one old revision to the new one can move under `RollingUpdate`. */
  #keepsStrategyAt(goal: number): boolean {
    if (!this.setting.keepsStrategy || ownStrategy(this.object).isRecreate) return false;
    const [stable, ...rest] = this.oldSets;
    if (sizeOf(this.newSet) > goal || rest.some((set) => sizeOf(set) > 0)) return false;
    return sizeOf(stable) > 0 || goal === this.replicas;
  }
}
