import { type ContainerRecreateRequest, containerRecreateRequests } from '../api/container-recreate/wire.js';
import { isDeleting } from '../api/core/meta.js';
import { pods } from '../api/core/objects.js';
import { wasEditedSinceAdmission } from '../domain/container-recreate/admission.js';
import { waitingCause } from '../domain/container-recreate/blocker.js';
import {
  containerRecreate,
  isFinished,
  isSettled,
  isUnderWay,
  mayAwaitItsTurn,
  occupiesPod,
} from '../domain/container-recreate/lifecycle.js';
import { containerStatuses } from '../domain/core/pod.js';
import { AT_ONCE, objectKey, route, type Routes } from './routes.js';

const podKey = ({ metadata, spec }: ContainerRecreateRequest): string =>
  objectKey('Pod', metadata.namespace, spec?.podName ?? '');

const queueKey = (request: ContainerRecreateRequest): string => `queue of ${podKey(request)}`;

const stopKey = (pod: string): string => `stop in ${pod}`;

function keysOf(request: ContainerRecreateRequest): string[] {
  if (!isUnderWay(request)) return occupiesPod(request) ? [stopKey(podKey(request))] : [];
  return [podKey(request), ...(mayAwaitItsTurn(request) ? [queueKey(request)] : [])];
}

export const containerRecreateRoutes: Routes<ContainerRecreateRequest> = {
  kind: containerRecreate,

  project: (request) => ({
    keys: keysOf(request),
    fields: {
      phase: request.status?.phase,
      settled: request.status?.containerRecreateStates?.filter(isSettled).length ?? 0,
      finished: isFinished(request),
      deleting: isDeleting(request),
      edited: isUnderWay(request) && wasEditedSinceAdmission(request),
      ttl: request.spec?.ttlSecondsAfterFinished,
    },
  }),

  related: [
    // Our agent completes a request within milliseconds of its last container turning ready.
    route(pods, { settleMs: 200 }, (pod) => ({
      keys: [objectKey('Pod', pod.metadata.namespace, pod.metadata.name)],
      fields: {
        deleting: isDeleting(pod),
        replacements: containerStatuses(pod)
          .filter(({ restartCount, state }) => restartCount > 0 && state?.running)
          .map(({ containerID, ready }) => [containerID, ready]),
        causes: containerStatuses(pod).flatMap((status) => waitingCause(status) ?? []),
      },
    })),

    // An exit matters only to a request whose stop has outlasted it.
    route(pods, AT_ONCE, (pod) => ({
      keys: [stopKey(objectKey('Pod', pod.metadata.namespace, pod.metadata.name))],
      fields: [
        isDeleting(pod),
        ...containerStatuses(pod).map(({ restartCount, state }) => (state?.running ? restartCount : -1)),
      ],
    })),

    // The request that has a Pod wakes those queued for it, when it starts and when it ends.
    route(containerRecreateRequests, { settleMs: 200 }, (request) =>
      isUnderWay(request) && request.status?.phase === 'Recreating'
        ? { keys: [queueKey(request)], fields: {} }
        : undefined,
    ),
  ],
};
