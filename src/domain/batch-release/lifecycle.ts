import {
  type BatchRelease,
  batchReleases,
  Control,
  RELEASE_FINALIZER,
} from '../../api/batch-release/wire.js';
import { type ApiResource, hasFinalizer, isDeleting } from '../../api/core/meta.js';
import type { RequestKind } from '../../api/request.js';
import { refersTo, targetNameOf } from '../workloads/workload-ref.js';
import { summariseRelease } from './summary.js';
import { workloadRefOf } from './target.js';

export const batchRelease: RequestKind<BatchRelease> = {
  resource: batchReleases,
  workflowType: 'batchRelease',
  annotations: Object.values(Control),
  hasWork: (release) =>
    isDeleting(release) ? hasFinalizer(release, RELEASE_FINALIZER) : !isCompleted(release),
  targetOf: (release) => targetNameOf(workloadRefOf(release)),
  summarise: summariseRelease,
};

export function isCompleted({ status }: BatchRelease): boolean {
  return status?.phase === 'Completed';
}

export function isOpenOn(release: BatchRelease, workload: ApiResource, name: string): boolean {
  return !isCompleted(release) && refersTo(workloadRefOf(release), workload, name);
}
