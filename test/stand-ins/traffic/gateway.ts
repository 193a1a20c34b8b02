import { setTimeout as delay } from 'node:timers/promises';
import { services } from '../../../src/api/core/objects.js';
import type { Fixture } from '../../support/fixture.js';
import { control } from './controller.js';
import { httpRoutes } from './wire.js';

/** A gateway that followed at once would hide an operator that does not wait for it. */
const LAG_MS = 100;

/** A gateway for the fixture's namespace that carries no requests. It only writes the status of HTTPRoutes. */
export async function startGateway(fixture: Fixture): Promise<void> {
  const [routes, backends] = await Promise.all([fixture.watch(httpRoutes), fixture.watch(services)]);
  const lastTransitionTime = new Date().toISOString();
  control(fixture, [routes, backends], async () => {
    await delay(LAG_MS);
    const names = backends.stored().map(({ metadata }) => metadata.name);
    for (const route of routes.stored()) {
      const { parentRefs, rules } = route.spec;
      const isResolved = rules.every(({ backendRefs }) =>
        backendRefs.every(({ name }) => names.includes(name)),
      );
      const conditions = [
        { type: 'Accepted', status: 'True', reason: 'Accepted' },
        isResolved
          ? { type: 'ResolvedRefs', status: 'True', reason: 'ResolvedRefs' }
          : { type: 'ResolvedRefs', status: 'False', reason: 'BackendNotFound' },
      ].map((each) => ({
        ...each,
        message: '',
        lastTransitionTime,
        observedGeneration: route.metadata.generation!,
      }));
      const parents = parentRefs.map((parentRef) => ({
        parentRef,
        controllerName: 'example.com/stand-in',
        conditions,
      }));
      await fixture.kube.setStatus(httpRoutes, route, { parents });
    }
  });
}
