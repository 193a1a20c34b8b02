import { isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import { containerRecreateRequests } from '../../api/container-recreate/wire.js';
import { earliest } from '../../api/core/time.js';
import { type Progress, progressOf } from '../../domain/workload-restart/lifecycle.js';
import { podDeadlineOf } from '../../domain/workload-restart/requests.js';
import type { Context } from './look.js';
import { requestsOf } from './surroundings.js';

/**
 * Deletes a failed restart's open requests, which would stop more containers, or drain a pod for ever.
 * One that has begun to stop them has until its pod's deadline, since it tells other restarts that the pod is down.
 */
export async function settle(context: Context): Promise<Progress> {
  const { kube, resource, now } = context;
  const restart = await context.read();
  if (!restart) return { stage: 'Gone' };
  if (progressOf(restart).stage !== 'Settling') return progressOf(restart);

  const deadlines: number[] = [];
  const requests = restart.status?.restarting ? await requestsOf(context, restart) : [];
  for (const request of requests.filter(isUnderWay)) {
    const hasBegun = request.status?.containerRecreateStates?.some(({ phase }) => phase !== 'Pending');
    const deadline = podDeadlineOf(restart, request) ?? now;
    if (hasBegun && now < deadline) deadlines.push(deadline);
    else await kube.delete(containerRecreateRequests, request.metadata);
  }
  const status = {
    ...restart.status,
    restarting: deadlines.length,
    observedGeneration: restart.metadata.generation,
  };
  return progressOf(await kube.setStatus(resource, restart, status), earliest(deadlines));
}

export async function expire(context: Context): Promise<Progress> {
  const restart = await context.read();
  if (!restart) return { stage: 'Gone' };
  const progress = progressOf(restart);
  if (progress.stage !== 'Over' || context.now < (progress.until ?? Infinity)) return progress;
  await context.kube.delete(context.resource, context.ref);
  return { stage: 'Gone' };
}
