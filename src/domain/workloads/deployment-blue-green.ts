import { Annotation, Label } from '../../api/batch-release/wire.js';
import { type Deployment, replicaSets } from '../../api/core/apps.js';
import { type Change, edit, mark } from '../../api/core/change.js';
import { disableAutoscalers } from './autoscalers.js';
import { NEVER_AVAILABLE_SECONDS, type Originals, savedOriginals, surgeFor } from './blue-green.js';
import { ownOriginals, ownStrategy, takeOverReplicaSets } from './deployment-strategy.js';
import { DeploymentWorkload, hashLabelOf } from './deployment.js';
import { resize, sizeOf, sum } from './replica-sets.js';
import { type Allowance, isObserved } from './workload.js';

/** The Deployment's own controller adds the new pods, and keeps every old one until promotion. */
export class BlueGreenDeployment extends DeploymentWorkload {
  override readonly sparesOne = true;

  override get committed(): number {
    return sizeOf(this.newSet);
  }

  hold(allowance: Allowance | undefined): Change[] {
    if (!allowance) return this.claimPaused();
    const blue = this.oldSets.filter((set) => sizeOf(set) > 0).slice(0, 1);
    return [
      ...disableAutoscalers(this.autoscaling.found, this.object.metadata.name),
      ...this.claimed((copy) => this.#surge(copy, allowance)),
      ...blue.flatMap((set) =>
        edit(replicaSets, set, (copy) => (copy.spec.minReadySeconds = NEVER_AVAILABLE_SECONDS)),
      ),
    ];
  }

  /** Scaling makes the built-in controller resize both colours in proportion, which is not the plan. */
  override move({ updated }: Allowance): Change[] {
    const [blue] = this.oldSets;
    const missing = this.replicas - sum(this.oldSets, sizeOf);
    if (blue && missing > 0) return resize(blue, sizeOf(blue) + missing);
    return this.newSet && missing === 0 && sizeOf(this.newSet) > updated ? resize(this.newSet, updated) : [];
  }

  /**
   * The blue pods must count as available before the hand-over. If they turned so during it, the built-in
   * controller would remove some as unhealthy and then count them as available too, breaching maxUnavailable.
   */
  override promote(): Change[] {
    const originals = savedOriginals(this.object);
    if (!originals) return super.promote();
    const first = this.letPodsBeAvailable(originals.minReadySeconds);
    return first.length > 0 || !this.oldSets.every(isObserved) ? first : super.promote();
  }

  /** The green pods go first. With its own strategy back, the Deployment would remove blue ones for them. */
  override letGo(): Change[] {
    const [blue] = this.oldSets;
    const hasBothColours = savedOriginals(this.object) && sizeOf(blue) > 0 && sizeOf(this.newSet) > 0;
    const isGreen = hashLabelOf(this.newSet) !== this.object.metadata.labels?.[Label.stableRevision];
    if (!this.newSet || !hasBothColours || !isGreen) return super.letGo();
    return [...this.claimed((copy) => takeOverReplicaSets(copy, 0)), ...resize(this.newSet, 0)];
  }

  #surge(copy: Deployment, allowance: Allowance): void {
    const { spec } = copy;
    const { isRecreate, rollingUpdate } = ownStrategy(copy);
    const saved = ownOriginals(copy);
    const { minReadySeconds, progressDeadlineSeconds } = spec;
    const originals: Originals = saved ?? { ...rollingUpdate, minReadySeconds, progressDeadlineSeconds };
    // While paused, the surge stays as it is: the built-in controller would spread a smaller one at once.
    const pausedSurge = (saved && spec.strategy?.rollingUpdate?.maxSurge) ?? 1;
    const maxSurge = allowance.updated > 0 ? surgeFor(allowance, this.replicas) : pausedSurge;

    // Unpaused, the built-in controller would remove blue pods to make room for a second template.
    const isReached =
      sizeOf(this.newSet) === allowance.updated && sum(this.oldSets, sizeOf) === this.replicas;
    spec.paused = allowance.updated === 0 || (isReached && !this.setting.isOwnedByRollout) ? true : undefined;
    spec.minReadySeconds = NEVER_AVAILABLE_SECONDS;
    spec.progressDeadlineSeconds = NEVER_AVAILABLE_SECONDS + 1;
    spec.strategy = { type: 'RollingUpdate', rollingUpdate: { maxSurge, maxUnavailable: 0 } };
    this.markStable(copy);
    mark(copy, 'labels', { [Label.controlled]: undefined });
    mark(copy, 'annotations', {
      [Annotation.originalStrategy]: JSON.stringify(originals),
      [Annotation.ownStrategy]: isRecreate ? 'Recreate' : undefined,
      [Annotation.deploymentStrategy]: undefined,
    });
  }
}
