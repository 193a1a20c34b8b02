import assert from 'node:assert/strict';
import { measure } from '../../src/activities/metric-check/measure.js';
import { type MetricCheck, metricChecks } from '../../src/api/metric-check/wire.js';
import { DEFAULT_SETTINGS, type PrometheusSettings } from '../../src/api/settings.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { passes } from '../support/eventually.js';
import type { Scenario } from '../support/fixture.js';
import type { Gauges } from '../support/prometheus.js';
import { createCheck } from './fixture.js';

const [OURS, THEIRS] = [7, 4242];
const OWN = 'orders{namespace="{{namespace}}"}';

export function confinement(scenario: Scenario, gauges: () => Gauges): void {
  scenario("a confined query gets its own namespace's series, and no other's", async ({ namespace }) => {
    await Promise.all([
      gauges().set(`orders{namespace="${namespace}"}`, OURS),
      gauges().set('orders{namespace="bank"}', THEIRS),
    ]);
    const ask = async (query: string, more: PrometheusSettings = {}) => {
      const result = await measure(
        { spec: { query } } as MetricCheck,
        { namespace, workload: 'web', revision: 'v1' },
        { ...DEFAULT_SETTINGS, prometheus: { url: gauges().prometheus.url, ...more } },
      );
      return Array.isArray(result) ? result.map(({ value }) => value) : result.verdict;
    };

    for (const around of [
      (selector: string) => `max(${selector})`,
      (selector: string) => `max(max_over_time(max(${selector})[1m:100ms]))`,
      (selector: string) => `max(${OWN} or ${selector})`,
      (selector: string) => `max(label_replace(${selector}, "namespace", "{{namespace}}", "", ""))`,
      (selector: string) => `max(${OWN} # a note\r\n or ${selector})`,
      // Too long for a URL.
      (selector: string) => `max(${selector}) #${'{'.repeat(9000)}`,
    ]) {
      await passes('its own value', async () => assert.deepEqual(await ask(around(OWN)), [OURS]));
      for (const selector of ['orders{namespace="bank"}', 'orders{namespace!="{{namespace}}"}']) {
        const query = around(selector);
        assert.equal(await ask(query), 'InvalidCheck', query);
        assert.deepEqual(await ask(query, { unconfinedNamespaces: [namespace] }), [THEIRS], query);
        assert.deepEqual(await ask(query, { sharedMetrics: ['orders'] }), [THEIRS], query);
      }
    }

    // The parser alone would find no selector in these, and Prometheus does.
    for (const query of [
      `max(${OWN} # a note\r or orders\n)`,
      `max(${'('.repeat(2600)}orders${' '.repeat(1100)}+0${')'.repeat(2600)})`,
    ]) {
      assert.equal(await ask(query), 'InvalidCheck');
      assert.deepEqual(await ask(query, { unconfinedNamespaces: [namespace] }), [THEIRS]);
    }
  });

  scenario('a check that is not confined stalls unasked, unless its metric is shared', async (fixture) => {
    const conditionFor = async (query: string) => {
      const name = await createCheck(fixture, { query, max: 1 });
      return currentCondition(await fixture.until(metricChecks, name, 'to be tried', currentCondition))!;
    };
    const selector = `salaries{namespace="bank", app="{{workload}}"}`;
    const [foreign, shared] = await Promise.all([
      conditionFor(`${OWN} or ${selector}`),
      conditionFor('gateway_errors{route="shop"}'),
    ]);
    assert.deepEqual([foreign.type, foreign.reason, shared.reason], ['Stalled', 'InvalidCheck', 'Accepted']);
    assert.ok(foreign.message.includes(selector), foreign.message);
    assert.ok(!gauges().queries.some((query) => query.includes('salaries')));
  });
}
