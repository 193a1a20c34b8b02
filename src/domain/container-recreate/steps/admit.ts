import { readRecord, writeRecord } from '../../../api/container-recreate/record.js';
import {
  Annotation,
  FailureMessage,
  type Status,
  STOP_FINALIZER,
} from '../../../api/container-recreate/wire.js';
import { edit, mark } from '../../../api/core/change.js';
import type { KubeObject } from '../../../api/core/meta.js';
import { type EventSpec, type Node, nodes, pods } from '../../../api/core/objects.js';
import { type Accepted, decideAdmission, fillIn } from '../admission.js';
import { deadlineOf, endedEarly, refused } from '../lifecycle.js';
import { type RecreateResult, resultOver, resultUnderWay, UNADMITTED } from '../result.js';
import { syncAskedAt, syncLeadOf } from '../volumes.js';
import { addFinalizer, type Context, type Decision, outcomeEvent } from './context.js';
import { follow } from './follow.js';

/** Does the work of Kruise's webhook, after the request is stored. A fresh run finds its place here too. */
export async function admit(step: Context): Promise<Decision> {
  const { object: request, observed, now } = step;
  if (readRecord(request)) return follow(step);

  const node = await observed.reader.find(nodes, { name: observed.pod?.spec.nodeName ?? '' });
  const admission = decideAdmission(request, observed.pod, node);
  if ('refusal' in admission) return refuse(step, refused(request, admission.refusal, now));
  // The labels would set an agent going, so a request that is already late never gets them.
  if (now >= (deadlineOf(request, admission.plan) ?? Infinity))
    return refuse(step, endedEarly(request, admission.plan, FailureMessage.deadline, now));
  return afterVolumeSync(step, admission, accept(step, admission, node));
}

function refuse({ object }: Context, status: Status): Decision {
  const state = { ...object, status };
  // The Event goes first, since a refused request has no work left that would bring us back after a crash.
  return { events: [outcomeEvent(state)], state, result: resultOver(state) };
}

function accept({ state, now }: Context, { plan, pod, filledIn }: Accepted, node?: Node): Decision {
  const record = { plan, admittedAt: now };
  mark(state, 'annotations', { [Annotation.record]: writeRecord(state, record) });
  addFinalizer(state, STOP_FINALIZER);
  if (!filledIn) {
    fillIn(state, plan, pod, node);
    // A manifest copied from an earlier request brings that one's annotations along.
    mark(state, 'annotations', { [Annotation.drainStamp]: undefined, [Annotation.snapshot]: undefined });
  }
  const names = plan.containers.map(({ name }) => name).join(', ');
  const message = `Waiting for the agent on node ${plan.nodeName} to restart ${names}`;
  return {
    intent: state,
    events: [{ type: 'Normal', reason: 'Admitted', message }],
    afterwards: state.status?.phase ? follow : undefined,
    result: resultUnderWay(state, record, now),
  };
}

/** Has the kubelet bring the containers' files up to date before the request is accepted. */
function afterVolumeSync(
  { object: request, now }: Context,
  { plan, pod, filledIn }: Accepted,
  accepted: Decision,
): Decision {
  const lead = syncLeadOf(plan, pod);
  if (lead === undefined) return accepted;
  const earlier = syncAskedAt(request);
  if (earlier !== undefined && earlier <= now)
    return now < earlier + lead ? { result: syncing(plan.podName, earlier + lead) } : accepted;

  return {
    changes: edit(pods, pod, (copy) => stamp(copy, now)),
    // A policy may forbid the annotation, which is no reason to forbid the restart.
    onError(error) {
      if (!error.isLasting) return undefined;
      const message = `A ConfigMap or Secret that has just changed may not reach the new containers: ${error.message}`;
      const events: EventSpec[] = [{ type: 'Warning', reason: 'VolumesNotSynced', message }];
      return { events, afterwards: () => accepted, result: UNADMITTED };
    },
    // An agent has already been given a request that came filled in.
    afterwards: (step) => (lead === 0 || filledIn ? accepted : awaitSync(step, plan.podName, lead)),
    result: UNADMITTED,
  };
}

function awaitSync({ state, now }: Context, pod: string, lead: number): Decision {
  const askedAt = Math.max(now, Date.parse(state.metadata.creationTimestamp));
  stamp(state, askedAt);
  const message = `Waiting for the kubelet to sync the volumes that pod ${pod} mounts by subPath`;
  return {
    intent: state,
    events: [{ type: 'Normal', reason: 'SyncingVolumes', message }],
    result: syncing(pod, askedAt + lead),
  };
}

function syncing(pod: string, syncedAt: number): RecreateResult {
  return { stage: 'SyncingVolumes', pod, syncedAt };
}

function stamp(object: KubeObject, time: number): void {
  mark(object, 'annotations', { [Annotation.volumeSync]: new Date(time).toISOString() });
}
