import type { ControllerRevision, DaemonSet } from '../../core/apps.js';
import type { IntOrString } from '../../core/meta.js';
import { REVISION_HASH, RevisionedWorkload } from './revisioned.js';

/** What the native and the Advanced DaemonSet have in common: every pod that is made gets the newest template. */
export abstract class DaemonSetWorkload extends RevisionedWorkload<DaemonSet> {
  get replicas(): number {
    return this.object.status?.desiredNumberScheduled ?? 0;
  }

  /** The controller gives the revision of the current template the highest number. */
  get revision(): string {
    const newest = this.owned.revisions.at(-1);
    return newest ? this.nameOf(newest) : '';
  }

  protected get updated(): number {
    return this.object.status?.updatedNumberScheduled ?? 0;
  }

  protected get maxUnavailable(): IntOrString {
    return this.object.spec.updateStrategy?.rollingUpdate?.maxUnavailable ?? 1;
  }

  protected get heldRevision(): string {
    return this.revision;
  }

  protected nameOf({ metadata }: ControllerRevision): string {
    return metadata.labels?.[REVISION_HASH] ?? metadata.name;
  }
}
