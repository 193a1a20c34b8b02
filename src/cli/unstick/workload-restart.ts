import { containerRecreateRequests } from '../../api/container-recreate/wire.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { pods } from '../../api/core/objects.js';
import { workloadRestarts } from '../../api/workload-restart/wire.js';
import { containerRecreate } from '../../domain/container-recreate/lifecycle.js';
import { isUnderWay } from '../../domain/workload-restart/lifecycle.js';
import { labelsOf } from '../../domain/workload-restart/requests.js';
import { refersTo } from '../../domain/workloads/workload-ref.js';
import type { Session } from '../session.js';
import { recreateRescue } from './container-recreate.js';
import { dropping, type Rescue, type Step } from './step.js';

export const restartRescue: Rescue = { steps: restartSteps };

async function restartSteps(
  session: Session,
  resource: ApiResource,
  { metadata }: KubeObject,
): Promise<Step[]> {
  const { kube, namespace } = session;
  const open = (await session.listIfAllowed(workloadRestarts)).filter(
    (restart) => isUnderWay(restart) && refersTo(restart.spec.workloadRef, resource, metadata.name),
  );
  const steps: Step[] = [];
  for (const restart of open) {
    steps.push(dropping(kube, workloadRestarts, restart));
    const requests = await kube.list(containerRecreateRequests, { namespace, labels: labelsOf(restart) });
    for (const { spec } of requests.filter((request) => containerRecreate.hasWork(request))) {
      const pod = await session.find(pods, spec?.podName ?? '');
      if (pod) steps.push(...(await recreateRescue.steps(session, pods, pod)));
    }
  }
  return steps;
}
