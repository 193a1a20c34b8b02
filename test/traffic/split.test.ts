import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { BackendRef, GatewayRoute, RouteRule } from '../../src/api/gateway.js';
import { objectionTo } from '../../src/domain/traffic/acceptance.js';
import { misfit, rewrite, type Split, splitOn } from '../../src/domain/traffic/split.js';
import { forAll } from '../support/property.js';

const service = 'shop';
const HEADER = { headers: [{ name: 'x-canary', value: 'yes' }] };
const at = (weight: number, matches?: (typeof HEADER)[]): Split => ({
  main: 'old',
  canary: { name: 'new', weight, matches },
});
const ref = (name: string, weight = 1, more = {}): BackendRef => ({ name, port: 80, weight, ...more });

function routeOf(...rules: RouteRule[]) {
  return { metadata: { namespace: 'ns', name: 'shop', generation: 2 }, spec: { rules } } as GatewayRoute;
}

function rewritten(route: GatewayRoute, split?: Split, own?: string[]) {
  const copy = structuredClone(route);
  rewrite(copy, { service, split, own });
  return JSON.parse(JSON.stringify(copy)) as GatewayRoute;
}

const weightsOf = ({ spec }: GatewayRoute) =>
  spec.rules!.map(({ backendRefs = [] }) =>
    backendRefs.map(({ name, weight }) => `${name}:${weight}`).join(' '),
  );

describe('a route with our Services in it', () => {
  const cases: [string, BackendRef[], Split, string][] = [
    ['is only renamed with no canary', [ref(service, 3), ref('other', 2)], { main: 'old' }, 'old:3 other:2'],
    ['splits a reference by the weight', [ref(service)], at(10), 'old:90 new:10'],
    [
      "keeps a third backend's proportion",
      [ref(service, 3), ref('other', 2)],
      at(50),
      'old:150 new:150 other:200',
    ],
    ['splits each port', [ref(service), ref(service, 2, { port: 81 })], at(0), 'old:100 new:0 old:200 new:0'],
    ['leaves a rule for others alone', [ref('other', 7)], at(10), 'other:7'],
    ["leaves another namespace's Service alone", [ref(service, 1, { namespace: 'far' })], at(10), 'shop:1'],
    ['leaves another kind alone', [ref(service, 1, { kind: 'ServiceImport' })], at(10), 'shop:1'],
  ];
  for (const [title, backendRefs, split, expected] of cases)
    it(title, () => assert.deepEqual(weightsOf(rewritten(routeOf({ backendRefs }), split)), [expected]));

  it('copies a rule for a match, with its filters and its own conditions', () => {
    const filters = [{ type: 'ExtensionRef' }];
    const matches = [{ path: { value: '/api' }, headers: [{ name: 'tenant', value: 'a' }] }];
    const rule = { filters, matches, backendRefs: [ref(service, 1, { filters }), ref('other')] };
    const headers = [...matches[0]!.headers, { ...HEADER.headers[0], type: 'Exact' }];
    assert.deepEqual(rewritten(routeOf(rule), at(0, [HEADER])).spec.rules![1], {
      filters,
      matches: [{ ...matches[0], headers }],
      backendRefs: [ref('new', 1_000_000, { filters })],
    });
  });

  it('lets no header open a reference of weight 0', () => {
    const route = routeOf({ backendRefs: [ref(service, 0), ref('maintenance')] });
    assert.equal(rewritten(route, at(10, [HEADER])).spec.rules!.length, 1);
  });

  const edits: [string, (refs: BackendRef[]) => unknown, string][] = [
    ['a weight that divides', (refs) => (refs[2]!.weight = 300), 'shop:1 other:3'],
    ['a weight that does not', (refs) => (refs[2]!.weight = 25), 'shop:100 other:25'],
    ['the stable backend taken out by hand', (refs) => refs.splice(0, 3, refs[1]!), 'shop:10'],
  ];
  for (const [title, change, expected] of edits)
    it(`is restored after ${title}`, () => {
      const live = rewritten(routeOf({ backendRefs: [ref(service), ref('other')] }), at(10));
      change(live.spec.rules![0]!.backendRefs!);
      assert.deepEqual(weightsOf(rewritten(live)), [expected]);
    });

  it('is restored though it has lost its annotations', () => {
    const route = routeOf({ backendRefs: [ref(service)] });
    const live = { ...rewritten(route, at(10, [HEADER])), metadata: route.metadata };
    assert.deepEqual(rewritten(live, undefined, ['old', 'new']), route);
  });

  it('ends as it began after any splits, and a repeat changes nothing', () => {
    const refs = fc.array(
      fc.record(
        { name: fc.constantFrom(service, 'other'), port: fc.constantFrom(80, 81), weight: fc.nat(300) },
        { noNullPrototype: true },
      ),
      { maxLength: 4 },
    );
    const split = fc.oneof(
      fc.constant<Split>({ main: 'promoted' }),
      fc
        .tuple(fc.nat(100), fc.boolean())
        .map(([weight, matches]) => at(weight, matches ? [HEADER] : undefined)),
    );
    forAll(
      fc.tuple(fc.array(refs, { maxLength: 3 }), fc.array(split, { maxLength: 4 })),
      ([rules, splits]) => {
        const route = routeOf(...rules.map((backendRefs) => ({ backendRefs })));
        let live = route;
        for (const each of splits) {
          live = rewritten(live, each);
          assert.deepEqual(rewritten(live, each), live);
          assert.equal(splitOn(live)?.canary?.weight, each.canary?.weight);
        }
        assert.deepEqual(rewritten(live), route);
      },
    );
  });
});

