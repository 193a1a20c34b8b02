import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import type { Measurement } from '../../src/api/metric-check/measurement.js';
import type { MetricCheck, Spec } from '../../src/api/metric-check/wire.js';
import { groupOf, WATCHED_TYPES } from '../../src/api/workloads.js';
import { isDue, nextMeasurement, type Sample } from '../../src/domain/checks/judgement.js';
import { renderQuery } from '../../src/domain/checks/query.js';
import { packageFile } from '../../src/sandbox/sandglass.js';

describe("a MetricCheck's placeholders", () => {
  const variables = { namespace: 'shop', workload: 'web.v1', revision: String.raw`a"} or up{b='\$&` };
  for (const [query, expected] of [
    ['up{a="{{namespace}}",b=\'x-{{ .Workload }}\'}', `up{a="shop",b='x-web.v1'}`],
    ['up{a=~"{{workload}}-.*"}', String.raw`up{a=~"web\\.v1-.*"}`],
    ['up{a !~ `{{workload}}`}', 'up{a !~ `web\\.v1`}'],
    ['up{a=~ # why\n"{{workload}}",b="{{workload}}"}', 'up{a=~ # why\n"web\\\\.v1",b="web.v1"}'],
    ['up{a="{{{namespace}}}"}', 'up{a="{shop}"}'],
    ['up{a="{{revision}}"}', String.raw`up{a="a\"} or up{b='\\$&"}`],
    ["up{a='{{revision}}'}", String.raw`up{a='a"} or up{b=\'\\$&'}`],
    ['# it\'s {{free}} text\nup{a="#{{namespace}}"}', '# it\'s {{free}} text\nup{a="#shop"}'],
  ] as const) {
    it(`are label values in ${JSON.stringify(query)}`, () =>
      assert.equal(renderQuery(query, variables), expected));
  }

  it('are refused outside quotes, when unclosed, and when unknown', () => {
    assert.throws(
      () => renderQuery('up{a="{{workload}"}', variables),
      /spec\.query has a placeholder with no closing \}\}: \{\{workload/,
    );
    assert.throws(
      () => renderQuery('{{workload}}_errors', variables),
      /spec\.query has a placeholder outside quotes/,
    );
    assert.throws(
      () => renderQuery('up{a="{{pod}}"}', variables),
      /spec\.query has the placeholder \{\{pod\}\}/,
    );
  });
});

describe("a MetricCheck's measurement", () => {
  const checkOf = (spec: Partial<Spec>, generation = 1) =>
    ({ metadata: { generation }, spec }) as MetricCheck;
  const samples = (...values: number[]): Sample[] => values.map((value) => ({ labels: {}, value }));
  const UNREACHABLE = { verdict: 'PrometheusUnreachable', message: '' } as const;

  it('passes only when every series is finite and in range, its ends included', () => {
    const passes = (spec: Partial<Spec>, ...values: number[]) =>
      nextMeasurement('c', checkOf(spec), samples(...values), undefined, 0).verdict === 'Passed';
    assert.ok(passes({ min: 1, max: 2 }, 1, 2) && passes({ min: 0 }, 0, 1e300) && passes({ max: 0 }, -1e300));
    for (const values of [[], [NaN], [Infinity], [1, -0.001], [1, NaN, 1]])
      assert.ok(!passes({ min: 0 }, ...values), values.join());
    assert.ok(!passes({ max: 0 }, -Infinity));
  });

  it('tolerates two failures in a row by default, and an outage neither adds one nor clears them', () => {
    let measurement: Measurement | undefined;
    const verdicts = [
      samples(2),
      samples(2),
      samples(0),
      samples(2),
      UNREACHABLE,
      samples(2),
      samples(2),
    ].map(
      (result) => (measurement = nextMeasurement('c', checkOf({ max: 1 }), result, measurement, 0)).verdict,
    );
    const failing = 'CheckFailing';
    assert.deepEqual(verdicts, [
      failing,
      failing,
      'Passed',
      failing,
      'PrometheusUnreachable',
      failing,
      'CheckFailed',
    ]);
  });

  it('never rounds a failure into its range', () => {
    assert.match(
      nextMeasurement('c', checkOf({ max: 1 }), samples(1.00001), undefined, 0).message,
      /is 1\.00001,/,
    );
  });

  it('is due after its interval or an edit, and a failure no sooner', () => {
    const check = checkOf({ max: 1 });
    const [pass, failure] = [0, 2].map((value) =>
      nextMeasurement('c', check, samples(value), undefined, 0),
    ) as [Measurement, Measurement];
    assert.deepEqual([isDue(pass, check, 29_999, 0), isDue(pass, check, 30_000, 0)], [false, true]);
    assert.deepEqual([isDue(pass, check, 5, 1), isDue(failure, check, 5, 1)], [true, false]);
    assert.ok(isDue(failure, checkOf({ max: 1 }, 2), 5, 0));
  });
});

describe("Argo CD's ignore rules", () => {
  it('name the field that holds each kind of workload', async () => {
    const { spec } = parse(await readFile(packageFile('deploy/argocd/ignore.yaml'), 'utf8')) as {
      spec: { ignoreDifferences: { group: string }[] };
    };
    const expected = WATCHED_TYPES.map(({ resource: { apiVersion, kind }, holdField }) => ({
      group: groupOf(apiVersion),
      kind,
      jsonPointers: [`/${holdField.replaceAll('.', '/')}`],
    }));
    assert.deepEqual(
      spec.ignoreDifferences.filter(({ group }) => group.startsWith('apps')),
      expected,
    );
  });
});
