import type { ReleaseOutcome, ReleaseRecord } from '../../api/batch-release/record.js';
import type { Routing } from '../../api/batch-release/traffic.js';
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

// The moves from one part of a release to another. Each leaves nothing behind that the next would misread.

export function enterBatch(state: State, batch: number): void {
  state.phase = 'Progressing';
  state.batch = batch;
  state.batchState = 'Upgrading';
  state.batchReadyTime = undefined;
  if (state.record.clock?.batch !== batch) state.record.clock = undefined;
}

/** Back to `Preparing`, which holds the workload fully before anything is released. */
export function restart(state: State, batch = 0): void {
  const { record } = state;
  enterBatch(state, batch);
  state.phase = 'Preparing';
  state.noNeedUpdate = undefined;
  state.condition = { reason: 'Claiming', message: 'Starting again' };
  record.round = (record.round ?? 0) + 1;
  record.waited = true;
  record.granted = record.ailing = record.images = undefined;
  record.revision = record.allowed = record.clock = record.checks = record.abort = undefined;
  const { routing } = record;
  if (!routing) return;
  routing.updated = routing.tested = routing.drain = undefined;
  if (routing.stage === 'Promoting') routing.stage = undefined;
}

export function abort(state: State, cause: string): void {
  const { record } = state;
  if (record.routing && !record.abort) record.routing.drain = undefined;
  if (state.phase !== 'Preparing') enterBatch(state, state.batch);
  state.condition = { reason: 'Aborting', message: `Returning to the stable revision, because ${cause}` };
  record.abort ??= { cause };
  // Only new pods are left, and they must lose their requests before they go.
  if (record.ending === 'Promoted' && record.routing?.stage === 'Restoring')
    record.routing.stage = 'HandedOver';
  record.clock = record.overrides = record.ending = record.handedBack = undefined;
}

/** With the evidence. */
export function causeOf({ cause, evidence }: NonNullable<ReleaseRecord['abort']>): string {
  return evidence ? `${cause}; ${evidence}` : cause;
}

/** With traffic, the stable pods may go only once the new ones have every request, which takes one more batch. */
export function promote(state: State): void {
  const { routing } = state.record;
  if (routing && state.phase === 'Preparing') return;
  if (!routing || state.phase !== 'Progressing') {
    finish(state, 'Promoted');
  } else if (routing.weight === 100 && routing.inForce === 100) {
    handOver(state, routing);
  } else if (routing.stage !== 'Promoting') {
    routing.stage = 'Promoting';
    state.record.clock = undefined;
    enterBatch(state, state.batch);
  }
}

export function handOver(state: State, routing: Routing): void {
  routing.stage = 'HandedOver';
  routing.main = routing.updated ?? routing.main;
  finish(state, 'Promoted');
}

export function finish(state: State, outcome: ReleaseOutcome): void {
  state.phase = 'Finalizing';
  state.record.ending = outcome;
  state.condition = { reason: 'Finalizing', message: 'Handing the workload back' };
}