describe('a route that cannot carry a canary', () => {
  const rules = (count: number) => Array.from({ length: count }, () => ({ backendRefs: [ref(service)] }));
  const backends = (count: number) => [
    { backendRefs: [ref(service), ...Array.from({ length: count - 1 }, () => ref('other'))] },
  ];
  const cases: [string, RouteRule[], boolean, RegExp | undefined][] = [
    ['8 rules with a match', rules(8), true, undefined],
    ['9 rules with a match', rules(9), true, /is full.* 18 rules/],
    ['16 rules without one', rules(16), false, undefined],
    ['15 backends', backends(15), false, undefined],
    ['16 backends', backends(16), false, /is full.* 17 backendRefs/],
    ['a weight of 10,001', [{ backendRefs: [ref(service, 10_001)] }], false, /is full.* 1000100/],
    ['no reference', [{ backendRefs: [ref('other')] }], false, /no backendRef to Service shop/],
    ['a named rule', [{ name: 'admin', backendRefs: [ref(service)] }], false, undefined],
    ['a named rule with a match', [{ name: 'admin', backendRefs: [ref(service)] }], true, /named rule admin/],
  ];
  for (const [title, given, hasMatch, expected] of cases)
    it(`${title}: ${expected ? 'refused' : 'taken'}`, () => {
      const problem = misfit(routeOf(...given), { service }, hasMatch ? [HEADER] : undefined);
      if (expected) assert.match(problem ?? '', expected);
      else assert.equal(problem, undefined);
    });
});

describe("a route's acceptance", () => {
  const entry = (name: string, observedGeneration: number, resolved = 'True') => ({
    parentRef: { name, namespace: 'ns', kind: 'Gateway' },
    conditions: [
      { type: 'Accepted', status: 'True', observedGeneration },
      { type: 'ResolvedRefs', status: resolved, reason: 'BackendNotFound', observedGeneration },
    ],
  });
  const cases: [string, ReturnType<typeof entry>[], RegExp | undefined][] = [
    ['both parents at its generation', [entry('a', 2), entry('b', 2)], undefined],
    [
      'an entry left by an earlier controller',
      [entry('a', 1, 'False'), entry('a', 2), entry('b', 2)],
      undefined,
    ],
    ['one parent behind', [entry('a', 2), entry('b', 1)], /not yet accepted by Gateway b/],
    ['one parent silent', [entry('b', 2)], /not yet accepted by Gateway a/],
    [
      'a backend not found',
      [entry('a', 2, 'False'), entry('b', 2)],
      /ResolvedRefs=False from Gateway a \(BackendNotFound\)/,
    ],
  ];
  for (const [title, parents, expected] of cases)
    it(title, () => {
      const route = {
        ...routeOf(),
        spec: { parentRefs: [{ name: 'a' }, { name: 'b' }] },
        status: { parents },
      };
      if (expected) assert.match(objectionTo(route)?.message ?? '', expected);
      else assert.equal(objectionTo(route), undefined);
    });
});
