import { annotate } from '../../api/core/change.js';
import type { ApiResource, KubeObject, ObjectRef } from '../../api/core/meta.js';
import { configMaps } from '../../api/core/objects.js';
import { Annotation, OPS_FINALIZER } from '../../api/ops-request/wire.js';
import { CURRENT, LEGACY } from '../../domain/ops-request/dialect.js';
import {
  clusterNameOf,
  isFinal,
  isUnderWay,
  isUnsettled,
  frozenSpecOf,
} from '../../domain/ops-request/lifecycle.js';
import type { Session } from '../session.js';
import { converge, dropping, type Rescue, type Step } from './step.js';

export const operationRescue: Rescue = { steps: clusterSteps };

async function clusterSteps(session: Session, resource: ApiResource, cluster: KubeObject): Promise<Step[]> {
  const { kube } = session;
  const { requests } = resource === CURRENT.clusters ? CURRENT : LEGACY;
  const own = (await session.list(requests)).filter(
    (request) => clusterNameOf(request) === cluster.metadata.name,
  );
  const swapping = own.find(
    (request) => isUnderWay(request) && frozenSpecOf(request).rebuildFrom?.some(({ inPlace }) => inPlace),
  );
  if (swapping)
    throw new Error(
      `ops/${swapping.metadata.name} may be in the middle of swapping volumes, which only the operator can finish safely`,
    );

  const annotating = (
    description: string,
    kind: ApiResource,
    ref: ObjectRef,
    annotations: Record<string, string | undefined>,
  ): Step => ({
    description,
    take: () => converge(kube, kind, ref, (latest) => annotate(kind, latest, annotations)),
  });
  const steps: Step[] = [];
  for (const request of own.filter(
    (each) => each.status?.startTimestamp && (!isFinal(each) || isUnsettled(each)),
  )) {
    const haSwitch = await session.find(
      configMaps,
      request.metadata.annotations?.[Annotation.disableHa]?.trim() ?? '',
    );
    if (haSwitch?.metadata.annotations?.enable === 'false')
      steps.push(
        annotating(`turn HA on again in ConfigMap ${haSwitch.metadata.name}`, configMaps, haSwitch.metadata, {
          enable: 'true',
        }),
      );
  }
  for (const request of own.filter((each) => !isFinal(each))) {
    const step = dropping(kube, requests, request, OPS_FINALIZER);
    steps.push({
      ...step,
      description: `${step.description}${isUnderWay(request) ? '. What it has written stands' : ''}`,
    });
  }
  if (cluster.metadata.annotations?.[Annotation.queue] !== undefined)
    steps.push(annotating('empty its queue', resource, cluster.metadata, { [Annotation.queue]: undefined }));
  return steps;
}
