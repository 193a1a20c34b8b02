import type { Ailing } from '../../api/batch-release/record.js';
import { Annotation, Control, type ReleasePlan } from '../../api/batch-release/wire.js';
import type { Amount } from '../../api/core/amount.js';
import type { PodTemplate } from '../../api/core/apps.js';
import { annotate, type Change, edit, mark, type Reader } from '../../api/core/change.js';
import {
  type ApiResource,
  controllerOf,
  isDeleting,
  type KubeObject,
  type LabelSelector,
} from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import type { ReleaseCondition } from '../batch-release/condition.js';
import { selecting } from '../core/selector.js';
import { isPodLive } from '../core/pod.js';
import type { Counts } from './arithmetic.js';
import { type Claimant, claimBy, NO_CLAIM } from './claim.js';
import { compareImages, type Images } from './images.js';

/** How far a release lets a workload go. */
export interface Allowance {
  /** Pods that may run the new revision. */
  updated: number;
  /** The batch that `updated` comes from, for workloads that can follow a percentage by themselves. */
  asWritten?: Amount;
  /** In a batched rollback: the pods that ran the new revision before it began. */
  alreadyThere?: number;
}

/** A new revision is waiting, and no pod may have it yet. */
export const NOTHING_YET: Allowance = { updated: 0 };

/** Kubernetes' default for a Deployment. */
const PROGRESS_DEADLINE_SECONDS = 600;

export interface Rollback {
  changes: Change[];
  /** The changes put the stable template back, because pods cannot return without it. */
  rewritesTemplate: boolean;
  /** Live pods that are not on the stable revision. */
  strays: number;
  /** Pods on the stable revision that are ready. */
  ready: number;
  /** The workload would bring no pod back on another revision. */
  isSecure: boolean;
}

export interface Setting {
  reader: Reader;
  claimant: Claimant;
  podMetadata?: ReleasePlan['patchPodTemplateMetadata'];
  /** Where Kruise Rollouts' own controllers move the pods that our annotations ask for. */
  annotateOnly?: boolean;
  /** A Rollout depends on the very fields that upstream writes. */
  isOwnedByRollout?: boolean;
  keepsStrategy?: boolean;
  /** Its pods get requests by weight. */
  isRouted?: boolean;
  /** For a release that will add pods, and must tell the autoscalers. */
  withAutoscalers?: boolean;
  /** The revision that pods return to, once that is known. */
  stable?: string;
  ailing?: Ailing;
  now: number;
}

export type WorkloadSpec = KubeObject & {
  spec: { template: PodTemplate; replicas?: number; minReadySeconds?: number };
  status?: { observedGeneration?: number };
};

/**
 * A workload as it was observed, in one style of release.
 * A method that returns changes gives only those that can be made now: make them, and observe it again.
 */
export abstract class Workload<T extends WorkloadSpec = WorkloadSpec> {
  constructor(
    readonly resource: ApiResource<T>,
    readonly object: T,
    protected readonly setting: Setting,
  ) {}

  /** Whether a percentage short of 100 must leave an old pod. */
  readonly sparesOne: boolean = false;
  readonly canRollBackInBatches: boolean = false;

  /** Identifies the template that the workload has now. */
  abstract get revision(): string;
  /** What the pods that do not have that template run. `undefined` when there is nothing to update. */
  abstract get formerRevision(): string | undefined;
  /** Holding it now would leave no pod to come back on another template. */
  abstract get isUpToDate(): boolean;
  abstract get counts(): Counts;
  /** The unavailable pods that its own strategy tolerates. */
  abstract get maxUnavailable(): number;
  /** Whether its own controller is kept from updating pods. */
  abstract get isHeld(): boolean;

  /** The revisions as a release's status names them. */
  abstract describe(stable: string | undefined): { updateRevision?: string; stableRevision?: string };
  /** The inverse of `describe`. */
  abstract revisionNamed(name: string | undefined): string | undefined;
  /** `undefined` if that revision no longer exists. */
  abstract templateOf(revision: string | undefined): PodTemplate | undefined;
  /** The revision that `kubectl rollout history` lists under this number. */
  abstract revisionNumbered(number: number): string | undefined;
  protected abstract allPods(): Promise<Pod[]>;
  /** The live pods that run the new revision. */
  abstract updatedPods(): Promise<Pod[]>;
  /** Its own live pods of one revision, which leaves out a canary's. */
  abstract podsRunning(revision: string): Promise<Pod[]>;

  /** Claims and holds it. With no allowance there is nothing to release, and the hold is the lightest one. */
  abstract hold(allowance: Allowance | undefined): Change[];
  /**
   * Returns its pods to `stable`, keeping the hold. `undefined` if that revision no longer exists.
   * `isReapplied`: the stable template was written back before, and should be again only as a last resort.
   */
  abstract rollBack(stable: string, isReapplied?: boolean): Rollback | undefined;
  /** Hands it back to its own controller, without our claim or our hold. */
  abstract promote(): Change[];
  /** The lightest hold, with no claim: how a ReleasePolicy keeps it between releases. */
  abstract pause(): Change[];
  abstract hasRolledOut(tolerance: number, mayBeHeld: boolean): boolean;
  protected abstract get howToResume(): string;

