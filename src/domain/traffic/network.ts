import { RELEASE_UID_LABEL, type Routing } from '../../api/batch-release/traffic.js';
import type { Reader } from '../../api/core/change.js';
import type { ApiResource, ObjectRef } from '../../api/core/meta.js';
import { type EndpointSlice, endpointSlices, type Service, services } from '../../api/core/objects.js';
import { type GatewayRoute, gatewayRoutes } from '../../api/gateway.js';

export interface NamedRoute {
  /** "HTTPRoute shop" */
  title: string;
  resource: ApiResource<GatewayRoute>;
  object?: GatewayRoute;
  /** The release no longer names it. */
  isDropped?: boolean;
}

/** What lies between the gateway and a release's pods. */
export interface Network {
  routes: NamedRoute[];
  /** The user's. */
  service?: Service;
  own: Service[];
  /** Of our Services. */
  slices: EndpointSlice[];
}

export type Named = Pick<Routing, 'service' | 'routes'>;

/** The routes come first: a write to one then fails if the janitor has since acted on newer endpoints. */
export async function readNetwork(
  reader: Reader,
  { namespace, uid }: ObjectRef,
  named: Named,
): Promise<Network> {
  const routes = await Promise.all(
    named.routes.map(async ({ kind, name, isDropped }) => {
      const resource = gatewayRoutes[kind];
      return {
        title: `${kind} ${name}`,
        resource,
        isDropped,
        object: await reader.find(resource, { namespace, name }),
      };
    }),
  );
  const ours = { namespace, labels: { [RELEASE_UID_LABEL]: uid } };
  const [service, own, slices] = await Promise.all([
    reader.find(services, { namespace, name: named.service }),
    reader.list(services, ours),
    reader.list(endpointSlices, ours),
  ]);
  return { routes, service, own, slices };
}
