import { type Service, services } from '../../../src/api/core/objects.js';
import type { Fixture } from '../../support/fixture.js';
import { startEndpoints } from './endpoints.js';
import { startGateway } from './gateway.js';
import { httpRoutes, type Route } from './wire.js';

/** Starts the stand-ins, and puts a Service and a route of this name before the pods labelled `app: <name>`. */
export async function startFront(
  fixture: Fixture,
  name: string,
): Promise<{ service: Service; route: Route }> {
  await Promise.all([startGateway(fixture), startEndpoints(fixture)]);
  const metadata = { namespace: fixture.namespace, name };
  const service = await fixture.kube.create(services, {
    metadata,
    spec: { selector: { app: name }, ports: [{ port: 80 }] },
  });
  const route = await fixture.kube.create(httpRoutes, {
    metadata,
    spec: { parentRefs: [{ name: 'gateway' }], rules: [{ backendRefs: [{ name, port: 80 }] }] },
  });
  return { service, route };
}
