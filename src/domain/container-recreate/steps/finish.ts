import { type Plan, readRecord } from '../../../api/container-recreate/record.js';
import {
  DRAIN_FINALIZER,
  FailureMessage,
  Label,
  STOP_FINALIZER,
} from '../../../api/container-recreate/wire.js';
import { dropFinalizer, mark } from '../../../api/core/change.js';
import { hasFinalizer, isDeleting } from '../../../api/core/meta.js';
import type { EventSpec, Pod } from '../../../api/core/objects.js';
import { findContainerStatus } from '../../core/pod.js';
import { isTarget } from '../admission.js';
import { findBlocker } from '../blocker.js';
import { failureOf, isFinished } from '../lifecycle.js';
import { released } from '../readiness-gate.js';
import { resultOver } from '../result.js';
import { stopEndsBy } from '../stop.js';
import { type Context, type Decision, outcomeEvent, patchConditions } from './context.js';

// The steps of a request that has finished, or is being deleted.

/** Returns the Pod to service, reports the outcome, and takes the request off the agent's list. */
export function release(step: Context): Decision | Promise<Decision> {
  const { state, observed, now } = step;
  const { pod } = observed;
  if (!hasFinalizer(state, DRAIN_FINALIZER)) return reportOutcome(step);
  dropFinalizer(state, DRAIN_FINALIZER);
  const changes = pod && patchConditions(pod, released(pod, state.metadata, now));
  return { changes, state, afterwards: reportOutcome, result: resultOver(state) };
}

async function reportOutcome(step: Context): Promise<Decision> {
  const { object: request } = step;
  return retire(step, isFinished(request) ? [outcomeEvent(request, await detailsOf(step))] : []);
}

/** Its label and its finalizer stay while a stop is in flight, since other restarts find the Pod by them. */
export function retire({ state, observed, now }: Context, events: EventSpec[] = []): Decision {
  const until = hasFinalizer(state, STOP_FINALIZER) ? stopEndsBy(state, observed.pod, now) : undefined;
  if (until !== undefined) {
    const message =
      'A stop may be under way, so the pod counts as down until it shows or its grace period ends';
    return {
      events: [...events, { type: 'Normal', reason: 'StopInFlight', message }],
      result: { ...resultOver(state), stopEndsBy: until },
    };
  }
  if (!isDeleting(state)) mark(state, 'labels', { [Label.active]: undefined });
  dropFinalizer(state, STOP_FINALIZER);
  return { events, state, result: resultOver(state) };
}

/** Upstream's words for a timeout do not say what the request was waiting for. */
async function detailsOf({ object: request, observed: { reader, pod } }: Context): Promise<string> {
  const plan = readRecord(request)?.plan;
  const failure = failureOf(request);
  const isLate = failure === FailureMessage.deadline || failure === FailureMessage.noResponse;
  const blocker = isLate && plan && isTarget(plan, pod) && (await findBlocker(reader, plan, pod));
  return [describeReplacements(plan, pod), blocker && `At that time ${blocker}`].filter(Boolean).join('. ');
}

/** Old and new IDs let a person tell a requested restart from a crash. */
function describeReplacements(plan: Plan | undefined, pod: Pod | undefined): string {
  if (!pod || pod.metadata.uid !== plan?.podUid) return '';
  const replacements = plan.containers.flatMap(({ name, statusContext: { containerID: before } }) => {
    const after = findContainerStatus(pod, name)?.containerID ?? before;
    return after === before ? [] : [`${name} (${before} is now ${after})`];
  });
  return replacements.length > 0 ? `Restarted ${replacements.join(', ')}` : '';
}
