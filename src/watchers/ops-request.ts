import { statefulSets } from '../api/core/apps.js';
import { type ApiResource, isDeleting, type KubeObject } from '../api/core/meta.js';
import { jobs, pods, services } from '../api/core/objects.js';
import { volumeClaims } from '../api/core/storage.js';
import { backups, type Cluster, components, parameters, restores } from '../api/ops-request/kubeblocks.js';
import { configurations, GENERATION, stateMachines } from '../api/ops-request/legacy/kubeblocks.js';
import { isRecordDamaged } from '../api/ops-request/record.js';
import { Annotation, Label, type OpsRequest } from '../api/ops-request/wire.js';
import type { RequestKind } from '../api/request.js';
import { jobOutcome } from '../domain/core/job.js';
import { containerStatuses, isPodReady, podTrouble } from '../domain/core/pod.js';
import { applyFailureOf } from '../domain/ops-request/cause.js';
import { type Dialect, dialectOf } from '../domain/ops-request/dialect.js';
import {
  clusterNameOf,
  dependenciesOf,
  isFinal,
  isPending,
  legacyOpsRequest,
  opsRequest,
} from '../domain/ops-request/lifecycle.js';
import { AT_ONCE, objectKey, route, type Route, type Routes, type Timing } from './routes.js';

/** The sides of a Cluster that a request can listen to. */
type Aspect = 'queue' | 'phase' | 'progress' | 'requests';

function clusterKey(aspect: Aspect, namespace: string | undefined, cluster: string): string {
  return `${aspect} of ${objectKey('Cluster', namespace, cluster)}`;
}

function madeByKey(namespace: string | undefined, request: string): string {
  return `made by ${objectKey('OpsRequest', namespace, request)}`;
}

function taskOfKey(uid: string): string {
  return `task of ${uid}`;
}

function keysOf(request: OpsRequest): string[] {
  const { namespace, name, uid } = request.metadata;
  const of = (...aspects: Aspect[]): string[] =>
    aspects.map((aspect) => clusterKey(aspect, namespace, clusterNameOf(request)));
  if (isFinal(request)) return [];
  if (!isPending(request)) return [...of('queue', 'progress'), madeByKey(namespace, name), taskOfKey(uid)];
  const dependencies = dependenciesOf(request).map((other) => objectKey('OpsRequest', namespace, other));
  return [...of('queue', 'phase', 'requests'), ...dependencies];
}

function ofCluster({ clusters }: Dialect, aspect: Aspect, fieldsOf: (cluster: Cluster) => unknown): Route {
  return route(clusters, AT_ONCE, (cluster) => ({
    keys: [clusterKey(aspect, cluster.metadata.namespace, cluster.metadata.name)],
    fields: fieldsOf(cluster),
  }));
}

/** Objects that KubeBlocks labels with their Cluster. */
function ofPart<T extends KubeObject>(
  resource: ApiResource<T>,
  fieldsOf: (part: T) => unknown,
  timing: Timing = AT_ONCE,
): Route {
  return route(resource, timing, (part) => {
    const { namespace, labels } = part.metadata;
    const cluster = labels?.[Label.cluster];
    if (cluster === undefined) return undefined;
    return {
      keys: [clusterKey('progress', namespace, cluster)],
      fields: [isDeleting(part), fieldsOf(part)],
    };
  });
}

const phaseOf = ({ status }: { status?: { phase?: string } }): string | undefined => status?.phase;

/** The Jobs and Pods that a request makes, which need not be in its namespace. */
function ofTask<T extends KubeObject>(resource: ApiResource<T>, fieldsOf: (task: T) => unknown): Route {
  return route(resource, AT_ONCE, (task) => {
    const { namespace, labels = {} } = task.metadata;
    const request = labels[Label.opsName];
    if (request === undefined) return undefined;
    return { keys: [madeByKey(labels[Label.opsNamespace] ?? namespace, request)], fields: fieldsOf(task) };
  });
}

function routesOf(kind: RequestKind<OpsRequest>, own: Route[]): Routes<OpsRequest> {
  return {
    kind,
    project: (request) => ({
      keys: keysOf(request),
      fields: {
        generation: request.metadata.generation,
        deleting: isDeleting(request),
        dependencies: dependenciesOf(request),
        damaged: isRecordDamaged(request),
        // The two phases that another request can put it in.
        overruled: request.status?.phase === 'Aborted' || request.status?.phase === 'Cancelled',
      },
    }),
    related: [...sharedRoutes(dialectOf(kind.resource)), ...own],
  };
}

function sharedRoutes(dialect: Dialect): Route[] {
  return [
    ofCluster(dialect, 'queue', (cluster) => [
      isDeleting(cluster),
      cluster.metadata.annotations?.[Annotation.queue],
    ]),
    ofCluster(dialect, 'phase', phaseOf),
    // Not rate limited: the outcome usually waits for this last.
    ofCluster(dialect, 'progress', (cluster) => applyFailureOf(cluster)?.message),
    ofCluster(dialect, 'progress', ({ metadata, status }) => [
      metadata.annotations?.[Annotation.restoreFrom] !== undefined,
      status?.observedGeneration,
      status?.phase,
      Object.values({ ...status?.components, ...status?.shardings }).map(
        ({ phase, observedGeneration, upToDate, message }) => [
          phase,
          observedGeneration,
          upToDate,
          Object.keys(message ?? {}),
        ],
      ),
    ]),
    route(dialect.requests, AT_ONCE, (request) => {
      const { namespace, name } = request.metadata;
      const keys = [
        clusterKey('requests', namespace, clusterNameOf(request)),
        objectKey('OpsRequest', namespace, name),
      ];
      return isFinal(request) ? undefined : { keys, fields: isDeleting(request) };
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
      { rateLimited: true, settleMs: 100 },
    ),
    route(pods, AT_ONCE, (pod) => {
      const uid = pod.metadata.labels?.[Label.taskOf];
      return uid === undefined ? undefined : { keys: [taskOfKey(uid)], fields: podTrouble(pod) };
    }),
    ofPart(
      volumeClaims,
      ({ spec, status }) => [
        spec.resources,
        spec.volumeName,
        status?.phase,
        status?.capacity,
        status?.conditions?.length,
      ],
      { rateLimited: true },
    ),
    ofPart(services, ({ spec, status }) => [spec.type, status?.loadBalancer?.ingress?.length]),
    ofPart(backups, phaseOf),
  ];
}

export const opsRequestRoutes = routesOf(opsRequest, [
  ofPart(components, phaseOf, { settleMs: 100 }),
  ofPart(restores, phaseOf),
  ofPart(parameters, phaseOf),
  ofTask(jobs, jobOutcome),
  ofTask(pods, (pod) => [phaseOf(pod), podTrouble(pod)]),
]);

export const legacyOpsRequestRoutes = routesOf(legacyOpsRequest, [
  ofPart(
    stateMachines,
    ({ metadata, status }) => [
      metadata.annotations?.[GENERATION],
      status?.observedGeneration,
      status?.currentGeneration,
    ],
    { settleMs: 100 },
  ),
  ofPart(statefulSets, ({ status }) => [status?.observedGeneration, status?.updateRevision], {
    settleMs: 100,
  }),
  // KubeBlocks puts no labels on these.
  route(configurations, AT_ONCE, ({ metadata, spec, status }) => ({
    keys: [clusterKey('progress', metadata.namespace, spec.clusterRef)],
    fields: status,
  })),
  ofPart(jobs, jobOutcome),
]);
