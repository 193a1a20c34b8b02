import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parseAllDocuments } from 'yaml';
import { readRecord } from '../../../src/api/batch-release/record.js';
import type { BatchRelease } from '../../../src/api/batch-release/wire.js';
import { HOLD_PARTS } from '../../../src/api/release-policy/wire.js';
import { retryOnConflict } from '../../../src/kube/errors.js';
import { packageFile } from '../../../src/sandbox/sandglass.js';
import type { TestRelease } from '../../batch-release/fixture/release.js';
import { passes } from '../../support/eventually.js';
import { type Fixture, uniqueName } from '../../support/fixture.js';
import type { Rule, TestApp } from '../fixture/app.js';
import { abort, endsWith, startRelease } from '../fixture/release.js';
import type { TrafficScenario } from './setting.js';

/** On the routes that the admission policy serves. */
const KEPT = { 'example.com/kept': 'true' };

/** `deploy/chart/policies/keep-routes.yaml`, bound to the routes with that label. */
export async function installKeepRoutes(fixture: Fixture): Promise<void> {
  const text = await readFile(packageFile('deploy/chart/policies/keep-routes.yaml'), 'utf8');
  const [policy, binding] = parseAllDocuments(text).map((each) => each.toJS() as { spec: object });
  const matchResources = { objectSelector: { matchLabels: KEPT } };
  const manifests = [policy!, { ...binding, spec: { ...binding!.spec, matchResources } }];
  for (const [index, [, beta]] of HOLD_PARTS.entries()) {
    const [applied] = await fixture.sandbox.apply([{ ...manifests[index], apiVersion: beta!.apiVersion }]);
    fixture.own(beta!, applied!);
  }
}

/** Only the pages that the application has can be rewritten to. */
const TO_ROOT = {
  type: 'URLRewrite',
  urlRewrite: { path: { type: 'ReplaceFullPath', replaceFullPath: '/' } },
};
const STAMP = {
  type: 'RequestHeaderModifier',
  requestHeaderModifier: { add: [{ name: 'x-from', value: 'gateway' }] },
};

function ruleFor(prefix: string, ...backendRefs: Rule['backendRefs']): Rule {
  return { matches: [{ path: { type: 'PathPrefix', value: prefix } }], filters: [TO_ROOT], backendRefs };
}

function applyRoute({ fixture, routeManifest }: TestApp): Promise<unknown> {
  return fixture.sandbox.apply([routeManifest]);
}

/** For a batch that is ready: resolves once the release has written the route again, and that is in force. */
async function inForceAfter(release: TestRelease, write: () => Promise<unknown>): Promise<void> {
  const acceptedAt = (now: BatchRelease) => readRecord(now)?.routing?.acceptedAt ?? 0;
  const before = acceptedAt(await release.read());
  await write();
  await release.until(
    'to be ready again',
    (now) => acceptedAt(now) > before && now.status?.canaryStatus?.batchState === 'Ready',
  );
}

export function otherWriterScenarios(scenario: TrafficScenario): void {
  scenario(
    'filters, other rules, a third backend, two parents and an edit all survive',
    async ({ createApp, fixture, gateway }) => {
      const legacy = { name: (await createApp({ version: 'legacy' })).name, port: 80 };
      const shop = { name: uniqueName('shop'), port: 80 };
      const rules = [
        ruleFor('/mixed', { ...shop, weight: 3, filters: [STAMP] }, { ...legacy, weight: 2 }),
        ruleFor('/legacy', legacy),
        ruleFor('/shop', shop),
      ];
      const parentRefs = gateway.listeners.map(({ parent }) => parent);
      const app = await createApp({ name: shop.name, route: { rules, parentRefs } });
      const [mixed, other, second] = [
        await app.client({ path: '/mixed' }),
        await app.client({ path: '/legacy' }),
        await app.client({ path: '/shop', port: gateway.listeners[1].port }),
      ];
      const release = await startRelease(app, { weights: [50] });
      await release.batch(0);
      await mixed.splits({ v1: 30, v2: 30, legacy: 40 });
      await second.splits({ v1: 50, v2: 50 });

      // As `kubectl edit` does it.
      const added = ruleFor('/added', shop);
      await inForceAfter(release, () =>
        retryOnConflict(async () => {
          const route = await app.route();
          await fixture.kube.patch(app.routes, route, { spec: { rules: [added, ...route.spec.rules] } });
        }),
      );
      rules.unshift(added);
      const late = await app.client({ path: '/added' });
      await late.splits({ v1: 50, v2: 50 });
      await release.promote();
      await release.completed();
      await late.splits({ v2: 100 });
      await mixed.splits({ v2: 60, legacy: 40 });
      assert.deepEqual(other.versions(), ['legacy']);
      await endsWith(app, 'v2', 1, { path: '/shop' });
    },
  );

  scenario('forced applies are undone twice, and stall the release the third time', async ({ createApp }) => {
    const app = await createApp({ replicas: 3 });
    const client = await app.client();
    const release = await startRelease(app, { weights: [10] });
    await release.batch(0);
    for (let applies = 0; applies < 2; applies++) {
      await inForceAfter(release, () => applyRoute(app));
      await client.splits({ v1: 90, v2: 10 });
    }
    await applyRoute(app);
    const { status } = await release.reason('FieldConflict');
    assert.match(status?.message ?? '', /sandbox/);
    assert.deepEqual((await app.route()).spec, (await app.dryApply()).spec);
    await abort(release);
    await endsWith(app, 'v1', 3);
  });

  scenario(
    'the admission policy keeps the weights through forced applies, and lets an edit in',
    async ({ createApp, fixture }) => {
      const name = uniqueName('shop');
      const rules: Rule[] = [{ backendRefs: [{ name, port: 80 }] }];
      const app = await createApp({ name, route: { rules } });
      await fixture.patch(app.routes, name, { metadata: { labels: KEPT } });
      const client = await app.client();
      const release = await startRelease(app, { weights: [10] });
      await release.batch(0);
      const routed = await app.route();
      await passes('the policy to be in force', async () =>
        assert.deepEqual((await app.dryApply()).spec, routed.spec),
      );
      for (let applies = 0; applies < 5; applies++) await applyRoute(app);
      assert.equal((await app.route()).metadata.generation, routed.metadata.generation);
      await client.splits({ v1: 90, v2: 10 });

      rules.push(ruleFor('/added', { name, port: 80 }));
      await inForceAfter(release, () => applyRoute(app));
      const late = await app.client({ path: '/added' });
      await late.splits({ v1: 90, v2: 10 });
      await app.failedNoRequest();
    },
  );
}
