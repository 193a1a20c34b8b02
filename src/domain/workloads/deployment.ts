import { Label } from '../../api/batch-release/wire.js';
import {
  type Deployment,
  deployments,
  type PodTemplate,
  type ReplicaSet,
  replicaSets,
} from '../../api/core/apps.js';
import { type Change, deletions, edit, mark } from '../../api/core/change.js';
import { isDeleting } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { isPodLive } from '../core/pod.js';
import { type Counts, rollingLimits, type RollingLimits } from './arithmetic.js';
import type { Autoscaling } from './autoscalers.js';
import { NEVER_AVAILABLE_SECONDS, ownMinReadySeconds } from './blue-green.js';
import { claimantOf } from './claim.js';
import {
  isTakenOver,
  ownOriginals,
  ownStrategy,
  restoreOwnStrategy,
  takeOverReplicaSets,
} from './deployment-strategy.js';
import {
  giveSurgeTo,
  moveReplicas,
  replaceAtOnce,
  revisionOf,
  sizeOf,
  sum,
  TEMPLATE_HASH,
  templateHash,
} from './replica-sets.js';
import { isStandby, keepStableSet, savedTemplate, unguard } from './stable-replica-set.js';
import { controlledBy, listSelected, type Rollback, type Setting, Workload } from './workload.js';

/** What the three styles of releasing a Deployment have in common. */
export abstract class DeploymentWorkload extends Workload<Deployment> {
  readonly revision: string;
  protected readonly howToResume = 'set spec.paused to false';
  /** The one with the Deployment's template. */
  protected readonly newSet: ReplicaSet | undefined;
  /** The stable one first, then from the oldest revision on. */
  protected readonly oldSets: ReplicaSet[];
  /** Those too that are being deleted. */
  readonly #allSets: ReplicaSet[];
  #selectedPods?: Promise<Pod[]>;

