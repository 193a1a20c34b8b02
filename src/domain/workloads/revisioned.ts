import type { V1DaemonSetStatus, V1StatefulSetStatus } from '@kubernetes/client-node';
import { share } from '../../api/core/amount.js';
import { type ControllerRevision, controllerRevisions, type PodTemplate } from '../../api/core/apps.js';
import { type Change, deletions } from '../../api/core/change.js';
import {
  type ApiResource,
  type IntOrString,
  isDeleting,
  type LabelSelector,
  type Wire,
} from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { availableAt, isPodLive, isPodReady } from '../core/pod.js';
import type { Counts } from './arithmetic.js';
import {
  type Allowance,
  controlledBy,
  listSelected,
  type Rollback,
  type Setting,
  Workload,
  type WorkloadSpec,
} from './workload.js';

export const REVISION_HASH = 'controller-revision-hash';

export type RevisionedSpec = WorkloadSpec & {
  status?: Partial<Wire<V1StatefulSetStatus & V1DaemonSetStatus>>;
  spec: { selector: LabelSelector };
};

export interface Owned {
  /** Live ones only. */
  pods: Pod[];
  terminating: Pod[];
  /** Oldest first. */
  revisions: ControllerRevision[];
}

export async function loadOwned(object: RevisionedSpec, { reader }: Setting): Promise<Owned> {
  const [selectedPods, selectedRevisions] = await Promise.all([
    listSelected(reader, pods, object),
    listSelected(reader, controllerRevisions, object),
  ]);
  const own = controlledBy(selectedPods, object);
  return {
    pods: own.filter(isPodLive),
    terminating: own.filter(isDeleting),
    revisions: controlledBy(selectedRevisions, object).sort((a, b) => a.revision - b.revision),
  };
}

/** A workload that owns its pods directly, and keeps its templates in ControllerRevisions. */
export abstract class RevisionedWorkload<T extends RevisionedSpec> extends Workload<T> {
  constructor(
    resource: ApiResource<T>,
    object: T,
    setting: Setting,
    protected readonly owned: Owned,
  ) {
    super(resource, object, setting);
  }

  protected abstract get ownMaxUnavailable(): IntOrString;
  protected abstract setHold(copy: T, allowance: Allowance | undefined): void;
  protected abstract clearHold(copy: T): void;

  get revision(): string {
    return this.object.status?.updateRevision ?? '';
  }

  get formerRevision(): string | undefined {
    const outdated = this.podsNotOn(this.revision);
    const inUse = this.owned.revisions
      .map((revision) => this.nameOf(revision))
      .filter((name) => outdated.some((pod) => runs(pod, name)));
    const [pod] = outdated;
    // Pods that are missing would come on the revision that it is held on, perhaps never to start.
    const isShort = this.owned.pods.length < this.replicas && this.heldRevision !== this.revision;
    if (!pod) return isShort ? this.heldRevision : undefined;
    return inUse.find((name) => name === this.heldRevision) ?? inUse[0] ?? revisionLabelOf(pod) ?? 'unknown';
  }

  get isUpToDate(): boolean {
    return this.formerRevision === undefined && this.owned.pods.length >= this.replicas;
  }

  get counts(): Counts {
    return { updated: this.updated, updatedReady: this.podsOn(this.revision).filter(isPodReady).length };
  }

  get maxUnavailable(): number {
    return Math.max(share(this.ownMaxUnavailable, this.replicas, Math.floor), 1);
  }

  describe(stable: string | undefined): { updateRevision?: string; stableRevision?: string } {
    return { updateRevision: this.revision, stableRevision: stable };
  }

  revisionNamed(name: string | undefined): string | undefined {
    return name;
  }

  templateOf(name: string | undefined): PodTemplate | undefined {
    const saved = this.owned.revisions.find((each) => this.nameOf(each) === name)?.data?.spec?.template;
    return saved && { metadata: saved.metadata, spec: saved.spec };
  }

  revisionNumbered(number: number): string | undefined {
    const numbered = this.owned.revisions.find(({ revision }) => revision === number);
    return numbered && this.nameOf(numbered);
  }

  updatedPods(): Promise<Pod[]> {
    return this.podsRunning(this.revision);
  }

  podsRunning(revision: string): Promise<Pod[]> {
    return Promise.resolve(this.podsOn(revision));
  }

  hold(allowance: Allowance | undefined): Change[] {
    return this.claimed((copy) => this.setHold(copy, allowance));
  }

  rollBack(stable: string, isReapplied = false): Rollback | undefined {
    const strays = this.podsNotOn(stable);
    const ready = this.podsOn(stable).filter(isPodReady).length;
    const observed = { strays: strays.length, ready, rewritesTemplate: false, isSecure: true };
    if (!this.hasCurrentStatus) return { ...observed, isSecure: false, changes: [] };
    const hold = this.hold(undefined);
    if (this.heldRevision === stable)
      return { ...observed, changes: hold.length > 0 ? hold : this.replace(strays, strays.length) };

    const rewrite = this.restoreTemplate(stable);
    if (!rewrite) return strays.length === 0 ? { ...observed, changes: hold } : undefined;
    const other = this.returnWithoutTemplate(stable, strays, isReapplied);
    return other
      ? { ...observed, changes: hold.length > 0 ? hold : other }
      : { ...observed, isSecure: false, rewritesTemplate: true, changes: rewrite };
  }

