import type { ReleaseRecord } from '../../api/batch-release/record.js';
import {
  type BatchRelease,
  batchReleases,
  Control,
  RELEASE_FINALIZER,
} from '../../api/batch-release/wire.js';
import { type ApiResource, hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { type RequestKind, type Summary, UNSEEN } from '../../api/request.js';
import { describeChange } from '../workloads/images.js';
import { refersTo, targetNameOf } from '../workloads/workload-ref.js';
import { isOwnedByRollout } from './plan.js';
import { standingOf } from './standing.js';
import { outcomeOf, readState } from './status.js';
import { workloadRefOf } from './target.js';

export const batchRelease: RequestKind<BatchRelease> = {
  resource: batchReleases,
  workflowType: 'batchRelease',
  annotations: Object.values(Control),
  hasWork: (release) =>
    isDeleting(release) ? hasFinalizer(release, RELEASE_FINALIZER) : !isCompleted(release),
  targetOf: (release) => targetNameOf(workloadRefOf(release)),
  summarise,
  isRewritten: isOwnedByRollout,
  standingOf,
};

export function isCompleted({ status }: BatchRelease): boolean {
  return status?.phase === 'Completed';
}

export function isOpenOn(release: BatchRelease, workload: ApiResource, name: string): boolean {
  return !isCompleted(release) && refersTo(workloadRefOf(release), workload, name);
}

function summarise(release: BatchRelease): Summary {
  const state = readState(release);
  const { phase, batch, batchState, condition, record } = state;
  const batches = (release.spec?.releasePlan.batches ?? []).map(({ canaryReplicas }) => canaryReplicas);
  const outcome = outcomeOf(state);
  const isUndo = release.metadata.annotations?.[Control.undo] !== undefined && record.revision === undefined;
  const ready = phase === 'Preparing' ? 0 : batch + Number(batchState === 'Ready');
  return {
    title: isUndo ? 'Take a version back' : `Release in batches ${batches.join(', ')}`,
    change: changeOf(release, record),
    phase: condition?.reason ?? phase,
    progress: { done: outcome === 'Succeeded' ? batches.length : ready, total: batches.length },
    message: condition?.message ?? (release.status?.phase ? undefined : UNSEEN),
    outcome,
  };
}

/** One that has not started may be for a rollback, which only its annotation tells. */
function changeOf({ metadata }: BatchRelease, { revision, images }: ReleaseRecord): string | undefined {
  const stated = revision === undefined ? metadata.annotations?.[Control.change] : undefined;
  return stated ?? (images && describeChange(images));
}
