import {
  Annotation,
  type ContainerRecreateRequest,
  containerRecreateRequests,
  DRAIN_FINALIZER,
  Label,
  READINESS_GATE,
} from '../../api/container-recreate/wire.js';
import { pods } from '../../api/core/objects.js';
import { formatDuration, timestamp } from '../../api/core/time.js';
import { filledIn, wasEditedSinceAdmission } from '../../domain/container-recreate/admission.js';
import { findBlocker, isHeldByKubelet } from '../../domain/container-recreate/blocker.js';
import {
  containerStates,
  drainedAt,
  isUnderWay,
  mayAwaitItsTurn,
} from '../../domain/container-recreate/lifecycle.js';
import { hasGate, held } from '../../domain/container-recreate/readiness-gate.js';
import { type RecreateResult, resultUnderWay } from '../../domain/container-recreate/result.js';
import { changedSnapshot } from '../../domain/container-recreate/snapshot.js';
import { addFinalizer } from '../../kube/finalizers.js';
import { diff } from '../../kube/merge-patch.js';
import { type Context, type ReleaseCondition, whileUnderWay } from './situation.js';

// The steps of a request that an agent is working on, or is about to.

export async function follow(context: Context): Promise<RecreateResult> {
  return whileUnderWay(context, (condition) => keepUp(context, condition));
}

/** Finalizer, then condition, then stamp: after a crash at any point, the Pod can still be released. */
export async function drain(context: Context): Promise<RecreateResult> {
  return whileUnderWay(context, async ({ request: found, record, pod }) => {
    const { kube, now } = context;
    const { podName, strategy } = record.plan;
    if (drainedAt(found, record.plan) !== undefined) return resultUnderWay(found, record, now);

    let request = found;
    const grace = `${strategy.unreadyGracePeriodSeconds ?? 0}s`;
    if (hasGate(pod)) {
      request = await addFinalizer(kube, containerRecreateRequests, request, DRAIN_FINALIZER);
      const conditions = held(pod, request.metadata, now);
      if (conditions) await kube.patch(pods, pod, { status: { conditions } }, 'status');
      const message = `Holding pod ${podName} unready for ${grace} before the first stop`;
      await context.recordEvent({ type: 'Normal', reason: 'Draining', message });
    } else {
      const message = `Pod ${podName} has no ${READINESS_GATE} readiness gate, so it keeps receiving traffic during the ${grace} wait`;
      await context.recordEvent({ type: 'Warning', reason: 'NoReadinessGate', message });
    }
    request = await annotate(context, request, Annotation.drainStamp, timestamp(Math.max(now, kube.now())));
    return resultUnderWay(request, record, now);
  });
}

export async function reportStall(context: Context, waitingFor: string): Promise<RecreateResult> {
  return whileUnderWay(context, async (condition) => {
    const progress = await keepUp(context, condition);
    if (!('waitingFor' in progress) || progress.waitingFor !== waitingFor) return progress;

    const wait = `Still waiting for ${waitingFor} after ${formatDuration(progress.stallsAfterMs)}`;
    const cause = progress.ahead ? '. That request says why' : await explainStall(context, condition);
    const message = `${wait}${cause}. Deleting this request releases the pod`;
    await context.recordEvent({ type: 'Warning', reason: 'Stalled', message });
    return progress;
  });
}

/** The agent is named only when nothing else is in the way. */
async function explainStall(
  { kube }: Context,
  { request, record: { plan }, pod }: ReleaseCondition,
): Promise<string> {
  const blocker = await findBlocker(kube, plan, pod);
  if (blocker) return `: ${blocker}`;
  const lastWords = containerStates(request, plan)
    .filter(({ message }) => message)
    .map(({ name, message = '' }) => ` (${name}: ${message})`);
  return `${lastWords.join('')}. Check the agent on node ${plan.nodeName}`;
}

async function keepUp(context: Context, condition: ReleaseCondition): Promise<RecreateResult> {
  const { record, pod } = condition;
  let request = await undoEdits(context, condition);
  let ahead: string | undefined;
  if (request.status?.phase === 'Recreating') {
    const snapshot = changedSnapshot(request, record.plan, pod);
    if (snapshot) request = await annotate(context, request, Annotation.snapshot, snapshot);
    const blocker = isHeldByKubelet(record.plan, pod) && (await findBlocker(context.kube, record.plan, pod));
    if (blocker)
      await context.recordEvent({
        type: 'Warning',
        reason: 'Waiting',
        message: `Waiting, since ${blocker}`,
      });
  }
  if (mayAwaitItsTurn(request)) ahead = await keepQueueMoving(context, request, record.plan.podUid);
  return resultUnderWay(request, record, context.now, ahead);
}

/** Our agent goes by the record, but kruise-daemon goes by the spec, which no webhook may be guarding. */
async function undoEdits(
  context: Context,
  { request, record, pod }: ReleaseCondition,
): Promise<ContainerRecreateRequest> {
  if (!wasEditedSinceAdmission(request)) return request;
  const { spec, labels } = filledIn(record.plan, pod);
  const restored = await context.kube.patch(containerRecreateRequests, request, {
    metadata: { labels },
    spec: diff(request.spec, { ...request.spec, ...spec }),
  });
  await context.recordEvent({
    type: 'Warning',
    reason: 'EditUndone',
    message: 'The spec and labels cannot change after admission, and were put back. Create another request',
  });
  return restored;
}

/** Returns the name of the request that has the Pod. */
async function keepQueueMoving(
  context: Context,
  request: ContainerRecreateRequest,
  podUid: string,
): Promise<string | undefined> {
  const siblings = await context.kube.list(containerRecreateRequests, {
    namespace: context.ref.namespace,
    labels: { [Label.podUid]: podUid, [Label.active]: 'true' },
  });
  const ahead = siblings.find(
    (sibling) =>
      sibling.metadata.uid !== request.metadata.uid &&
      isUnderWay(sibling) &&
      sibling.status?.phase === 'Recreating',
  );
  if (ahead) {
    const message = `Waiting for request ${ahead.metadata.name}, which is restarting containers of the same pod`;
    await context.recordEvent({ type: 'Normal', reason: 'Queued', message });
  } else {
    // kruise-daemon does not look at a waiting request when the one before it ends, only when it changes.
    await annotate(context, request, Annotation.nudge, new Date(context.now).toISOString());
  }
  return ahead?.metadata.name;
}

function annotate(
  { kube }: Context,
  request: ContainerRecreateRequest,
  key: string,
  value: string,
): Promise<ContainerRecreateRequest> {
  return kube.patch(containerRecreateRequests, request, { metadata: { annotations: { [key]: value } } });
}
