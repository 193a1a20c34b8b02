import { removeFinalizer } from '../../kube/finalizers.js';
import {
  expiresAt,
  failureOf,
  isFinished,
  isUnderWay,
} from '../../resources/container-recreate/lifecycle.js';
import { type Plan, readRecord } from '../../resources/container-recreate/plan.js';
import { type Progress, progressOver } from '../../resources/container-recreate/progress.js';
import { released } from '../../resources/container-recreate/readiness-gate.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  DRAIN_FINALIZER,
  Label,
} from '../../resources/container-recreate/wire.js';
import { hasFinalizer, isDeleting } from '../../resources/core/meta.js';
import { type Pod, pods } from '../../resources/core/objects.js';
import { findContainerStatus } from '../../resources/core/pod.js';
import { type Context, findPod } from './situation.js';

// The steps of a request that has finished, or is being deleted.

/** Returns the Pod to service, reports the outcome, and takes the request off the agent's list. */
export async function release(context: Context): Promise<Progress> {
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
  if (isFinished(request)) await reportOutcome(context, request, describeReplacements(plan, pod));
  if (!isDeleting(request) && request.metadata.labels?.[Label.active] !== undefined) {
    const labels = { [Label.active]: null };
    request = await kube.patch(containerRecreateRequests, request, { metadata: { labels } });
  }
  return progressOver(request);
}

export async function expire(context: Context): Promise<Progress> {
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (isUnderWay(request)) return { stage: 'Unadmitted' };
  if (context.now < (expiresAt(request) ?? Infinity)) return progressOver(request);
  await context.kube.delete(containerRecreateRequests, context.ref);
  return { stage: 'Gone' };
}

export function reportOutcome(
  context: Context,
  request: ContainerRecreateRequest,
  replaced = '',
): Promise<void> {
  const failure = failureOf(request);
  return context.notify(
    failure
      ? { type: 'Warning', reason: 'Failed', message: replaced ? `${failure}. ${replaced}` : failure }
      : { type: 'Normal', reason: 'Succeeded', message: replaced || 'All containers were restarted' },
  );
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
