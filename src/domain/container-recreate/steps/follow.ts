import { type AdmissionRecord, readRecord } from '../../../api/container-recreate/record.js';
import {
  Annotation,
  containerRecreateRequests,
  DRAIN_FINALIZER,
  FailureMessage,
  Label,
  READINESS_GATE,
} from '../../../api/container-recreate/wire.js';
import { mark } from '../../../api/core/change.js';
import type { EventSpec, Pod } from '../../../api/core/objects.js';
import { formatDuration, timestamp } from '../../../api/core/time.js';
import { findEach, namesOf } from '../../core/current.js';
import { fillIn, isTarget, wasEditedSinceAdmission } from '../admission.js';
import { findBlocker, isHeldByKubelet } from '../blocker.js';
import { containerStates, drainedAt, endedEarly, isUnderWay, mayAwaitItsTurn } from '../lifecycle.js';
import { hasGate, held } from '../readiness-gate.js';
import { expiredTimeout, justOver, resultUnderWay, UNADMITTED } from '../result.js';
import { changedSnapshot } from '../snapshot.js';
import { addFinalizer, type Context, type Decision, patchConditions } from './context.js';

// The steps of a request that an agent is working on, or is about to.

interface Target extends AdmissionRecord {
  pod: Pod;
}

export function follow(step: Context): Decision | Promise<Decision> {
  const target = targetOrEnd(step);
  return 'result' in target ? target : keepUp(step, target);
}

/** Finalizer, then condition, then stamp: after a crash at any point, the Pod can still be released. */
export function drain(step: Context): Decision {
  const target = targetOrEnd(step);
  if ('result' in target) return target;
  const { state, now } = step;
  const { plan, pod } = target;
  const result = resultUnderWay(state, target, now);
  if (drainedAt(state, plan) !== undefined) return { result };

  // The grace period counts from when the Pod is unready, however long those writes take.
  const afterwards = (later: Context): Decision => {
    mark(later.state, 'annotations', { [Annotation.drainStamp]: timestamp(later.now) });
    return { state: later.state, result: resultUnderWay(later.state, target, later.now) };
  };
  const grace = `${plan.strategy.unreadyGracePeriodSeconds ?? 0}s`;
  if (!hasGate(pod)) {
    const message = `Pod ${plan.podName} has no ${READINESS_GATE} readiness gate, so it keeps receiving traffic during the ${grace} wait`;
    return { events: [{ type: 'Warning', reason: 'NoReadinessGate', message }], afterwards, result };
  }
  addFinalizer(state, DRAIN_FINALIZER);
  const message = `Holding pod ${plan.podName} unready for ${grace} before the first stop`;
  return {
    intent: state,
    changes: patchConditions(pod, held(pod, state.metadata, now)),
    events: [{ type: 'Normal', reason: 'Draining', message }],
    afterwards,
    result,
  };
}

export async function reportStall(step: Context, waitingFor: string): Promise<Decision> {
  const target = targetOrEnd(step);
  if ('result' in target) return target;
  const decision = await keepUp(step, target);
  const { result } = decision;
  if (!('waitingFor' in result) || result.waitingFor !== waitingFor) return decision;

  const wait = `Still waiting for ${waitingFor} after ${formatDuration(result.stallsAfterMs)}`;
  const cause = result.ahead ? '. That request says why' : await explainStall(step, target);
  const message = `${wait}${cause}. Deleting this request releases the pod`;
  return {
    ...decision,
    events: [...(decision.events ?? []), { type: 'Warning', reason: 'Stalled', message }],
  };
}

/** What the request acts on, or the decision that ends one which is out of time or has lost its Pod. */
function targetOrEnd({ object: request, observed: { pod }, now }: Context): Target | Decision {
  const record = readRecord(request);
  if (!record) return { result: UNADMITTED };
  const end = (message: string): Decision => {
    const state = { ...request, status: endedEarly(request, record.plan, message, now) };
    return { state, result: justOver(state) };
  };
  if (!isTarget(record.plan, pod)) return end(FailureMessage.podGone);
  const timeout = expiredTimeout(request, record, now);
  return timeout ? end(timeout) : { ...record, pod };
}

/** The agent is named only when nothing else is in the way. */
async function explainStall({ object: request, observed }: Context, { plan, pod }: Target): Promise<string> {
  const blocker = await findBlocker(observed.reader, plan, pod);
  if (blocker) return `: ${blocker}`;
  const lastWords = containerStates(request, plan)
    .filter(({ message }) => message)
    .map(({ name, message = '' }) => ` (${name}: ${message})`);
  return `${lastWords.join('')}. Check the agent on node ${plan.nodeName}`;
}

async function keepUp(step: Context, target: Target): Promise<Decision> {
  const { state, observed, now } = step;
  const { plan, pod } = target;
  const events: EventSpec[] = [];
  // Our agent goes by the record, but kruise-daemon goes by the spec, which no webhook may be guarding.
  if (wasEditedSinceAdmission(state)) {
    fillIn(state, plan, pod);
    const message =
      'The spec and labels cannot change after admission, and were put back. Create another request';
    events.push({ type: 'Warning', reason: 'EditUndone', message });
  }
  if (state.status?.phase === 'Recreating') {
    const snapshot = changedSnapshot(state, plan, pod);
    if (snapshot) mark(state, 'annotations', { [Annotation.snapshot]: snapshot });
    const blocker = isHeldByKubelet(plan, pod) && (await findBlocker(observed.reader, plan, pod));
    if (blocker) events.push({ type: 'Warning', reason: 'Waiting', message: `Waiting, since ${blocker}` });
  }
  const ahead = mayAwaitItsTurn(state) ? await findAhead(step, plan.podUid) : undefined;
  if (ahead) {
    const message = `Waiting for request ${ahead}, which is restarting containers of the same pod`;
    events.push({ type: 'Normal', reason: 'Queued', message });
  } else if (mayAwaitItsTurn(state)) {
    // kruise-daemon does not look at a waiting request when the one before it ends, only when it changes.
    mark(state, 'annotations', { [Annotation.nudge]: new Date(now).toISOString() });
  }
  return { intent: state, events, result: resultUnderWay(state, target, now, ahead) };
}

/** The name of the request that has the Pod. */
async function findAhead(
  { object: { metadata }, observed }: Context,
  podUid: string,
): Promise<string | undefined> {
  const cached = await observed.reader.list(containerRecreateRequests, {
    namespace: metadata.namespace,
    notOlderThan: metadata.resourceVersion,
    labels: { [Label.podUid]: podUid, [Label.active]: 'true' },
  });
  const others = namesOf(cached.filter((each) => each.metadata.uid !== metadata.uid));
  const siblings = await findEach(observed.reader, containerRecreateRequests, metadata.namespace, others);
  return siblings.find((sibling) => isUnderWay(sibling) && sibling.status?.phase === 'Recreating')?.metadata
    .name;
}
