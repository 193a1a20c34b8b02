import { readRecord } from '../api/container-recreate/record.js';
import {
  containerRecreateRequests,
  DRAIN_FINALIZER,
  STOP_FINALIZER,
} from '../api/container-recreate/wire.js';
import { hasFinalizer, isDeleting, keyOf } from '../api/core/meta.js';
import { type Pod, type PodCondition, pods } from '../api/core/objects.js';
import { isUnderWay } from '../domain/container-recreate/lifecycle.js';
import {
  holdingRequests,
  initialised,
  needsInitialising,
  released,
} from '../domain/container-recreate/readiness-gate.js';
import { stopEndsBy } from '../domain/container-recreate/stop.js';
import { ignoring } from '../kube/errors.js';
import { removeFinalizer } from '../kube/finalizers.js';
import { Controller, type Janitor } from './controller.js';

/** Keeps Pods in service: it opens new readiness gates, and ends drains whose request is over. */
export const containerRecreateJanitor: Janitor = (context) => {
  const { kube } = context;
  const setConditions = async (pod: Pod, conditions: PodCondition[] | undefined): Promise<Pod> =>
    conditions ? kube.patch(pods, pod, { status: { conditions } }, 'status') : pod;

  const openGates = new Controller(context, {
    resource: pods,
    dependsOn: (pod) => (needsInitialising(pod) ? [] : undefined),
    tidy: (pod) => setConditions(pod, initialised(pod, kube.now())),
  });

  const releasePods = new Controller(context, {
    resource: pods,
    dependsOn: (pod) => {
      const holders = holdingRequests(pod).map((name) => keyOf({ namespace: pod.metadata.namespace, name }));
      return holders.length > 0 ? holders : undefined;
    },
    async tidy(found): Promise<void> {
      let pod = found;
      for (const name of holdingRequests(pod)) {
        const holder = { namespace: pod.metadata.namespace, name };
        const request = await ignoring(kube.find(containerRecreateRequests, holder), 'ResourceAbsent');
        // Without the finalizer it is a later request of the same name, which has not drained anything yet.
        if (request && isUnderWay(request) && hasFinalizer(request, DRAIN_FINALIZER)) continue;
        pod = await setConditions(pod, released(pod, holder, kube.now()));
      }
    },
  }).recheckOnEnd(containerRecreateRequests, (request) =>
    isUnderWay(request) ? keyOf(request.metadata) : undefined,
  );

  const releaseRequests = new Controller(context, {
    resource: containerRecreateRequests,
    dependsOn: (request) => (!isUnderWay(request) && hasFinalizer(request, DRAIN_FINALIZER) ? [] : undefined),
    async tidy(request): Promise<void> {
      if (isUnderWay(request)) return;
      const name = readRecord(request)?.plan.podName ?? request.spec?.podName ?? '';
      const pod = await kube.find(pods, { namespace: request.metadata.namespace, name });
      if (pod) await setConditions(pod, released(pod, request.metadata, kube.now()));
      await removeFinalizer(kube, containerRecreateRequests, request, DRAIN_FINALIZER);
    },
  });

  // A deletion waits for Temporal only where a stop is in flight.
  const finishDeletions = new Controller(context, {
    resource: containerRecreateRequests,
    dependsOn: (request) => (isDeleting(request) && hasFinalizer(request, STOP_FINALIZER) ? [] : undefined),
    async tidy(request): Promise<void> {
      const name = readRecord(request)?.plan.podName ?? '';
      const pod = await kube.find(pods, { namespace: request.metadata.namespace, name });
      if (stopEndsBy(request, pod, kube.now()) === undefined)
        await removeFinalizer(kube, containerRecreateRequests, request, STOP_FINALIZER);
    },
  });

  return [openGates, releasePods, releaseRequests, finishDeletions];
};
