import {
  containerRecreateRequests,
  DRAIN_FINALIZER,
  STOP_FINALIZER,
} from '../../api/container-recreate/wire.js';
import { type ApiResource, hasFinalizer, type KubeObject } from '../../api/core/meta.js';
import { type Pod, type PodCondition, pods } from '../../api/core/objects.js';
import { isUnderWay } from '../../domain/container-recreate/lifecycle.js';
import {
  holdingRequests,
  initialised,
  needsInitialising,
  released,
} from '../../domain/container-recreate/readiness-gate.js';
import { retryOnConflict } from '../../kube/errors.js';
import type { Session } from '../session.js';
import { dropping, type Rescue, type Step } from './step.js';

export const recreateRescue: Rescue = { steps: podSteps };

async function podSteps(session: Session, _: ApiResource, object: KubeObject): Promise<Step[]> {
  const { kube, namespace } = session;
  const pod = object as Pod;
  const finalizers = [DRAIN_FINALIZER, STOP_FINALIZER];
  const requests = (await session.list(containerRecreateRequests)).filter(
    (request) =>
      request.spec?.podName === pod.metadata.name &&
      (isUnderWay(request) || finalizers.some((each) => hasFinalizer(request, each))),
  );
  const setting = (description: string, conditionsOf: (latest: Pod) => PodCondition[] | undefined): Step => ({
    description,
    take: () =>
      retryOnConflict(async () => {
        const latest = await kube.find(pods, pod.metadata);
        const conditions = latest && conditionsOf(latest);
        if (conditions) await kube.patch(pods, latest, { status: { conditions } }, 'status');
        return undefined;
      }),
  });
  return [
    ...requests.map((request) => dropping(kube, containerRecreateRequests, request, ...finalizers)),
    ...holdingRequests(pod).map((name) =>
      setting(`end the drain of request ${name}`, (latest) =>
        released(latest, { namespace, name }, kube.now()),
      ),
    ),
    ...(needsInitialising(pod)
      ? [setting('open its readiness gate', (latest) => initialised(latest, kube.now()))]
      : []),
  ];
}