  override trim(stable: string, granted: number): Change[] {
    const updated = this.podsOn(this.revision);
    if (granted >= this.replicas || !this.templateOf(stable)) return [];
    if (this.heldRevision === stable) return this.replace(updated, updated.length - granted);
    // A revision between the two may be the base, if it reached every pod. It is no worse than the stable one.
    return this.heldRevision === this.revision ? (this.#rebase(stable) ?? []) : [];
  }

  override restoreTemplate(name: string): Change[] | undefined {
    const saved = this.templateOf(name);
    return (
      saved &&
      this.claimed((copy) => {
        copy.spec.template = saved;
        this.setHold(copy, undefined);
      })
    );
  }

  promote(): Change[] {
    return this.freed((copy) => this.clearHold(copy));
  }

  pause(): Change[] {
    return this.unclaimed((copy) => this.setHold(copy, undefined));
  }

  hasRolledOut(tolerance: number): boolean {
    const { updated, updatedReady } = this.counts;
    return (
      this.formerRevision === undefined &&
      updated + this.excused >= this.replicas &&
      updatedReady + this.excused + tolerance >= this.replicas
    );
  }

  /** The number of updated pods, by the workload's status. */
  protected get updated(): number {
    return this.object.status?.updatedReplicas ?? 0;
  }

  /** The revision on which a pod comes back when it is deleted under a full hold. */
  protected get heldRevision(): string | undefined {
    return this.object.status?.currentRevision;
  }

  /** A revision as the workload's status and pod labels name it. */
  protected nameOf({ metadata }: ControllerRevision): string {
    return metadata.name;
  }

  protected allPods(): Promise<Pod[]> {
    return Promise.resolve([...this.owned.pods, ...this.owned.terminating]);
  }

  /** The next changes toward stable pods while it is held on another revision. `undefined` if its template must go back. */
  protected returnWithoutTemplate(stable: string, strays: Pod[], isReapplied: boolean): Change[] | undefined {
    return this.#rebase(stable) ?? (isReapplied && strays.length === 0 ? [] : undefined);
  }

  /**
   * Its controller makes held pods from `status.currentRevision`, and keeps that as it finds it. But it moves it to
   * the template's revision whenever every pod has that, and so also when there is none. `undefined` in that case.
   */
  #rebase(currentRevision: string): Change[] | undefined {
    if (this.revision !== currentRevision && this.isFullyUpdated) return undefined;
    return [{ do: 'patchStatus', resource: this.resource, object: this.object, status: { currentRevision } }];
  }

  protected get isFullyUpdated(): boolean {
    return this.counts.updatedReady >= this.replicas;
  }

  protected podsOn(revision: string): Pod[] {
    return this.owned.pods.filter((pod) => runs(pod, revision));
  }

  protected podsNotOn(revision: string): Pod[] {
    return this.owned.pods.filter((pod) => !runs(pod, revision));
  }

  /**
   * Deletes at most `count` of these pods, as availability allows now. Its own controller makes the replacements.
   * A pod that is terminating or missing counts as unavailable.
   */
  protected replace(outdated: Pod[], count: number): Change[] {
    const { status } = this.object;
    const ready = this.owned.pods.filter(isPodReady);
    const observed = ready.filter((pod) => availableAt(pod, this.minReadySeconds) <= this.setting.now).length;
    // A status from before the last replacement would count the pod that has gone.
    const isCurrent = this.updated === this.podsOn(this.revision).length;
    const reported = isCurrent ? (status?.numberAvailable ?? status?.availableReplicas ?? 0) : 0;
    // The status is the only news that a pod's wait is over, so it counts even when our clock is behind its writer's.
    const available = Math.max(observed, Math.min(reported, ready.length));
    let spare = this.maxUnavailable - (this.replicas - available);
    const chosen = outdated
      .toSorted(cheapestFirst)
      .slice(0, Math.max(count, 0))
      .filter((pod) => !isPodReady(pod) || spare-- > 0);
    return deletions(pods, chosen);
  }
}

/** Some controllers label a pod with the name of its revision, and some with only the hash at its end. */
export function runs(pod: Pod, revision: string): boolean {
  const label = revisionLabelOf(pod);
  return label !== undefined && label !== '' && revision.endsWith(label);
}

function revisionLabelOf({ metadata: { labels } }: Pod): string | undefined {
  return labels?.[REVISION_HASH] ?? labels?.['pod-template-hash'];
}

function cheapestFirst(a: Pod, b: Pod): number {
  const health = (pod: Pod): number => Number(pod.status?.phase !== 'Pending') + Number(isPodReady(pod));
  const cost = ({ metadata }: Pod): number =>
    Number(metadata.annotations?.['controller.kubernetes.io/pod-deletion-cost']) || 0;
  const age = b.metadata.creationTimestamp.localeCompare(a.metadata.creationTimestamp);
  return health(a) - health(b) || cost(a) - cost(b) || age;
}
