import { canonicalJson, type Change, mark, type Reader } from '../../../api/core/change.js';
import type { ObjectMeta } from '../../../api/core/meta.js';
import type { EventSpec, Service } from '../../../api/core/objects.js';
import { newRecord, type OpsRecord, readRecord } from '../../../api/ops-request/record.js';
import { Annotation, type OpsRequest } from '../../../api/ops-request/wire.js';
import type { Decision, StepContext } from '../../decision.js';
import { dialectOf } from '../dialect.js';
import { eventsOf } from '../events.js';
import { resultOfEnded } from '../lifecycle.js';
import { readRequests } from '../neighbours.js';
import type { ObservedState } from '../observed.js';
import type { Call, Operation } from '../operations/operation.js';
import type { OpsResult } from '../result.js';
import { ended, type Outcome, statusOf, withWait } from '../status.js';

/** For the steps that need no Cluster. The state is a copy of the request. */
export type RequestContext = StepContext<OpsRequest, OpsRequest, { reader: Reader }>;

export interface Context extends RequestContext {
  observed: ObservedState & {
    /** Without one, `cluster` is blank. */
    hasCluster: boolean;
    /** Resolves to the API server's refusal of a dry run, if it has one. */
    tryService(
      service: Pick<Service, 'spec'> & { metadata: Partial<ObjectMeta> },
    ): Promise<string | undefined>;
    /** Only for a decision's `once`. */
    callAgents(requests: Call['requests'], timeoutMs: number): Promise<Answer & { at: number }>;
  };
}

/** For a request that has passed the checks of `inPhase`. */
export interface OperationContext extends Context {
  operation: Operation;
}

export type OpsDecision = Decision<Context, OpsResult>;

/** `unknown`: the call may or may not have taken effect. */
export type Answer = { result: 'accepted' } | { result: 'refused' | 'unknown'; detail: string };

export interface Wait {
  waitingFor: string;
  until?: number;
}

export interface Writes {
  changes: Change[];
  events: EventSpec[];
}

export function recordOf({ state, now }: RequestContext): OpsRecord {
  return readRecord(state) ?? newRecord(state, now);
}

/** Edits the record in the step's state. */
export function note(step: RequestContext, changes: Partial<OpsRecord>): void {
  const record = { ...recordOf(step), ...changes };
  if (canonicalJson(record) !== canonicalJson(readRecord(step.state)))
    mark(step.state, 'annotations', { [Annotation.record]: JSON.stringify(record) });
}

export function waiting(
  { state, observed, now }: Context,
  stage: OpsResult['stage'],
  wait: Wait,
): OpsDecision {
  const status = withWait(statusOf(state), observed.dialect.waiting, wait.waitingFor, now);
  return { state: { ...state, status }, result: { stage, ...wait } };
}

export function end({ state, now }: Context, outcome: Outcome, status = statusOf(state)): OpsDecision {
  const request = { ...state, status: ended(status, outcome, now) };
  return { state: request, result: resultOfEnded(request) };
}

/** Guarded by the version that was read, so a final phase that a request has set itself can never be lost. */
export function endOthers(others: [OpsRequest, Outcome][], now: number): Writes {
  const writes: Writes = { changes: [], events: [] };
  for (const [object, outcome] of others) {
    const on = { resource: dialectOf(object).requests, object };
    const status = ended(statusOf(object), outcome, now);
    writes.changes.push({ do: 'patchStatus', ...on, status });
    writes.events.push(...eventsOf(object, { ...object, status }).map((event) => ({ ...event, on })));
  }
  return writes;
}

export function listRequests({ object, observed }: Context): Promise<OpsRequest[]> {
  return readRequests(observed.reader, object, observed.cluster);
}
