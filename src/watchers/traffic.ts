import { readRecord } from '../api/batch-release/record.js';
import { RELEASE_UID_LABEL } from '../api/batch-release/traffic.js';
import type { BatchRelease } from '../api/batch-release/wire.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { cronJobs, endpointSlices, jobs, services } from '../api/core/objects.js';
import { backendTlsPolicies, gatewayRoutes } from '../api/gateway.js';
import { isCondition } from '../domain/batch-release/condition.js';
import { readState } from '../domain/batch-release/status.js';
import { smokeJobName } from '../domain/batch-release/traffic.js';
import { jobOutcome } from '../domain/core/job.js';
import { objectionTo } from '../domain/traffic/acceptance.js';
import { readyAddresses, SERVICE_NAME_LABEL } from '../domain/traffic/services.js';
import { readTraffic, smokeTestsOf } from '../domain/traffic/spec.js';
import { claimantOf } from '../domain/workloads/claim.js';
import { AT_ONCE, objectKey, route, type Route } from './routes.js';

/** By which `trafficRoutes` wake a release. */
export function trafficKeys(release: BatchRelease): string[] {
  const { namespace, uid } = release.metadata;
  const asked = readTraffic(release);
  const traffic = asked && !isCondition(asked) ? asked : readRecord(release)?.routing;
  if (!traffic) return [];
  const state = readState(release);
  return [
    uid,
    objectKey(services.kind, namespace, traffic.service),
    ...traffic.routes.map(({ kind, name }) => objectKey(kind, namespace, name)),
    ...smokeTestsOf(release).flatMap((test) => [
      objectKey(cronJobs.kind, namespace, test),
      objectKey(jobs.kind, namespace, smokeJobName(release, state, test)),
    ]),
  ];
}

/** Ours lead to their release, and any other to whoever names it. */
function keysOf({ kind }: ApiResource, { metadata }: KubeObject, name = metadata.name): string[] {
  return [metadata.labels?.[RELEASE_UID_LABEL] ?? objectKey(kind, metadata.namespace, name)];
}

export const trafficRoutes: Route[] = [
  ...Object.values(gatewayRoutes).map((resource) =>
    route(resource, AT_ONCE, (object) => {
      const claimant = claimantOf(object)?.uid;
      return {
        keys: [...keysOf(resource, object), ...(claimant ? [claimant] : [])],
        fields: [object.metadata.generation, claimant, objectionTo(object)?.message],
      };
    }),
  ),
  route(services, AT_ONCE, (service) => ({
    keys: keysOf(services, service),
    fields: JSON.stringify([service.spec.selector, service.spec.ports]),
  })),
  route(endpointSlices, { rateLimited: true }, (slice) => ({
    keys: keysOf(services, slice, slice.metadata.labels?.[SERVICE_NAME_LABEL]),
    fields: readyAddresses(slice).length,
  })),
  ...backendTlsPolicies.map((resource) =>
    route(resource, AT_ONCE, ({ metadata, spec }) => ({
      keys: (spec.targetRefs ?? []).map(({ kind = '', name }) => objectKey(kind, metadata.namespace, name)),
      fields: {},
    })),
  ),
  route(cronJobs, AT_ONCE, (cronJob) => ({ keys: keysOf(cronJobs, cronJob), fields: cronJob.spec.suspend })),
  route(jobs, AT_ONCE, (job) =>
    job.metadata.labels?.[RELEASE_UID_LABEL] === undefined
      ? undefined
      : { keys: keysOf(jobs, job), fields: jobOutcome(job) },
  ),
];
