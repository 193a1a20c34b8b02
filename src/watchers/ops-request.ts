import { type ApiResource, isDeleting, type KubeObject } from '../resources/core/meta.js';
import { pods, services } from '../resources/core/objects.js';
import { containerStatuses, isPodReady, podTrouble } from '../resources/core/pod.js';
import { volumeClaims } from '../resources/core/storage.js';
import {
  backups,
  type Cluster,
  clusters,
  components,
  parameters,
  restores,
} from '../resources/ops-request/kubeblocks.js';
import {
  clusterNameOf,
  dependenciesOf,
  isFinal,
  isPending,
  opsRequest,
} from '../resources/ops-request/lifecycle.js';
import { Annotation, Label, type OpsRequest, opsRequests } from '../resources/ops-request/wire.js';
import { objectKey, route, type Route, type Routes, type Timing } from './routes.js';

/** The sides of a Cluster that a request can listen to. */
type Aspect = 'queue' | 'phase' | 'progress' | 'requests';

function clusterKey(aspect: Aspect, namespace: string | undefined, cluster: string): string {
  return `${aspect} of ${objectKey(clusters.kind, namespace, cluster)}`;
}

function keysOf(request: OpsRequest): string[] {
  const { namespace } = request.metadata;
  const of = (...aspects: Aspect[]): string[] =>
    aspects.map((aspect) => clusterKey(aspect, namespace, clusterNameOf(request)));
  if (isFinal(request)) return [];
  if (!isPending(request)) return of('queue', 'progress');
  const dependencies = dependenciesOf(request).map((name) => objectKey(opsRequests.kind, namespace, name));
  return [...of('queue', 'phase', 'requests'), ...dependencies];
}

function ofCluster(aspect: Aspect, fieldsOf: (cluster: Cluster) => unknown): Route {
  return route(clusters, {
    project: (cluster) => ({
      keys: [clusterKey(aspect, cluster.metadata.namespace, cluster.metadata.name)],
      fields: fieldsOf(cluster),
    }),
  });
}

/** Objects that KubeBlocks labels with their Cluster. */
function ofPart<T extends KubeObject>(
  resource: ApiResource<T>,
  fieldsOf: (part: T) => unknown,
  timing?: Timing,
): Route {
  return route(resource, {
    ...timing,
    project: (part) => {
      const { namespace, labels } = part.metadata;
      const cluster = labels?.[Label.cluster];
      if (cluster === undefined) return undefined;
      return {
        keys: [clusterKey('progress', namespace, cluster)],
        fields: [isDeleting(part), fieldsOf(part)],
      };
    },
  });
}

const phaseOf = ({ status }: { status?: { phase?: string } }): string | undefined => status?.phase;

export const opsRequestRoutes: Routes<OpsRequest> = {
  kind: opsRequest,

  project: (request) => ({
    keys: keysOf(request),
    fields: {
      generation: request.metadata.generation,
      deleting: isDeleting(request),
      dependencies: dependenciesOf(request),
      // The two phases that another request can put it in.
      overruled: request.status?.phase === 'Aborted' || request.status?.phase === 'Cancelled',
    },
  }),

  related: [
    ofCluster('queue', (cluster) => [isDeleting(cluster), cluster.metadata.annotations?.[Annotation.queue]]),
    ofCluster('phase', phaseOf),
    // Not paced: a verdict usually waits for this last.
    ofCluster('progress', ({ status }) => [
      status?.observedGeneration,
      status?.phase,
      Object.values({ ...status?.components, ...status?.shardings }).map(
        ({ phase, observedGeneration, upToDate }) => [phase, observedGeneration, upToDate],
      ),
    ]),
    route(opsRequests, {
      project: (request) => {
        const { namespace, name } = request.metadata;
        const keys = [
          clusterKey('requests', namespace, clusterNameOf(request)),
          objectKey(opsRequests.kind, namespace, name),
        ];
        return isFinal(request) ? undefined : { keys, fields: isDeleting(request) };
      },
    }),
    ofPart(
      pods,
      (pod) => [
        isPodReady(pod),
        podTrouble(pod),
        pod.metadata.labels?.[Label.role],
        pod.spec.containers[0]?.resources,
        isPodReady(pod) && containerStatuses(pod).map(({ image }) => image),
      ],
      { paced: true, settleMs: 100 },
    ),
    ofPart(
      volumeClaims,
      ({ spec, status }) => [spec.resources, status?.phase, status?.capacity, status?.conditions?.length],
      { paced: true },
    ),
    ofPart(services, ({ spec, status }) => [spec.type, status?.loadBalancer?.ingress?.length]),
    ofPart(components, phaseOf, { settleMs: 100 }),
    ofPart(backups, phaseOf),
    ofPart(restores, phaseOf),
    ofPart(parameters, phaseOf),
  ],
};
