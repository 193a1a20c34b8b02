import { Annotation } from '../../api/batch-release/wire.js';
import type { DaemonSet } from '../../api/core/apps.js';
import { type Change, mark } from '../../api/core/change.js';
import { DaemonSetWorkload } from './daemon-set-base.js';
import type { Allowance } from './workload.js';

/** It has no partition, so it is held by `OnDelete`, and the release deletes its old pods. */
export class NativeDaemonSet extends DaemonSetWorkload {
  protected readonly howToResume = 'set spec.updateStrategy.type to RollingUpdate';

  get isHeld(): boolean {
    return this.object.spec.updateStrategy?.type === 'OnDelete';
  }

  override move({ updated }: Allowance): Change[] {
    if (this.setting.annotateOnly) return [];
    // A pod on a bad node would say nothing of the revision, so it is left to the promotion while others can go.
    const spared = this.podsOnBadNodes.length < this.maxUnavailable ? this.podsOnBadNodes : [];
    const outdated = this.podsNotOn(this.revision).filter((pod) => !spared.includes(pod));
    // A pod that stays on a tainted node is not one of `replicas`, so the count is made from both ends.
    const begun = [...this.podsOn(this.revision), ...this.owned.terminating].filter(
      (pod) => !spared.includes(pod),
    );
    const left = outdated.length - (this.replicas - spared.length - updated);
    return this.replace(outdated, updated < this.replicas ? Math.min(left, updated - begun.length) : left);
  }

  /** The saved strategy type stays, for the release that resumes it. */
  override letGo(): Change[] {
    return this.unclaimed((copy) => this.#annotateBatch(copy, undefined));
  }

  protected setHold(copy: DaemonSet, allowance: Allowance | undefined): void {
    const saved = copy.metadata.annotations?.[Annotation.daemonSetStrategy];
    mark(copy, 'annotations', { [Annotation.daemonSetStrategy]: saved ?? this.#ownStrategy });
    copy.spec.updateStrategy = { ...copy.spec.updateStrategy, type: 'OnDelete' };
    // The revisions in an annotation must not be those of an earlier template.
    if (this.hasCurrentStatus) this.#annotateBatch(copy, allowance);
  }

  protected clearHold(copy: DaemonSet): void {
    const saved = copy.metadata.annotations?.[Annotation.daemonSetStrategy];
    const type = saved === 'OnDelete' ? saved : 'RollingUpdate';
    copy.spec.updateStrategy = { ...copy.spec.updateStrategy, type };
    this.#annotateBatch(copy, undefined);
    mark(copy, 'annotations', { [Annotation.daemonSetStrategy]: undefined });
  }

  /** An `OnDelete` with an update waiting, or with rolling limits beside it, is a hold made by hand. */
  get #ownStrategy(): string {
    const hasLimits = this.object.spec.updateStrategy?.rollingUpdate !== undefined;
    const isUpToDate = this.hasCurrentStatus && this.formerRevision === undefined;
    return this.isHeld && !hasLimits && isUpToDate ? 'OnDelete' : 'RollingUpdate';
  }

  #annotateBatch(copy: DaemonSet, allowance: Allowance | undefined): void {
    const { revision, formerRevision } = this;
    const control = {
      partition: String(this.replicas - (allowance?.updated ?? 0)),
      'batch-revision': revision,
    };
    // With no old pod left to name the stable revision, the annotation stays as it is.
    const revisions = formerRevision
      ? JSON.stringify({ 'canary-revision': revision, 'stable-revision': formerRevision })
      : copy.metadata.annotations?.[Annotation.daemonSetRevision];
    mark(copy, 'annotations', {
      [Annotation.daemonSetControl]: allowance && JSON.stringify(control),
      [Annotation.daemonSetRevision]: allowance && revisions,
    });
  }
}
