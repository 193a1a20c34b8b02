import type { BatchRelease } from '../../api/batch-release/wire.js';
import type { Reader } from '../../api/core/change.js';
import type { Measure } from '../checks/judgement.js';
import type { Named, Network } from '../traffic/network.js';
import type { Allowance, Workload } from '../workloads/workload.js';
import type { ReleaseCondition } from './condition.js';
import type { Controls } from './controls.js';
import type { Plan } from './plan.js';
import type { Target } from './target.js';

export interface ObservedState {
  release: BatchRelease;
  /** What was claimed, or else what the spec names. */
  target?: Target;
  targetProblem?: ReleaseCondition;
  workload?: Workload;
  /** The live release whose claim is on the workload, if it is not this one. */
  conflictingOwner?: string;
  plan: Plan | ReleaseCondition;
  controls: Controls | ReleaseCondition;
  planHash: string;
  /** A kind whose CRD is absent has no objects. */
  reader: Reader;
  mayRoute: boolean;
  /** Read once for each pass. */
  network: (named: Named) => Promise<Network>;
  measure: Measure;
  now: number;
  /** Unlike `now`, it moves on during a pass. */
  serverTime: () => number;
  /** The end of the last outage. A step that is `toleranceMs` late has had one of its own. */
  watchingSince: (toleranceMs: number) => Promise<number>;
  /** No run was open before this step. */
  isFirst: boolean;
}

/** Why the release cannot go on, and what to hold the workload at meanwhile. With no `keep`, it is not written. */
export interface Blocker {
  condition: ReleaseCondition;
  keep?: { allowance: Allowance | undefined };
}
