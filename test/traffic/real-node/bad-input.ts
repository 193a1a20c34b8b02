import assert from 'node:assert/strict';
import type { TrafficSpec } from '../../../src/api/batch-release/traffic.js';
import type { Reason } from '../../../src/domain/batch-release/condition.js';
import { conditionOf, type TestRelease } from '../../batch-release/fixture/release.js';
import { uniqueName } from '../../support/fixture.js';
import type { Route, TestApp } from '../fixture/app.js';
import { abort, leftNoTrace, startRelease, trafficAnnotation } from '../fixture/release.js';
import type { TrafficScenario } from './setting.js';

function isHeld(release: TestRelease, reason: Reason, message: RegExp): Promise<unknown> {
  return release.until(`to give ${reason} and ${String(message)}`, (now) => {
    const condition = conditionOf(now);
    return condition?.reason === reason && message.test(condition.message);
  });
}

/** Another route like the application's. */
async function addRoute(app: TestApp, spec: Partial<Route['spec']>): Promise<TrafficSpec['routes']> {
  const { routeManifest: manifest } = app;
  const name = uniqueName('route');
  const metadata = { ...manifest.metadata, name };
  await app.fixture.sandbox.apply([
    { ...manifest, metadata, spec: { ...manifest.spec, hostnames: [`${name}.test`], ...spec } },
  ]);
  return [{ name }];
}

export function badInputScenarios(scenario: TrafficScenario): void {
  scenario(
    'a route that another release has claimed holds a release until that one lets go',
    async ({ createApp }) => {
      const [first, second] = await Promise.all([createApp(), createApp()]);
      const backendRefs = [first, second].map(({ name }) => ({ name, port: 80 }));
      const routes = await addRoute(first, { rules: [{ backendRefs }] });
      await first.client({ hostname: `${routes[0]!.name}.test` });
      const owner = await startRelease(first, { weights: [0], routes }, { batches: [0] });
      await owner.batch(0);
      const waiting = await startRelease(second, { weights: [0], routes }, { batches: [0] });
      await isHeld(waiting, 'RouteClaimed', new RegExp(`^traffic.routes: .* ${owner.ref.name}$`));
      await abort(owner);
      await waiting.phase('Progressing');
      await first.failedNoRequest();
    },
  );

  scenario(
    'a route or Service that will not do holds the release before its first pod',
    async ({ createApp, fixture }) => {
      const app = await createApp();
      const client = await app.client();
      const own = { name: app.name, port: 80 };
      const unnamed = { name: `${app.name}-unnamed` };
      const spec = { selector: { app: app.name }, ports: [{ port: 80 }] };
      await fixture.sandbox.apply(
        [{ apiVersion: 'v1', kind: 'Service', metadata: unnamed, spec }],
        fixture.namespace,
      );
      const noListener = { ...app.gateway.listeners[0].parent, sectionName: 'absent' };
      const match = [{ headers: [{ name: 'x-canary', value: 'yes' }] }];
      const sixteen = <T>(item: T) => Array<T>(16).fill(item);
      const [orphan, refused, fullRule, fullRoute] = [
        await addRoute(app, { parentRefs: [{ name: 'absent' }] }),
        await addRoute(app, { parentRefs: [noListener] }),
        await addRoute(app, { rules: [{ backendRefs: sixteen(own) }] }),
        await addRoute(app, { rules: sixteen({ backendRefs: [own] }) }),
      ];
      const cases: [Partial<TrafficSpec>, Reason, RegExp][] = [
        [
          { routes: [{ name: 'absent' }] },
          'InvalidRoute',
          /^traffic.routes: HTTPRoute absent does not exist/,
        ],
        [{ service: 'absent' }, 'InvalidRoute', /^traffic.service: Service absent does not exist/],
        [{ service: unnamed.name }, 'InvalidRoute', /^traffic.routes: .* has no backendRef to Service/],
        [{ routes: orphan }, 'RouteNotAccepted', /^traffic.routes: .* not yet accepted by Gateway absent/],
        [{ routes: refused }, 'RouteNotAccepted', /^traffic.routes: .* has Accepted=False/],
        [{ routes: fullRule }, 'InvalidRoute', /^traffic.routes: .* is full: .* backendRefs/],
        [{ routes: fullRoute, match }, 'InvalidRoute', /^traffic.routes: .* is full: .* rules/],
        [{ weights: [10, 50] }, 'InvalidPlan', /traffic.weights is .* one for each/],
      ];
      const release = await startRelease(app, { weights: [10], service: 'absent' });
      for (const [traffic, reason, message] of cases) {
        await release.annotate(trafficAnnotation(app, traffic));
        await isHeld(release, reason, message);
      }

      for (const { name } of [app, ...orphan, ...refused, ...fullRule, ...fullRoute]) {
        const { generation, annotations } = (await fixture.get(app.routes, name)).metadata;
        assert.deepEqual([generation, annotations], [1, undefined]);
      }
      await leftNoTrace(app, [unnamed.name]);
      await app.settles({ v1: 1 });
      await app.failedNoRequest();
      assert.deepEqual(client.versions(), ['v1']);
    },
  );
}
