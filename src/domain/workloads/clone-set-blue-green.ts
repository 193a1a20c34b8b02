import { Annotation } from '../../api/batch-release/wire.js';
import { type CloneSet, cloneSets, type HorizontalPodAutoscaler } from '../../api/core/apps.js';
import { type Change, mark } from '../../api/core/change.js';
import type { Pod } from '../../api/core/objects.js';
import type { ReleaseCondition } from '../batch-release/condition.js';
import { isPodReady } from '../core/pod.js';
import { disableAutoscalers } from './autoscalers.js';
import {
  NEVER_AVAILABLE_SECONDS,
  type Originals,
  ownMinReadySeconds,
  savedOriginals,
  surgeFor,
} from './blue-green.js';
import { nameForDeletion } from './clone-set-deletion.js';
import { DEFAULT_MAX_UNAVAILABLE, PartitionedCloneSet } from './clone-set.js';
import type { Owned } from './revisioned.js';
import type { Allowance, Setting } from './workload.js';

/** The CloneSet's own controller adds the new pods, and keeps every old one until promotion. */
export class BlueGreenCloneSet extends PartitionedCloneSet {
  override readonly canRollBackInBatches = false;
  readonly #autoscalers: HorizontalPodAutoscaler[];

  constructor(object: CloneSet, setting: Setting, owned: Owned, autoscalers: HorizontalPodAutoscaler[]) {
    super(cloneSets, object, setting, owned);
    this.#autoscalers = autoscalers;
  }

  override get minReadySeconds(): number {
    return ownMinReadySeconds(this.object);
  }

  override get refusal(): ReleaseCondition | undefined {
    const { type = 'ReCreate' } = this.object.spec.updateStrategy ?? {};
    if (type === 'ReCreate') return undefined;
    const message = `CloneSet ${this.object.metadata.name} has spec.updateStrategy.type ${type}; BlueGreen needs ReCreate`;
    return { reason: 'UnsupportedStrategy', message };
  }

  override hold(allowance: Allowance | undefined): Change[] {
    const disabled = allowance ? disableAutoscalers(this.#autoscalers, this.object.metadata.name) : [];
    return [...disabled, ...super.hold(allowance)];
  }

  /** Its surge is the limit, whatever the revision of the pods. */
  override trim(): Change[] {
    return [];
  }

  override letGo(): Change[] {
    return this.pause();
  }

  protected override setHold(copy: CloneSet, allowance: Allowance | undefined): void {
    super.setHold(copy, undefined);
    if (!allowance) {
      restoreOriginals(copy);
      return;
    }

    const { spec } = copy;
    const saved = savedOriginals(copy);
    const { maxUnavailable = DEFAULT_MAX_UNAVAILABLE, maxSurge = '0%' } = spec.updateStrategy ?? {};
    const minReadySeconds = spec.minReadySeconds === 0 ? undefined : spec.minReadySeconds;
    const originals: Originals = saved ?? { maxUnavailable, maxSurge, minReadySeconds };
    mark(copy, 'annotations', { [Annotation.originalStrategy]: JSON.stringify(originals) });
    spec.minReadySeconds = NEVER_AVAILABLE_SECONDS;
    spec.updateStrategy = { ...spec.updateStrategy, maxUnavailable: 0, maxSurge: saved ? maxSurge : 1 };
    if (allowance.updated === 0) return;
    spec.updateStrategy.maxSurge = surgeFor(allowance, this.replicas);
    // Kruise's webhook turns no partition into 0, and the two mean the same.
    spec.updateStrategy.partition = this.object.spec.updateStrategy?.partition === 0 ? 0 : undefined;
    nameForDeletion(copy, this.#toSurgeFor(allowance.updated));
  }

  /**
   * Kruise surges by no more than the pods that are left to update, so it would never go from 5 to 10 of 10.
   * It also surges for old pods named for deletion, and deletes no ready one while none is Available.
   */
  #toSurgeFor(desired: number): Pod[] {
    const old = this.podsNotOn(this.revision);
    const updated = this.podsOn(this.revision).length;
    const surge = old.length + desired - this.replicas;
    if (updated >= desired || surge <= this.replicas - updated) return [];
    return old
      .filter(isPodReady)
      .sort((a, b) => a.metadata.name.localeCompare(b.metadata.name))
      .slice(0, surge);
  }

  protected override clearHold(copy: CloneSet): void {
    super.clearHold(copy);
    restoreOriginals(copy);
  }
}

function restoreOriginals(copy: CloneSet): void {
  const originals = savedOriginals(copy);
  if (!originals) return;
  const { maxUnavailable, maxSurge, minReadySeconds } = originals;
  copy.spec.minReadySeconds = minReadySeconds;
  copy.spec.updateStrategy = { ...copy.spec.updateStrategy, maxUnavailable, maxSurge };
  mark(copy, 'annotations', { [Annotation.originalStrategy]: undefined });
}
