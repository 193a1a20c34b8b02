import assert from 'node:assert/strict';
import type { HorizontalPodAutoscaler } from '../../../src/api/core/apps.js';
import type { Change } from '../../../src/api/core/change.js';
import { allowForExtraPods, restoreAutoscalers } from '../../../src/domain/workloads/autoscalers.js';

const metricOf = (source: string, target: object) => ({ type: source, [source]: { target } });

function autoscalerOf(source: string, target: object) {
  const spec = { scaleTargetRef: { kind: 'Deployment', name: 'web' }, metrics: [metricOf(source, target)] };
  return { metadata: { name: 'web' }, spec } as HorizontalPodAutoscaler;
}

function after(autoscaler: HorizontalPodAutoscaler, [change]: Change[]) {
  return change?.do === 'update' ? (change.to as HorizontalPodAutoscaler) : autoscaler;
}

const withExtra = (autoscaler: HorizontalPodAutoscaler, replicas: number, extra: number) =>
  after(autoscaler, allowForExtraPods({ found: [autoscaler], stuck: 0 }, replicas, extra));
const restored = (autoscaler: HorizontalPodAutoscaler) =>
  after(autoscaler, restoreAutoscalers([autoscaler], 'web'));

describe("an autoscaler's target, with 3 pods for 2 replicas", () => {
  const rows: [source: string, type: string, field: string, own: unknown, raised: unknown][] = [
    ['resource', 'Utilization', 'averageUtilization', 80, 120],
    ['containerResource', 'AverageValue', 'averageValue', '1Ki', '1536000m'],
    ['pods', 'AverageValue', 'averageValue', '100m', '150m'],
    ['object', 'Value', 'value', '10', '15000m'],
    ['external', 'AverageValue', 'averageValue', '30', '30'],
  ];
  for (const [source, type, field, own, raised] of rows) {
    it(`${source} ${type}: ${String(own)} is ${String(raised)}, and comes back`, () => {
      const before = autoscalerOf(source, { type, [field]: own });
      const during = withExtra(before, 2, 1);
      assert.deepEqual(during.spec.metrics, [metricOf(source, { type, [field]: raised })]);
      assert.deepEqual(allowForExtraPods({ found: [during], stuck: 0 }, 2, 1), []);
      assert.equal(JSON.stringify(restored(withExtra(during, 4, 3))), JSON.stringify(before));
    });
  }

  it('is not raised for a pod that is stuck in Pending, which the autoscaler leaves out', () => {
    const found = [autoscalerOf('resource', { averageUtilization: 80 })];
    assert.deepEqual(allowForExtraPods({ found, stuck: 1 }, 2, 1), []);
  });

  const respelt = (averageValue: string) => {
    const during = withExtra(autoscalerOf('pods', { averageValue: '10' }), 2, 1);
    return { ...during, spec: autoscalerOf('pods', { averageValue }).spec };
  };

  it('is not raised again when the API server has spelt it another way', () => {
    assert.deepEqual(allowForExtraPods({ found: [respelt('15')], stuck: 0 }, 2, 1), []);
  });

  it("is the user's once they have changed it", () => {
    const { metrics } = restored(withExtra(respelt('20'), 2, 1)).spec;
    assert.deepEqual(metrics, [metricOf('pods', { averageValue: '20' })]);
  });
});