  /** What a person does about a hold that nothing of ours will open. */
  get advice(): string {
    return this.isRejected
      ? `Its template was rejected, so first apply the stable one or a fix. Then, to resume it, ${this.howToResume}`
      : `To resume it, ${this.howToResume}`;
  }

  get rejected(): string | undefined {
    return this.object.metadata.annotations?.[Annotation.rejected];
  }

  get isRejected(): boolean {
    return this.rejected === this.revision;
  }

  get replicas(): number {
    return this.object.spec.replicas ?? 1;
  }

  get progressDeadlineSeconds(): number {
    return PROGRESS_DEADLINE_SECONDS + this.minReadySeconds;
  }

  /** What its controller says of pods that the API server has refused. */
  get creationFailure(): string | undefined {
    return undefined;
  }

  /** Pods on bad nodes that a release goes on without, as the workload's own controller would. */
  get excused(): number {
    return 0;
  }

  /** Of two revisions. */
  images(from: string | undefined, to: string | undefined): Images {
    return compareImages(this.templateOf(from), this.templateOf(to));
  }

  async livePods(): Promise<Pod[]> {
    return (await this.allPods()).filter(isPodLive);
  }

  async terminatingPods(): Promise<Pod[]> {
    return (await this.allPods()).filter(isDeleting);
  }

  get minReadySeconds(): number {
    return this.object.spec.minReadySeconds ?? 0;
  }

  /** Its controller has seen its spec, so its status can be trusted. */
  get hasCurrentStatus(): boolean {
    return isObserved(this.object);
  }

  /** Its controller has yet to make something that it would never make under a hold. */
  get isTooNewToHold(): boolean {
    return false;
  }

  /** Why this style cannot release it, if it cannot. */
  get refusal(): ReleaseCondition | undefined {
    return undefined;
  }

  /** Updated pods that a smaller allowance would take away again. */
  get committed(): number {
    return 0;
  }

  /** The object whose status changes whenever a batch makes progress. */
  get watchTarget(): { resource: ApiResource; object: KubeObject } {
    return this;
  }

  /** Moves pods toward the allowance, for workloads whose own controller does not. */
  move?(allowance: Allowance): Change[];
  /** What a pod's successor inherits, and with it perhaps its trouble: a node, or a name and its volumes. */
  placeOf?(pod: Pod): string | undefined;
  /** Removes broken pods of a superseded revision, for a controller that would wait for them for ever. */
  unstick?(): Change[];
  /** Replaces updated pods beyond `granted`, which its controller made by itself, with stable ones. */
  trim?(stable: string, granted: number): Change[];
  /** Sees to it that, while it is held, `stable` is what its controller makes pods from. */
  keepStable?(stable: string, needsPods: boolean): Promise<Change[]>;
  /** Holds it, and brings `stable` to full size beside the pods that serve. `undefined` if that no longer exists. */
  regrow?(stable: string): Change[] | undefined;
  /** Gives it the template of an earlier revision again. `undefined` if that no longer exists. */
  restoreTemplate?(revision: string): Change[] | undefined;
  /** The field manager that has undone our hold, for styles in which fighting it would be dangerous. */
  overriddenBy?(isReleasing: boolean): string | undefined;

  /** Drops the claim and whatever only a release can undo, and keeps the hold. */
  letGo(): Change[] {
    return this.dropClaim();
  }

  markRejected(revision: string | undefined): Change[] {
    return markRejected(this.resource, this.object, revision);
  }

  dropClaim(): Change[] {
    return this.unclaimed(() => undefined);
  }

  protected claimed(mutate: (copy: T) => void): Change[] {
    return edit(this.resource, this.object, (copy) => {
      mark(copy, 'annotations', claimBy(this.setting.claimant));
      mutate(copy);
    });
  }

  /** Without any mark of ours. */
  protected freed(mutate: (copy: T) => void): Change[] {
    return this.unclaimed((copy) => {
      mark(copy, 'annotations', { [Annotation.rejected]: undefined, [Control.stableRevision]: undefined });
      mutate(copy);
    });
  }

  protected unclaimed(mutate: (copy: T) => void): Change[] {
    return edit(this.resource, this.object, (copy) => {
      mark(copy, 'annotations', NO_CLAIM);
      mutate(copy);
    });
  }
}

export function markRejected(
  resource: ApiResource,
  object: KubeObject,
  revision: string | undefined,
): Change[] {
  return annotate(resource, object, { [Annotation.rejected]: revision });
}

export function isObserved({ metadata, status }: WorkloadSpec): boolean {
  return (status?.observedGeneration ?? 0) >= (metadata.generation ?? 0);
}

export function controlledBy<T extends KubeObject>(objects: T[], ...owners: KubeObject[]): T[] {
  const uids = new Set(owners.map(({ metadata }) => metadata.uid));
  return objects.filter((object) => uids.has(controllerOf(object)?.uid ?? ''));
}

/** Lists what the workload's selector may match. Owner references then tell what is really its own. */
export function listSelected<T extends KubeObject>(
  reader: Reader,
  resource: ApiResource<T>,
  { metadata, spec }: KubeObject & { spec: { selector: LabelSelector } },
): Promise<T[]> {
  return reader.list(resource, { namespace: metadata.namespace, ...selecting(spec.selector) });
}
