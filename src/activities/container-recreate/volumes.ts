import type { Plan } from '../../api/container-recreate/record.js';
import {
  Annotation,
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../../api/container-recreate/wire.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { syncAskedAt, syncLeadOf } from '../../domain/container-recreate/volumes.js';
import { classify, messageOf } from '../../kube/errors.js';
import type { Context } from './situation.js';

/** Has the kubelet bring the containers' files up to date. Resolves to the time to wait until, if there is one. */
export async function syncVolumes(
  context: Context,
  request: ContainerRecreateRequest,
  { plan, pod, filledIn }: { plan: Plan; pod: Pod; filledIn: boolean },
): Promise<number | undefined> {
  const { kube, now } = context;
  const lead = syncLeadOf(plan, pod);
  if (lead === undefined) return undefined;
  const earlier = syncAskedAt(request);
  if (earlier !== undefined && earlier <= now) return now < earlier + lead ? earlier + lead : undefined;

  const stamp = (time: number): { metadata: { annotations: Record<string, string> } } => ({
    metadata: { annotations: { [Annotation.volumeSync]: new Date(time).toISOString() } },
  });
  try {
    await kube.patch(pods, pod, stamp(now));
  } catch (error) {
    // A policy may forbid the annotation, which is no reason to forbid the restart.
    if (classify(error) !== 'lasting') throw error;
    const message = `A ConfigMap or Secret that has just changed may not reach the new containers: ${messageOf(error)}`;
    await context.recordEvent({ type: 'Warning', reason: 'VolumesNotSynced', message });
    return undefined;
  }
  // An agent has already been given a request that came filled in.
  if (lead === 0 || filledIn) return undefined;

  const askedAt = Math.max(now, kube.now(), Date.parse(request.metadata.creationTimestamp));
  await kube.patch(containerRecreateRequests, request, stamp(askedAt));
  const message = `Waiting for the kubelet to sync the volumes that pod ${plan.podName} mounts by subPath`;
  await context.recordEvent({ type: 'Normal', reason: 'SyncingVolumes', message });
  return askedAt + lead;
}
