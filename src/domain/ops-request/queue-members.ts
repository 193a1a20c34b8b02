import { isDeleting } from '../../api/core/meta.js';
import { readRecord } from '../../api/ops-request/record.js';
import type { OpsRequest } from '../../api/ops-request/wire.js';
import { dialectOf } from './dialect.js';
import { clusterNameOf, dependenciesOf, isFinal, isPending, isUnderWay } from './lifecycle.js';
import { operationOf } from './operations/index.js';
import type { Operation } from './operations/operation.js';
import type { Member } from './queue.js';

/** The requests for one Cluster, in order of arrival. */
export function requestsFor(cluster: string, all: OpsRequest[]): OpsRequest[] {
  // Until we have written to a request, its version is still the one at which it arrived.
  const arrival = (request: OpsRequest): number =>
    readRecord(request)?.arrival ?? Number(request.metadata.resourceVersion);
  return all
    .filter((request) => clusterNameOf(request) === cluster)
    .map((request) => ({ request, created: request.metadata.creationTimestamp, arrival: arrival(request) }))
    .sort((a, b) => a.created.localeCompare(b.created) || a.arrival - b.arrival)
    .map(({ request }) => request);
}

/** `all` also holds their dependencies, which may be for another Cluster. */
export function membersOf(cluster: string, all: OpsRequest[]): Member[] {
  return requestsFor(cluster, all).flatMap((request) => {
    const { spec, metadata } = request;
    const operation = operationOf(request);
    // A type that we do not serve may have been left in the queue by upstream, and must not be overtaken.
    if (!spec || !(operation ? hasEntry(request, operation) : isUnderWay(request))) return [];
    return {
      name: metadata.name,
      type: spec.type,
      queueBySelf: operation?.lane === 'own',
      state: stateOf(request),
      forced: !dialectOf(request).hasQueue || (isForced(request) && !spec.enqueueOnForce),
      needs: isPending(request) ? unfinishedDependencies(request, all) : [],
      hasJoined: readRecord(request)?.queued ?? false,
    };
  });
}

/** One that creates its Cluster creates it with an entry, so that others wait until it runs. */
function hasEntry(request: OpsRequest, { lane, ownsCluster }: Operation): boolean {
  return lane !== undefined || (ownsCluster !== undefined && !isPending(request));
}

export function isForced(request: OpsRequest): boolean {
  return request.spec?.force === true && !operationOf(request)?.ignoresForce;
}

/** Followed through other requests. It holds the request's own name if they form a cycle. */
export function unfinishedDependencies(request: OpsRequest, all: OpsRequest[]): string[] {
  const found = new Set<string>();
  const visit = (from: OpsRequest): void => {
    for (const name of dependenciesOf(from)) {
      const dependency = all.find(({ metadata }) => metadata.name === name);
      if (!dependency || isFinal(dependency) || found.has(name)) continue;
      found.add(name);
      if (isPending(dependency)) visit(dependency);
    }
  };
  visit(request);
  return [...found];
}

function stateOf(request: OpsRequest): Member['state'] {
  if (request.status?.phase === 'Failed') return 'failed';
  if (isUnderWay(request)) return 'started';
  return isFinal(request) || isDeleting(request) ? 'left' : 'pending';
}
