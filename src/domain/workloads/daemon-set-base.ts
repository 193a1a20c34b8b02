import { share } from '../../api/core/amount.js';
import type { ControllerRevision, DaemonSet } from '../../api/core/apps.js';
import type { Change } from '../../api/core/change.js';
import type { IntOrString } from '../../api/core/meta.js';
import type { Pod } from '../../api/core/objects.js';
import type { ReleaseCondition } from '../batch-release/condition.js';
import { successorOf } from './daemon-pod.js';
import { isInBadPlace } from './health.js';
import { REVISION_HASH, RevisionedWorkload } from './revisioned.js';

/** What the native and the Advanced DaemonSet have in common: every pod that is made gets the newest template. */
export abstract class DaemonSetWorkload extends RevisionedWorkload<DaemonSet> {
  override get replicas(): number {
    return this.object.status?.desiredNumberScheduled ?? 0;
  }

  /** The controller gives the revision of the current template the highest number. */
  override get revision(): string {
    const newest = this.owned.revisions.at(-1);
    return newest ? this.nameOf(newest) : '';
  }

  /** A release has to delete a pod before its node gets the next, in a rollback if not before. */
  override get refusal(): ReleaseCondition | undefined {
    const { maxSurge = 0 } = this.object.spec.updateStrategy?.rollingUpdate ?? {};
    if (share(maxSurge, 100) === 0 || this.setting.isOwnedByRollout) return undefined;
    const message =
      `DaemonSet ${this.object.metadata.name} has spec.updateStrategy.rollingUpdate.maxSurge, which a release ` +
      'cannot keep; expected 0, and a maxUnavailable';
    return { reason: 'UnsupportedStrategy', message };
  }

  override placeOf({ spec }: Pod): string | undefined {
    return spec.nodeName;
  }

  /** Its controller rounds a percentage up. */
  override get maxUnavailable(): number {
    return Math.max(share(this.ownMaxUnavailable, this.replicas), 1);
  }

  override get excused(): number {
    const { length } = this.podsOnBadNodes;
    return length <= this.maxUnavailable && length < this.replicas ? length : 0;
  }

  override trim(stable: string, granted: number): Change[] {
    const updated = this.podsOn(this.revision).filter((pod) => !this.podsOnBadNodes.includes(pod));
    return granted >= this.replicas ? [] : this.#replaceWith(stable, updated, updated.length - granted);
  }

  /** The stable template is the only thing that keeps new pods stable, but it is not worth a fight. */
  protected override returnWithoutTemplate(
    stable: string,
    strays: Pod[],
    isReapplied: boolean,
  ): Change[] | undefined {
    return isReapplied ? this.#replaceWith(stable, strays, strays.length) : undefined;
  }

  protected get podsOnBadNodes(): Pod[] {
    const { pods, terminating } = this.owned;
    return this.setting.isOwnedByRollout
      ? []
      : [...pods, ...terminating].filter((pod) => isInBadPlace(pod, this, this.setting.ailing));
  }

  #replaceWith(revision: string, outdated: Pod[], count: number): Change[] {
    const template = this.templateOf(revision);
    if (!template) return [];
    return this.replace(outdated, count).flatMap((deletion) => {
      const outgoing = outdated.find((pod) => deletion.do === 'delete' && deletion.object === pod);
      return outgoing ? [deletion, successorOf(outgoing, this, revision, template)] : [];
    });
  }

  protected override get updated(): number {
    return this.object.status?.updatedNumberScheduled ?? 0;
  }

  protected get ownMaxUnavailable(): IntOrString {
    return this.object.spec.updateStrategy?.rollingUpdate?.maxUnavailable ?? 1;
  }

  protected override get heldRevision(): string {
    return this.revision;
  }

  protected override nameOf({ metadata }: ControllerRevision): string {
    return metadata.labels?.[REVISION_HASH] ?? metadata.name;
  }
}