  /** `selected` holds every ReplicaSet that the Deployment's selector may match. */
  constructor(
    object: Deployment,
    setting: Setting,
    selected: ReplicaSet[],
    protected readonly autoscaling: Autoscaling,
  ) {
    super(deployments, object, setting);
    this.revision = templateHash(object.spec.template);
    this.#allSets = controlledBy(selected, object);
    const rank = (set: ReplicaSet): number => 2 * Number(!this.#isStable(set)) + Number(sizeOf(set) === 0);
    const own = this.#allSets
      .filter((set) => !isDeleting(set))
      .sort(
        (a, b) =>
          rank(a) - rank(b) || revisionOf(a) - revisionOf(b) || Number(isStandby(a)) - Number(isStandby(b)),
      );
    this.newSet = own.find((set) => templateHash(set.spec.template) === this.revision);
    this.oldSets = own.filter((set) => set !== this.newSet);
  }

  get formerRevision(): string | undefined {
    const former = this.oldSets.find((set) => sizeOf(set) > 0);
    return former && templateHash(former.spec.template);
  }

  get isUpToDate(): boolean {
    return this.formerRevision === undefined && this.newSet !== undefined;
  }

  get counts(): Counts {
    const status = this.newSet?.status;
    return { updated: status?.replicas ?? 0, updatedReady: status?.readyReplicas ?? 0 };
  }

  get maxUnavailable(): number {
    return this.limits.unavailable;
  }

  override get minReadySeconds(): number {
    return ownMinReadySeconds(this.object);
  }

  override get progressDeadlineSeconds(): number {
    const { progressDeadlineSeconds } = ownOriginals(this.object) ?? this.object.spec;
    return progressDeadlineSeconds ?? super.progressDeadlineSeconds;
  }

  override get creationFailure(): string | undefined {
    return [...this.updatedSets, ...this.#sets]
      .filter((set) => sizeOf(set) > (set.status?.replicas ?? 0))
      .flatMap(({ status }) => status?.conditions ?? [])
      .find(({ type }) => type === 'ReplicaFailure')?.message;
  }

  get isHeld(): boolean {
    return this.object.spec.paused === true;
  }

  override get isTooNewToHold(): boolean {
    return !this.isHeld && this.#sets.length === 0;
  }

  describe(stable: string | undefined): { updateRevision?: string; stableRevision?: string } {
    return {
      updateRevision: hashLabelOf(this.newSet) ?? this.revision,
      stableRevision: hashLabelOf(this.#setOf(stable)),
    };
  }

  revisionNamed(name: string | undefined): string | undefined {
    const named = name === undefined ? undefined : this.#sets.find((set) => hashLabelOf(set) === name);
    return named && templateHash(named.spec.template);
  }

  templateOf(revision: string | undefined): PodTemplate | undefined {
    return revision === this.revision ? this.object.spec.template : this.#setOf(revision)?.spec.template;
  }

  revisionNumbered(number: number): string | undefined {
    const numbered = this.#sets.find((set) => revisionOf(set) === number);
    return numbered && templateHash(numbered.spec.template);
  }

  async updatedPods(): Promise<Pod[]> {
    return (await this.#podsOf(this.updatedSets)).filter(isPodLive);
  }

  async podsRunning(revision: string): Promise<Pod[]> {
    const sets = this.#allSets.filter((set) => templateHash(set.spec.template) === revision);
    return (await this.#podsOf(sets)).filter(isPodLive);
  }

  override async keepStable(stable: string, needsPods: boolean): Promise<Change[]> {
    const { reader, claimant } = this.setting;
    const keeping = { deployment: this.object, sets: this.#allSets, stable, needsPods };
    if (claimantOf(this.object)) return keepStableSet(keeping);
    const { saved, changes } = await savedTemplate(reader, keeping, claimant);
    return [...keepStableSet({ ...keeping, saved }), ...changes];
  }

  rollBack(stable: string): Rollback | undefined {
    const home = this.#setOf(stable);
    const others = this.#sets.filter((set) => set !== home);
    const strays = sum(others, (set) => Math.max(sizeOf(set), set.status?.replicas ?? 0));
    const observed = {
      strays,
      ready: home?.status?.readyReplicas ?? 0,
      rewritesTemplate: false,
      isSecure: true,
    };
    if (strays === 0) return { ...observed, changes: this.claimPaused() };
    return home && { ...observed, changes: this.#moveAllTo(home, this.limits) };
  }

  override regrow(stable: string): Change[] | undefined {
    const home = this.#setOf(stable);
    return home && this.#moveAllTo(home, { surge: this.replicas, unavailable: -Infinity });
  }

  override restoreTemplate(revision: string): Change[] | undefined {
    const template = structuredClone(this.#setOf(revision)?.spec.template);
    if (!template) return undefined;
    mark({ metadata: (template.metadata ??= {}) }, 'labels', { [TEMPLATE_HASH]: undefined });
    return edit(deployments, this.object, (copy) => (copy.spec.template = template));
  }

  promote(): Change[] {
    const { newSet, oldSets } = this;
    // With no pods, the standby also serves a Deployment that is held only as its template changes.
    const standbys = this.replicas > 0 ? deletions(replicaSets, oldSets.filter(isStandby)) : [];
    const resumed = this.freed((copy) => {
      restoreOwnStrategy(copy);
      delete copy.spec.paused;
    });
    const isSplit = newSet && sizeOf(newSet) > 0 && this.formerRevision !== undefined;
    const sizes =
      isSplit && ownStrategy(this.object).isRecreate ? replaceAtOnce(this.replicas, newSet, oldSets) : [];
    return this.#handBack(sizes, [...standbys, ...resumed]);
  }

  override letGo(): Change[] {
    return this.#handBack(this.#beforeOwnStrategy(), this.unclaimed(pauseWithOwnStrategy));
  }

  pause(): Change[] {
    return this.letGo();
  }

  hasRolledOut(_: number, mayBeHeld: boolean): boolean {
    const { replicas = 0, updatedReplicas = 0, availableReplicas = 0 } = this.object.status ?? {};
    const tolerated = ownStrategy(this.object).isRecreate ? 0 : this.limits.unavailable;
    const isUpdated = updatedReplicas === replicas && updatedReplicas >= this.replicas;
    return (mayBeHeld || !this.isHeld) && isUpdated && availableReplicas + tolerated >= replicas;
  }

  protected allPods(): Promise<Pod[]> {
    return this.#podsOf(this.#sets);
  }

  /** The ReplicaSets whose pods count as updated. */
  protected get updatedSets(): ReplicaSet[] {
    return this.newSet ? [this.newSet] : [];
  }

  protected get limits(): RollingLimits {
    const { maxSurge, maxUnavailable } = ownStrategy(this.object).rollingUpdate;
    return rollingLimits(maxSurge, maxUnavailable, this.replicas);
  }

  /** The lightest hold: claimed and paused, with its own strategy. */
  protected claimPaused(): Change[] {
    const paused = this.claimed(pauseWithOwnStrategy);
    return paused.length > 0
      ? [...this.#beforeOwnStrategy(), ...paused]
      : this.letPodsBeAvailable(this.object.spec.minReadySeconds);
  }

  protected markStable(copy: Deployment): void {
    const stable = copy.metadata.labels?.[Label.stableRevision] ?? hashLabelOf(this.oldSets[0]);
    mark(copy, 'labels', { [Label.stableRevision]: stable });
  }

  get #sets(): ReplicaSet[] {
    return this.newSet ? [this.newSet, ...this.oldSets] : this.oldSets;
  }

  #setOf(revision: string | undefined): ReplicaSet | undefined {
    return this.#sets.find((set) => templateHash(set.spec.template) === revision);
  }

  #moveAllTo(favoured: ReplicaSet, limits: RollingLimits): Change[] {
    const takeOver = this.claimed((copy) => takeOverReplicaSets(copy, 0));
    if (takeOver.length > 0 || !this.hasCurrentStatus) return takeOver;
    const others = this.#sets.filter((set) => set !== favoured);
    return moveReplicas({ deployment: this.object, limits, favoured, goal: this.replicas, others });
  }

  #isStable(set: ReplicaSet): boolean {
    const { stable } = this.setting;
    if (stable !== undefined) return templateHash(set.spec.template) === stable;
    const label = this.object.metadata.labels?.[Label.stableRevision];
    return label !== undefined && hashLabelOf(set) === label;
  }

  async #podsOf(sets: ReplicaSet[]): Promise<Pod[]> {
    this.#selectedPods ??= listSelected(this.setting.reader, pods, this.object);
    return controlledBy(await this.#selectedPods, ...sets);
  }

  /** The ReplicaSets go first, since nothing would bring us back to them once the claim is gone. */
  #handBack(sizes: Change[], last: Change[]): Change[] {
    const available = this.letPodsBeAvailable(this.minReadySeconds || undefined);
    const rounds = [available, unguard(this.#allSets), sizes].filter((changes) => changes.length > 0);
    // Two changes to one ReplicaSet cannot be made from one reading of it.
    return rounds.length > 1 ? (rounds[0] ?? []) : [...rounds.flat(), ...last];
  }

  /** Sizes that its own strategy, while paused, leaves as they are. */
  #beforeOwnStrategy(): Change[] {
    const active = this.#sets.filter((set) => sizeOf(set) > 0);
    const stable = active.find((set) => this.#isStable(set)) ?? active.find((set) => set !== this.newSet);
    const others = active.filter((set) => set !== stable);
    if (!isTakenOver(this.object) || !stable || others.length === 0) return [];
    // Resumed with pods of both revisions, a `Recreate` would never notice that the old ones have gone.
    return ownStrategy(this.object).isRecreate
      ? replaceAtOnce(this.replicas, stable, others)
      : giveSurgeTo(stable, others, this.replicas, this.limits.surge);
  }

  /** Undoes what BlueGreen does to old ReplicaSets. The built-in controller keeps the new one in step. */
  protected letPodsBeAvailable(minReadySeconds: number | undefined): Change[] {
    return this.oldSets
      .filter((set) => set.spec.minReadySeconds === NEVER_AVAILABLE_SECONDS)
      .flatMap((set) => edit(replicaSets, set, (copy) => (copy.spec.minReadySeconds = minReadySeconds)));
  }
}

function pauseWithOwnStrategy(copy: Deployment): void {
  restoreOwnStrategy(copy);
  copy.spec.paused = true;
}

export function hashLabelOf(set: ReplicaSet | undefined): string | undefined {
  return set?.metadata.labels?.[TEMPLATE_HASH];
}
