import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import type { MetricCheck } from '../../src/api/metric-check/wire.js';
import type { PrometheusSettings } from '../../src/api/settings.js';
import { confinedQuery } from '../../src/domain/checks/confinement.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

const SUBJECT = { namespace: 'shop', workload: 'web', revision: 'v1' };
const NS = 'namespace="{{namespace}}"';
const OWN = `a{${NS}}`;
const SHARED = { sharedMetrics: ['gateway'] };

const confined = (query: string, settings: PrometheusSettings = {}) =>
  confinedQuery(query, SUBJECT, settings);
const titleOf = (query: string, settings?: PrometheusSettings) =>
  `${JSON.stringify(query.slice(0, 90))}${settings ? ` with ${JSON.stringify(settings)}` : ''}`;

describe("a MetricCheck's confinement", () => {
  const accepted: [string, PrometheusSettings?][] = [
    ['vector(1) > bool time()'],
    [`histogram_quantile(0.9, sum by (le) (rate(${OWN}[5m] offset 1h)))`],
    [`max_over_time((${OWN} / on (pod) group_left (node) ${OWN})[1h:1m] @ end())`],
    [`{__name__=~".+", ${NS},}`],
    [`{"a.b", "namespace"='{{namespace}}'}`],
    ['a{namespace = `{{namespace}}`}'],
    ['a{namespace="shop"}'],
    [`sum{${NS}} or rate{${NS}}`],
    [`# b{c="d"}\r\n${OWN} # or b`],
    [`info(${OWN}, {${NS}})`],
    [Array(100).fill(OWN).join(' + ')],
    ['a{team="{{namespace}}"}', { namespaceLabel: 'team' }],
    ['a{"k8s.namespace.name"="{{namespace}}"}', { namespaceLabel: 'k8s.namespace.name' }],
    [`gateway{route="b"} or {"gateway"} or {__name__="gateway"} or ${OWN}`, SHARED],
    ['median_over_time(a)', { unconfinedNamespaces: ['shop'] }],
    ['a', { namespaceParameter: 'namespace' }],
    ['a', { namespaceHeader: 'X-Scope-OrgID' }],
  ];
  for (const [query, settings] of accepted) {
    it(`leaves ${titleOf(query, settings)} as it is`, () =>
      assert.equal(confined(query, settings), query.replaceAll('{{namespace}}', 'shop')));
  }

  /** The selector to mend stands between « and ». */
  const strays: [string, PrometheusSettings?][] = [
    ['«b»'],
    ['«sum» + 1'],
    ['«b{namespace="bank"}»'],
    ['«b{namespace!="{{namespace}}"}»'],
    ['«b{namespace=~"{{namespace}}|bank"}»'],
    ['«b{namespace="{{namespace}}-prod", app="{{workload}}"}»'],
    ['«b{Namespace="{{namespace}}", exported_namespace="{{namespace}}"}»'],
    [`«b{c='${NS}'}»`],
    [`«b» # {${NS}}`],
    ['«{__name__=~".+"}»'],
    [`${OWN} or «b»`],
    [`${OWN} unless on () «b»`],
    [`topk(scalar(«b»), ${OWN})`],
    ['max_over_time(rate(«b»[1m])[5m:])'],
    ['label_replace(«b», "namespace", "{{namespace}}", "", "")'],
    [`info(${OWN}, «{c="d"}»)`],
    [`«${OWN}»`, { namespaceLabel: 'team' }],
    ['«b»', { unconfinedNamespaces: ['bank'], namespaces: ['shop'], tenant: 'shop' }],
    ['gateway / «gateway_total»', SHARED],
    ['«{__name__=~"gateway|b"}»', SHARED],
    ['«{__name__!="gateway", c="gateway"}»', SHARED],
    ['«{"gateway"="c"}»', SHARED],
  ];
  for (const [marked, settings] of strays) {
    const [before, selector, after] = marked.split(/[«»]/) as [string, string, string];
    const needed = `${settings?.namespaceLabel ?? 'namespace'}="{{namespace}}"`;
    it(`names the selector in ${titleOf(marked, settings)}`, () =>
      assert.throws(() => confined(before + selector + after, settings), {
        message: `spec.query has the selector ${selector}, which needs ${needed}`,
      }));
  }

  const unreadable: [string, RegExp][] = [
    [`sum(${OWN}`, /is not PromQL: it ends too soon/],
    [`a{${NS} or namespace="bank"}`, /is not PromQL: it cannot go on with or namespace="bank"/],
    [`${OWN} default b`, /is not PromQL: it cannot go on with default b/],
    [`${OWN} #\r or b`, /has a comment that ends with a carriage return/],
    [`a{${NS},b="c\n}`, /has a string that is not closed on its line: "c/],
    [`info(${OWN})`, /calls info\(\) with no selector/],
    [`${'('.repeat(2600)}b${' '.repeat(1100)}+0${')'.repeat(2600)}`, /nested more than 250/],
    [`${'-'.repeat(251)}b`, /nested more than 250/],
    [`b${'+1'.repeat(251)}`, /nested more than 250/],
    [`b${'+1'.repeat(4000)}`, /is not PromQL/],
  ];
  for (const [query, message] of unreadable) {
    it(`refuses ${titleOf(query)}`, () => assert.throws(() => confined(query), message));
  }

  it('accepts the example', async () => {
    const text = await readFile(packageFile('examples/release-policy/error-rate.yaml'), 'utf8');
    assert.match(confined((parse(text) as MetricCheck).spec.query), /namespace="shop"/);
  });
});
