import { containerRecreateRequests } from '../../../api/container-recreate/wire.js';
import type { Change } from '../../../api/core/change.js';
import { earliest } from '../../../api/core/time.js';
import { isUnderWay } from '../../container-recreate/lifecycle.js';
import { chosenInstance } from '../../container-recreate/stop.js';
import { resultOf } from '../lifecycle.js';
import { podDeadlineOf } from '../requests.js';
import type { Context, Decision } from './context.js';

/**
 * Deletes a failed restart's open requests, which would stop more containers, or drain a pod for ever.
 * One that has begun to stop them has until its pod's deadline, since it tells other restarts that the pod is down.
 */
export async function settle({ object: restart, state, observed, now }: Context): Promise<Decision> {
  const deadlines: number[] = [];
  const changes: Change[] = [];
  const requests = state.restarting ? await observed.requests() : [];
  for (const request of requests.filter(isUnderWay)) {
    const hasBegun = request.status?.containerRecreateStates?.some(
      (each) => each.phase !== 'Pending' || chosenInstance(each) !== undefined,
    );
    const deadline = podDeadlineOf(restart, request) ?? now;
    if (hasBegun && now < deadline) deadlines.push(deadline);
    else changes.push({ do: 'delete', resource: containerRecreateRequests, object: request });
  }
  const status = { ...state, restarting: deadlines.length, observedGeneration: restart.metadata.generation };
  return { changes, state: status, result: resultOf({ ...restart, status }, earliest(deadlines)) };
}
