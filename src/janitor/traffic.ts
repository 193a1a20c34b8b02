import { RELEASE_UID_LABEL, RouteMark } from '../api/batch-release/traffic.js';
import { batchReleases } from '../api/batch-release/wire.js';
import { type Change, deletions, edit, mark } from '../api/core/change.js';
import type { ApiResource, KubeObject } from '../api/core/meta.js';
import { endpointSlices, type Service, services } from '../api/core/objects.js';
import { SECOND } from '../api/core/time.js';
import { type GatewayRoute, gatewayRoutes } from '../api/gateway.js';
import { isCompleted } from '../domain/batch-release/lifecycle.js';
import { addressesOf, readyAddresses, SERVICE_NAME_LABEL } from '../domain/traffic/services.js';
import { backendsOf, rewrite, servicesOf, splitOn } from '../domain/traffic/split.js';
import { claimantOf, NO_CLAIM } from '../domain/workloads/claim.js';
import { applyChanges } from '../kube/changes.js';
import { ignoring } from '../kube/errors.js';
import { Controller, type Janitor, type JanitorContext } from './controller.js';

/** A vanished release has taken its `propagation` with it. */
const UNNAMED_FOR_MS = 30 * SECOND;

/** No request fails because Temporal is down, or because a release has vanished. */
export const trafficJanitor: Janitor = (context) => [
  ...Object.values(gatewayRoutes).map((resource) => routeController(context, resource)),
  serviceController(context),
];

const keyOf = ({ metadata }: KubeObject, service = ''): string => `${metadata.namespace ?? ''}/${service}`;

function routeController(
  context: JanitorContext,
  resource: ApiResource<GatewayRoute>,
): Controller<GatewayRoute> {
  const { kube } = context;
  const changesOf = async (route: GatewayRoute, uid: string): Promise<Change[]> => {
    const { namespace, annotations } = route.metadata;
    const [split, service = ''] = [splitOn(route), annotations?.[RouteMark.service]];
    if (await isAbandoned(context, route))
      return edit(resource, route, (copy) => {
        if (service) rewrite(copy, { service });
        mark(copy, 'annotations', NO_CLAIM);
      });
    if (!split || !service || backendsOf(route, servicesOf(split)).length === 0) return [];

    const slices = await kube.list(endpointSlices, { namespace, labels: { [RELEASE_UID_LABEL]: uid } });
    const empty = servicesOf(split).filter((name) => addressesOf(slices, name).length === 0);
    const rest = empty.includes(split.main) ? undefined : { main: split.main };
    return empty.length === 0 ? [] : edit(resource, route, (copy) => rewrite(copy, { service, split: rest }));
  };
  return new Controller(context, {
    resource,
    dependsOn: (route) => {
      const claimant = claimantOf(route);
      const backends = servicesOf(splitOn(route)).map((name) => keyOf(route, name));
      return claimant && [claimant.uid, `generation ${route.metadata.generation ?? 0}`, ...backends];
    },
    async tidy(route): Promise<void> {
      const claimant = claimantOf(route);
      if (claimant) await applyChanges(kube, await changesOf(route, claimant.uid));
    },
  })
    .recheckOnEnd(batchReleases, (release) => (isCompleted(release) ? undefined : release.metadata.uid))
    .recheckOnEnd(endpointSlices, (slice) => {
      const { labels = {} } = slice.metadata;
      const isLive = RELEASE_UID_LABEL in labels && readyAddresses(slice).length > 0;
      return isLive ? keyOf(slice, labels[SERVICE_NAME_LABEL]) : undefined;
    });
}

/** A gateway answers 500 for a Service that is missing, so ours outlive every reference to them. */
function serviceController(context: JanitorContext): Controller<Service> {
  const { kube } = context;
  const unnamedSince = new Map<string, number>();
  const controller: Controller<Service> = new Controller(context, {
    resource: services,
    dependsOn: ({ metadata: { labels } }) =>
      labels?.[RELEASE_UID_LABEL] ? [labels[RELEASE_UID_LABEL]] : undefined,
    async tidy(service): Promise<void> {
      const { namespace, name, uid } = service.metadata;
      if (!(await isAbandoned(context, service))) return;
      const routes = await Promise.all(
        Object.values(gatewayRoutes).map((resource) =>
          ignoring(kube.list(resource, { namespace }), 'ResourceAbsent'),
        ),
      );
      const isNamed = routes.flat().some((route) => route && backendsOf(route, [name]).length > 0);
      const since = isNamed ? undefined : unnamedSince.get(uid);
      if (since !== undefined && Date.now() - since >= UNNAMED_FOR_MS) {
        await applyChanges(kube, deletions(services, [service]));
        unnamedSince.delete(uid);
        return;
      }
      if (isNamed) unnamedSince.delete(uid);
      else unnamedSince.set(uid, since ?? Date.now());
      controller.recheckIn(uid, UNNAMED_FOR_MS / 6);
    },
  }).recheckOnEnd(batchReleases, (release) => (isCompleted(release) ? undefined : release.metadata.uid));
  return controller;
}

async function isAbandoned({ kube }: JanitorContext, object: KubeObject): Promise<boolean> {
  const claimant = claimantOf(object);
  if (!claimant) return false;
  const release = await kube.find(batchReleases, { namespace: object.metadata.namespace, ...claimant });
  return !release || isCompleted(release);
}
