import { type AdmissionRecord, readRecord } from '../../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  FailureMessage,
} from '../../api/container-recreate/wire.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { isTarget } from '../../domain/container-recreate/admission.js';
import { endedEarly, isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import { expiredTimeout, type RecreateResult, resultOver } from '../../domain/container-recreate/result.js';
import type { ActivityContext } from '../engine/context.js';

export type Context = ActivityContext<ContainerRecreateRequest>;

/** An admitted request that may go on, and its Pod. */
export interface ReleaseCondition {
  request: ContainerRecreateRequest;
  record: AdmissionRecord;
  pod: Pod;
}

export function findPod({ kube, ref }: Context, name: string): Promise<Pod | undefined> {
  return kube.find(pods, { namespace: ref.namespace, name });
}

/** How every step before the end begins: it ends a request that is out of time or has lost its Pod. */
export async function whileUnderWay(
  context: Context,
  proceed: (condition: ReleaseCondition) => Promise<RecreateResult>,
): Promise<RecreateResult> {
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (!isUnderWay(request)) return justOver(request);
  const record = readRecord(request);
  if (!record) return { stage: 'Unadmitted' };

  const pod = await findPod(context, record.plan.podName);
  const end = async (message: string): Promise<RecreateResult> => {
    const status = endedEarly(request, record.plan, message, context.now);
    return justOver(await context.kube.setStatus(containerRecreateRequests, request, status));
  };
  if (!isTarget(record.plan, pod)) return end(FailureMessage.podGone);
  const timeout = expiredTimeout(request, record, context.now);
  return timeout ? end(timeout) : proceed({ request, record, pod });
}

/** Kruise or the janitor may have tidied up first, but the outcome is still ours to report. */
function justOver(request: ContainerRecreateRequest): RecreateResult {
  return { ...resultOver(request), needsRelease: true };
}
