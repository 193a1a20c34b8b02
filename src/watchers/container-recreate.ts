import {
  mayAwaitItsTurn,
  containerRecreate,
  isFinished,
  isSettled,
  isUnderWay,
} from '../resources/container-recreate/lifecycle.js';
import { wasEditedSinceAdmission } from '../resources/container-recreate/plan.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
} from '../resources/container-recreate/wire.js';
import { isDeleting } from '../resources/core/meta.js';
import { pods } from '../resources/core/objects.js';
import { containerStatuses } from '../resources/core/pod.js';
import { objectKey, route, type Routes } from './routes.js';

const podKey = ({ metadata, spec }: ContainerRecreateRequest): string =>
  objectKey('Pod', metadata.namespace, spec?.podName ?? '');

const queueKey = (request: ContainerRecreateRequest): string => `queue of ${podKey(request)}`;

export const containerRecreateRoutes: Routes<ContainerRecreateRequest> = {
  kind: containerRecreate,

  project: (request) => ({
    keys: isUnderWay(request)
      ? [podKey(request), ...(mayAwaitItsTurn(request) ? [queueKey(request)] : [])]
      : [],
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
    route(pods, {
      // Our agent completes a request within milliseconds of its last container turning ready.
      settleMs: 200,
      project: (pod) => ({
        keys: [objectKey('Pod', pod.metadata.namespace, pod.metadata.name)],
        fields: {
          deleting: isDeleting(pod),
          replacements: containerStatuses(pod)
            .filter(({ restartCount, state }) => restartCount > 0 && state?.running)
            .map(({ containerID, ready }) => [containerID, ready]),
        },
      }),
    }),

    // The request that has a Pod wakes those queued for it, when it starts and when it ends.
    route(containerRecreateRequests, {
      settleMs: 200,
      project: (request) =>
        isUnderWay(request) && request.status?.phase === 'Recreating'
          ? { keys: [queueKey(request)], fields: {} }
          : undefined,
    }),
  ],
};
