import type { ContainerRecreateRequest } from '../../api/container-recreate/wire.js';
import { isDeleting } from '../../api/core/meta.js';
import type { Standing } from '../../api/notifications/standing.js';
import { CRASH_LOOP, heldUp } from '../core/trouble.js';
import { AWAITING_KUBELET } from './blocker.js';

/** For one that has not finished. */
export function standingOf(request: ContainerRecreateRequest): Standing {
  if (isDeleting(request)) return { state: 'over' };
  const { phase, containerRecreateStates = [] } = request.status ?? {};
  if (phase !== 'Recreating') return { state: 'waiting' };
  const refused = containerRecreateStates.find(({ message }) => message?.startsWith(`${AWAITING_KUBELET}: `));
  return refused
    ? heldUp(`Container ${refused.name} is ${refused.message ?? ''}`)
    : { state: 'running', yieldsTo: [CRASH_LOOP] };
}
