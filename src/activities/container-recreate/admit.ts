import { readRecord, writeRecord } from '../../api/container-recreate/record.js';
import {
  Annotation,
  type ContainerRecreateRequest,
  containerRecreateRequests,
  FailureMessage,
  type Status,
  STOP_FINALIZER,
} from '../../api/container-recreate/wire.js';
import { nodes } from '../../api/core/objects.js';
import { decideAdmission, filledIn } from '../../domain/container-recreate/admission.js';
import { deadlineOf, endedEarly, isUnderWay, refused } from '../../domain/container-recreate/lifecycle.js';
import { type RecreateResult, resultOver, resultUnderWay } from '../../domain/container-recreate/result.js';
import { diff } from '../../kube/merge-patch.js';
import { reportOutcome } from './finish.js';
import { follow } from './follow.js';
import { type Context, findPod } from './situation.js';
import { syncVolumes } from './volumes.js';

/** Does the work of Kruise's webhook, after the request is stored. A fresh run finds its place here too. */
export async function admit(context: Context): Promise<RecreateResult> {
  const { kube, now } = context;
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (!isUnderWay(request)) return resultOver(request);
  if (readRecord(request)) return follow(context);

  const pod = await findPod(context, request.spec?.podName ?? '');
  const node = await kube.find(nodes, { name: pod?.spec.nodeName ?? '' });
  const admission = decideAdmission(request, pod, node);
  if ('refusal' in admission) return refuse(context, request, refused(request, admission.refusal, now));
  const { plan } = admission;
  // The labels would set an agent going, so a request that is already late never gets them.
  if (now >= (deadlineOf(request, plan) ?? Infinity)) {
    return refuse(context, request, endedEarly(request, plan, FailureMessage.deadline, now));
  }

  const syncedAt = await syncVolumes(context, request, admission);
  if (syncedAt !== undefined) return { stage: 'SyncingVolumes', pod: plan.podName, syncedAt };

  const record = { plan, admittedAt: now };
  const annotations = { [Annotation.record]: writeRecord(request, record) };
  const finalizers = [...new Set([...(request.metadata.finalizers ?? []), STOP_FINALIZER])];
  // One write: kruise-daemon crashes on a request that has its labels but no strategy.
  const { spec, labels } = filledIn(plan, admission.pod, node);
  const admitted = await kube.patch(
    containerRecreateRequests,
    request,
    admission.filledIn
      ? { metadata: { annotations, finalizers } }
      : {
          // A manifest copied from an earlier request brings that one's annotations along.
          metadata: {
            labels,
            annotations: { ...annotations, [Annotation.drainStamp]: null, [Annotation.snapshot]: null },
            finalizers,
          },
          spec: diff(request.spec, { ...request.spec, ...spec }),
        },
  );

  const names = plan.containers.map(({ name }) => name).join(', ');
  const message = `Waiting for the agent on node ${plan.nodeName} to restart ${names}`;
  await context.recordEvent({ type: 'Normal', reason: 'Admitted', message });
  return admitted.status?.phase ? follow(context) : resultUnderWay(admitted, record, now);
}

async function refuse(
  context: Context,
  request: ContainerRecreateRequest,
  status: Status,
): Promise<RecreateResult> {
  // The Event goes first, since a refused request has no work left that would bring us back after a crash.
  await reportOutcome(context, { ...request, status });
  return resultOver(await context.kube.setStatus(containerRecreateRequests, request, status));
}
