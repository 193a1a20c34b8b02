import { type BatchRelease, batchReleases } from '../../api/batch-release/wire.js';
import { type Change, edit, mark } from '../../api/core/change.js';
import { controllerOf, type KubeObject } from '../../api/core/meta.js';
import { POLICY_LABEL, type ReleasePolicy, type Status } from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { isCompleted, isOpenOn } from '../../domain/batch-release/lifecycle.js';
import { type Condition, currentCondition, writeCondition } from '../../domain/conditions.js';
import { numberOf } from '../../domain/release-policy/release.js';
import { loadAsMarked } from '../../domain/workloads/clearing.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import { ignoring } from '../../kube/errors.js';
import type { ActivityContext } from '../engine/context.js';

export type Context = ActivityContext<ReleasePolicy>;

/** One reading of a policy, and the only writer of its status. */
export class Look {
  /** The status to be. */
  readonly status: Status;
  #policy: ReleasePolicy;

  private constructor(
    readonly context: Context,
    policy: ReleasePolicy,
    /** Of the whole namespace. */
    readonly allReleases: BatchRelease[],
  ) {
    this.#policy = policy;
    this.status = structuredClone(policy.status ?? {});
  }

  static async take(context: Context, policy: ReleasePolicy): Promise<Look> {
    return new Look(
      context,
      policy,
      await context.kube.list(batchReleases, { namespace: policy.metadata.namespace }),
    );
  }

  /** As last read or written. */
  get policy(): ReleasePolicy {
    return this.#policy;
  }

  /** As the status has it, unless that is of an earlier spec. */
  get condition(): Condition | undefined {
    const { metadata, status } = this.#policy;
    return status?.observedGeneration === metadata.generation ? currentCondition(this.#policy) : undefined;
  }

  /** The policy's own. Oldest first. */
  get releases(): BatchRelease[] {
    return this.allReleases
      .filter((release) => controllerOf(release)?.uid === this.#policy.metadata.uid)
      .sort((a, b) => numberOf(a.metadata.name) - numberOf(b.metadata.name));
  }

  get open(): BatchRelease | undefined {
    return this.releases.findLast((release) => !isCompleted(release));
  }

  /** While there is no open release of ours: another's. It drops its claim before its pods are through. */
  rival({ resource }: WorkloadType): string | undefined {
    const { name } = this.#policy.spec.workloadRef;
    return this.allReleases.find((each) => isOpenOn(each, resource, name))?.metadata.name;
  }

  findWorkload({ resource }: WorkloadType): Promise<KubeObject | undefined> {
    const { metadata, spec } = this.#policy;
    const ref = { namespace: metadata.namespace, name: spec.workloadRef.name };
    return ignoring(this.context.kube.find(resource, ref), 'ResourceAbsent');
  }

  load(type: WorkloadType, object: KubeObject): Promise<Workload> {
    const { kube: reader, now } = this.context;
    return loadAsMarked(type, object, {
      reader,
      claimant: this.#policy.metadata,
      stable: this.status.stableRevision,
      now,
    });
  }

  /** Resolves to whether anything changed. */
  apply(changes: Change[]): Promise<boolean> {
    return applyChanges(this.context.kube, changes);
  }

  label({ resource }: WorkloadType, object: KubeObject, name: string | undefined): Promise<boolean> {
    return this.apply(edit(resource, object, (copy) => mark(copy, 'labels', { [POLICY_LABEL]: name })));
  }

  /** With no standing, it saves only what a change that follows would erase the evidence of. */
  async save(condition?: Condition): Promise<void> {
    const { context } = this;
    const before = currentCondition(this.#policy);
    if (condition) Object.assign(this.status, writeCondition(this.#policy, condition, context.now));
    this.#policy = await context.kube.setStatus(context.resource, this.#policy, this.status);
    if (!condition || before?.reason === condition.reason) return;
    const { type, reason, message } = condition;
    const occasion = String(this.status.releaseCount);
    await context.recordEvent({ type: type === 'Stalled' ? 'Warning' : 'Normal', reason, message, occasion });
  }
}
