import { type Plan, readRecord } from '../../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  DRAIN_FINALIZER,
  FailureMessage,
  Label,
  STOP_FINALIZER,
} from '../../api/container-recreate/wire.js';
import { hasFinalizer, isDeleting } from '../../api/core/meta.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { isTarget } from '../../domain/container-recreate/admission.js';
import { findBlocker } from '../../domain/container-recreate/blocker.js';
import { expiresAt, failureOf, isFinished, isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import { released } from '../../domain/container-recreate/readiness-gate.js';
import { type RecreateResult, resultOver } from '../../domain/container-recreate/result.js';
import { stopEndsBy } from '../../domain/container-recreate/stop.js';
import { findContainerStatus } from '../../domain/core/pod.js';
import { removeFinalizer } from '../../kube/finalizers.js';
import { type Context, findPod } from './situation.js';

// The steps of a request that has finished, or is being deleted.

/** Returns the Pod to service, reports the outcome, and takes the request off the agent's list. */
export async function release(context: Context): Promise<RecreateResult> {
  const { kube, now } = context;
  let request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (isUnderWay(request)) return { stage: 'Unadmitted' };

  const plan = readRecord(request)?.plan;
  const pod = await findPod(context, plan?.podName ?? request.spec?.podName ?? '');
  if (hasFinalizer(request, DRAIN_FINALIZER)) {
    const conditions = pod && released(pod, request.metadata, now);
    if (conditions) await kube.patch(pods, pod, { status: { conditions } }, 'status');
    request = await removeFinalizer(kube, containerRecreateRequests, request, DRAIN_FINALIZER);
  }
  if (isFinished(request))
    await reportOutcome(context, request, await detailsOf(context, request, plan, pod));
  return retire(context, request, pod);
}

export async function followStop(context: Context): Promise<RecreateResult> {
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (isUnderWay(request)) return { stage: 'Unadmitted' };
  return retire(context, request, await findPod(context, readRecord(request)?.plan.podName ?? ''));
}

/** Its label and its finalizer stay while a stop is in flight, since other restarts find the Pod by them. */
async function retire(
  context: Context,
  request: ContainerRecreateRequest,
  pod: Pod | undefined,
): Promise<RecreateResult> {
  const { labels, finalizers = [] } = request.metadata;
  const isHeld = hasFinalizer(request, STOP_FINALIZER);
  const until = isHeld ? stopEndsBy(request, pod, context.now) : undefined;
  if (until !== undefined) {
    const message =
      'A stop may be under way, so the pod counts as down until it shows or its grace period ends';
    await context.recordEvent({ type: 'Normal', reason: 'StopInFlight', message });
    return { ...resultOver(request), stopEndsBy: until };
  }
  const isActive = !isDeleting(request) && labels?.[Label.active] !== undefined;
  if (!isHeld && !isActive) return resultOver(request);
  const metadata = {
    labels: isActive ? { [Label.active]: null } : undefined,
    finalizers: isHeld ? finalizers.filter((each) => each !== STOP_FINALIZER) : undefined,
  };
  return resultOver(await context.kube.patch(containerRecreateRequests, request, { metadata }));
}

export async function expire(context: Context): Promise<RecreateResult> {
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (isUnderWay(request)) return { stage: 'Unadmitted' };
  if (context.now < (expiresAt(request) ?? Infinity)) return resultOver(request);
  await context.kube.delete(containerRecreateRequests, context.ref);
  return { stage: 'Gone' };
}

export function reportOutcome(
  context: Context,
  request: ContainerRecreateRequest,
  details = '',
): Promise<void> {
  const failure = failureOf(request);
  return context.recordEvent(
    failure
      ? { type: 'Warning', reason: 'Failed', message: details ? `${failure}. ${details}` : failure }
      : { type: 'Normal', reason: 'Succeeded', message: details || 'All containers were restarted' },
  );
}

/** Upstream's words for a timeout do not say what the request was waiting for. */
async function detailsOf(
  { kube }: Context,
  request: ContainerRecreateRequest,
  plan: Plan | undefined,
  pod: Pod | undefined,
): Promise<string> {
  const failure = failureOf(request);
  const isLate = failure === FailureMessage.deadline || failure === FailureMessage.noResponse;
  const blocker = isLate && plan && isTarget(plan, pod) && (await findBlocker(kube, plan, pod));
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
