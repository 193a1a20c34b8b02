import type { ReleaseRecord } from '../../api/batch-release/record.js';
import type { BatchState, Phase } from '../../api/batch-release/wire.js';
import type { Counts } from '../workloads/arithmetic.js';
import type { ReleaseCondition } from './condition.js';

/** A release's status and record, in the form in which a step works on them. */
export interface State {
  phase: Phase;
  batch: number;
  batchState?: BatchState;
  batchReadyTime?: string;
  /** In a batched rollback. */
  noNeedUpdate?: number;
  counts: Counts;
  planHash?: string;
  /** -1 until the first batch. */
  replicas: number;
  updateRevision?: string;
  stableRevision?: string;
  condition?: ReleaseCondition;
  record: ReleaseRecord;
}
