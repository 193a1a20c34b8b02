import assert from 'node:assert/strict';
import type { MetricCheck } from '../../src/api/metric-check/wire.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { writeCondition } from '../../src/domain/conditions.js';
import { troubleOf } from '../../src/domain/release-policy/steps/checks.js';

describe("a policy's check that was once accepted", () => {
  const stored = {
    metadata: { namespace: 'shop', generation: 1 },
    spec: { query: 'sum(errors)' },
  } as MetricCheck;
  const status = writeCondition(stored, { type: 'Ready', reason: 'Accepted', message: '' }, 0);

  it('is unusable as soon as its metric is no longer shared', () => {
    const troubleWith = (sharedMetrics: string[]) =>
      troubleOf({ ...stored, status }, { ...DEFAULT_SETTINGS, prometheus: { sharedMetrics } });
    assert.equal(troubleWith(['errors']), undefined);
    assert.match(troubleWith([])!, /the selector errors, which needs namespace=/);
  });
});
