import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { planJson } from '../../../src/api/batch-release/plan-json.js';
import type { ReleasePlan } from '../../../src/api/batch-release/wire.js';

const hash = (plan: ReleasePlan) => createHash('sha256').update(planJson(plan)).digest('hex');

describe('the plan hash', () => {
  it('is the one that Kruise Rollouts v0.6.2 gives, in whatever order the keys come', () => {
    const batches = [1, '50%', '100%'].map((canaryReplicas) => ({ canaryReplicas }));
    assert.equal(
      hash({ batchPartition: 0, batches }),
      'a791180ffe3eba516934d032a55563cb191aa24192d2d34893cb03aa3532d00d',
    );
    assert.equal(
      hash({
        enableExtraWorkloadForCanary: true,
        rollingStyle: 'Canary',
        patchPodTemplateMetadata: { labels: { k: 'v' }, annotations: { a: 'x&y' } },
        finalizingPolicy: 'WaitResume',
        failureThreshold: '10%',
        rolloutID: 'r1',
        batchPartition: 0,
        batches: [{ canaryReplicas: '20%' }],
      }),
      'f6bc81a4b52804fdb832d96e1fae65026641f72d8da15fe57ff4e785a6806521',
    );
  });

  it('writes what Go would: keys in byte order, empty things left out, and markup escaped', () => {
    const patchPodTemplateMetadata = { annotations: {}, labels: { b: '<\u2028>', 10: '', 9: '' } };
    assert.equal(
      planJson({ rolloutID: '', failureThreshold: 0, patchPodTemplateMetadata }),
      '{"batches":null,"failureThreshold":0,' +
        '"patchPodTemplateMetadata":{"labels":{"10":"","9":"","b":"\\u003c\\u2028\\u003e"}},' +
        '"enableExtraWorkloadForCanary":false}',
    );
  });
});
