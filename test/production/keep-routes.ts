import assert from 'node:assert/strict';
import { RouteMark } from '../../src/api/batch-release/traffic.js';
import { edit, mark } from '../../src/api/core/change.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import { type BackendRef, type GatewayRoute, gatewayRoutes, type RouteRule } from '../../src/api/gateway.js';
import { rewrite, type Split } from '../../src/domain/traffic/split.js';
import { claimBy } from '../../src/domain/workloads/claim.js';
import { applyChanges } from '../../src/kube/changes.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import type { Test } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { uniqueName } from '../support/fixture.js';

type Rule = RouteRule & { filters?: object[] };

const namespace = 'default';
const { HTTPRoute: http, GRPCRoute: grpc } = gatewayRoutes;

const header = (value: string) => [
  { type: 'RequestHeaderModifier', requestHeaderModifier: { add: [{ name: 'x-from', value }] } },
];
const filters = header('gateway');
const matches = [{ headers: [{ name: 'x-canary', value: 'yes' }] }];
const to = (name: string, weight?: number, more = {}) => ({ name, port: 80, weight, ...more });
const rule = (...backendRefs: BackendRef[]): Rule => ({ backendRefs });
const STABLE: Split = { main: 'shop-old' };
const at = (weight: number, more = {}): Split => ({
  ...STABLE,
  canary: { name: 'shop-new', weight, ...more },
});

const PLAIN = [rule(to('shop'))];
const RICH = [
  { ...rule(to('legacy', 2), to('shop', 3, { filters }), to('off', 0)), filters },
  rule(to('other', 5)),
  { filters },
];

const KEPT: Record<string, [Rule[], Split]> = {
  'the stable Service alone': [PLAIN, STABLE],
  'the stable Service beside other backends': [RICH, STABLE],
  'weight 0': [PLAIN, at(0)],
  'weight 100': [PLAIN, at(100)],
  'two ports of the Service': [[rule(to('shop'), to('shop', 4, { port: 81 }))], at(10)],
  'filters, other backends and a rule for `match`': [RICH, at(10, { matches })],
};

const withFirst = (change: Rule): Rule[] => [{ ...RICH[0], ...change }, ...RICH.slice(1)];
const withShop = (shop: BackendRef): Rule[] => withFirst(rule(to('legacy', 2), shop, to('off', 0)));

/** Of `RICH`. */
const EDITS: Record<string, Rule[]> = {
  "the Service's weight": withShop(to('shop', 4, { filters })),
  'its port': withShop(to('shop', 3, { filters, port: 81 })),
  'its name': withShop(to('store', 3, { filters })),
  'its filter': withShop(to('shop', 3, { filters: header('edge') })),
  'its filter, by removing that': withShop(to('shop', 3)),
  "a third backend's weight": withFirst(rule(to('legacy', 1), to('shop', 3, { filters }), to('off', 0))),
  'the backends, by removing one': withFirst(rule(to('legacy', 2), to('shop', 3, { filters }))),
  "a rule's filter": withFirst({ filters: header('edge') }),
  "a rule's matches": withFirst({ matches }),
  'a rule that does not name the Service': [RICH[0]!, rule(to('other', 6)), RICH[2]!],
  'the rules, by adding one': [...RICH, rule(to('more'))],
  'the rules, by removing one': RICH.slice(0, 2),
};

export function keepRoutes(test: Test, sandboxOf: () => Sandbox): void {
  /** Applies a route, and then writes it as the operator does. */
  async function routed(resource: ApiResource<GatewayRoute>, rules: Rule[], split?: Split) {
    const { kube } = sandboxOf();
    const metadata = { namespace, name: uniqueName('route') };
    const apply = (spec: GatewayRoute['spec']) =>
      kube.apply(resource, { metadata, spec }, 'argocd-controller');
    const write = async (route: GatewayRoute, mutate: (copy: GatewayRoute) => void) => {
      await applyChanges(kube, edit(resource, route, mutate));
      return kube.get(resource, metadata);
    };
    const before = await apply({ rules });
    const during = await write(before, (copy) => {
      rewrite(copy, { service: 'shop', split });
      mark(copy, 'annotations', claimBy({ name: 'shop-1', uid: '1' }));
    });
    return { before, during, apply, write };
  }

  let inForce: Promise<unknown> | undefined;
  // The API server learns a new CRD's schema some seconds after it serves the kind.
  const untilInForce = () =>
    (inForce ??= passes('the policy to know both kinds', async () => {
      for (const resource of [http, grpc]) {
        const { during, apply } = await routed(resource, PLAIN, STABLE);
        assert.deepEqual((await apply({ rules: PLAIN })).spec, during.spec);
      }
    }));

  for (const resource of [http, grpc]) {
    for (const [title, [rules, split]] of Object.entries(KEPT))
      test(`keeps ${title} on a ${resource.kind} through an apply and a replace, until the operator restores it`, async () => {
        await untilInForce();
        const { before, during, apply, write } = await routed(resource, rules, split);
        const { metadata } = await apply({ rules });
        const { name, resourceVersion } = metadata;
        const replaced = await sandboxOf().kube.replace(resource, {
          ...before,
          metadata: { namespace, name, resourceVersion } as GatewayRoute['metadata'],
        });
        assert.deepEqual(replaced.spec, during.spec);
        assert.deepEqual(replaced.metadata.annotations, during.metadata.annotations);
        assert.equal(replaced.metadata.generation, during.metadata.generation);
        assert.notDeepEqual(replaced.spec, before.spec);
        const restored = await write(replaced, (copy) => rewrite(copy, { service: 'shop' }));
        assert.deepEqual(restored.spec, before.spec);
      });

    for (const [title, rules] of Object.entries(EDITS))
      test(`lets an edit of ${title} through, on a ${resource.kind}`, async () => {
        await untilInForce();
        const { apply } = await routed(resource, RICH, at(10, { matches }));
        const { before: wanted } = await routed(resource, rules);
        assert.deepEqual((await apply({ rules })).spec, wanted.spec);
      });
  }

  test('keeps the rules through an edit of the parents, and lets that through', async () => {
    await untilInForce();
    const { during, apply } = await routed(http, RICH, at(50));
    const { spec } = await apply({ rules: RICH, parentRefs: [{ name: 'edge' }] });
    assert.deepEqual([spec.rules, spec.parentRefs?.[0]?.name], [during.spec.rules, 'edge']);
  });

  test('blocks no write when its annotations make no sense', async () => {
    await untilInForce();
    const { before, during, apply, write } = await routed(http, RICH, at(10, { matches }));
    await write(during, (copy) => mark(copy, 'annotations', { [RouteMark.service]: undefined }));
    assert.deepEqual((await apply({ rules: RICH })).spec, before.spec);
  });
}
