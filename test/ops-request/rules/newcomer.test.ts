import assert from 'node:assert/strict';
import type { Pod } from '../../../src/api/core/objects.js';
import type { ObservedState, Target } from '../../../src/domain/ops-request/observed.js';
import { judgeNewcomer } from '../../../src/domain/ops-request/tracking.js';

describe('a rebuilt pod in a component that is Failed already', () => {
  const crashing = {
    metadata: { name: 'db-main-3', creationTimestamp: new Date(0).toISOString() },
    status: { containerStatuses: [{ name: 'db', state: { terminated: { exitCode: 1 } } }] },
  } as Pod;
  const at = (now: number) =>
    judgeNewcomer({ now } as unknown as ObservedState, {} as Target, crashing, 'created');

  it('has its own time to heal before it counts as failing', async () => {
    const [before, after] = [await at(39_999), await at(40_000)];
    assert.deepEqual([before.status, before.recheckAt, after.status], ['Processing', 40_000, 'Failing']);
  });
});
