import assert from 'node:assert/strict';
import fc from 'fast-check';
import { type Amount, parseAmount, share } from '../../../src/api/core/amount.js';
import { currentBatch } from '../../../src/domain/batch-release/batch.js';
import type { State } from '../../../src/domain/batch-release/state.js';
import {
  cloneSetPartition,
  isBatchReady,
  plannedPods,
  rollingLimits,
} from '../../../src/domain/workloads/arithmetic.js';
import { forAll } from '../../support/property.js';

const sizes = fc.integer({ min: 0, max: 3000 });
const percentages = fc.integer({ min: 0, max: 120 }).map((percent): Amount => `${percent}%`);
const amounts = fc.oneof(fc.integer({ min: 0, max: 4000 }), percentages);

function batchOf(batches: Amount[], replicas: number, state: Partial<State>) {
  const counts = { updated: 0, updatedReady: 0 };
  const whole: State = { phase: 'Progressing', batch: 0, counts, replicas, record: { version: 1 }, ...state };
  return currentBatch(whole, { batches, failureThreshold: 0 }, { replicas, sparesOne: false });
}

describe('batch arithmetic', () => {
  const table: [replicas: number, batch: Amount, planned: number, cloneSet: Amount, deployment: number][] = [
    [10, '25%', 3, '70%', 3],
    [10, 15, 10, 0, 10],
    [10, '95%', 10, '0%', 9],
    [3, '50%', 2, '33%', 2],
    [1, '1%', 1, '0%', 1],
    [150, '1%', 2, 148, 2],
    [101, '99%', 100, 1, 100],
  ];
  for (const [replicas, batch, planned, cloneSet, deployment] of table) {
    it(`${batch} of ${replicas} is ${planned} pods`, () => {
      assert.equal(plannedPods(batch, replicas), planned);
      assert.equal(cloneSetPartition(batch, replicas - planned, replicas), cloneSet);
      assert.equal(plannedPods(batch, replicas, true), deployment);
    });
  }

  it('a percentage is the least whole number of pods that reaches it', () => {
    forAll(fc.tuple(fc.integer({ min: 0, max: 100 }), sizes), ([percent, replicas]) => {
      const planned = plannedPods(`${percent}%`, replicas);
      assert.ok(planned * 100 >= percent * replicas);
      assert.ok((planned - 1) * 100 < percent * replicas);
    });
  });

  it('a batch never asks for more pods than there are, and never for fewer after scaling up', () => {
    forAll(fc.tuple(amounts, sizes, fc.boolean()), ([amount, replicas, sparesOne]) => {
      const planned = plannedPods(amount, replicas, sparesOne);
      assert.ok(planned >= 0 && planned <= replicas);
      assert.ok(plannedPods(amount, replicas + 1, sparesOne) >= planned);
    });
  });

  it('on a Deployment, only 100% or a count takes the last old pod', () => {
    forAll(
      fc.tuple(fc.integer({ min: 0, max: 99 }), fc.integer({ min: 2, max: 300 })),
      ([percent, replicas]) => {
        assert.ok(plannedPods(`${percent}%`, replicas, true) < replicas);
        assert.equal(plannedPods('100%', replicas, true), replicas);
      },
    );
  });

  it("a CloneSet's partition keeps exactly the old pods that the batch leaves", () => {
    forAll(fc.tuple(amounts, sizes), ([amount, replicas]) => {
      const old = replicas - plannedPods(amount, replicas);
      assert.equal(share(cloneSetPartition(amount, old, replicas), replicas), old);
    });
  });

  it('a later batch never takes back what an earlier one allowed, however the two are written', () => {
    forAll(fc.tuple(fc.array(amounts, { minLength: 1, maxLength: 6 }), sizes), ([batches, replicas]) => {
      let allowed = { updated: 0 };
      for (const batch of batches.keys()) {
        allowed = batchOf(batches, replicas, { batch, record: { version: 1, allowed } }).allowance;
        const planned = batches.slice(0, batch + 1).map((amount) => plannedPods(amount, replicas));
        assert.equal(allowed.updated, Math.max(...planned));
      }
    });
  });

  it('a batched rollback applies the batch to the pods that still have to go back', () => {
    assert.equal(batchOf(['50%'], 10, { noNeedUpdate: 6 }).desired, 8);
    forAll(fc.tuple(amounts, sizes, sizes), ([amount, replicas, noNeedUpdate]) => {
      const { desired } = batchOf([amount], replicas, { noNeedUpdate });
      assert.ok(desired >= Math.min(noNeedUpdate, replicas) && desired <= replicas);
    });
  });

  it('the threshold tolerates unready pods, but never a batch with none ready', () => {
    assert.equal(isBatchReady({ updated: 5, updatedReady: 4 }, 5, '20%'), true);
    assert.equal(isBatchReady({ updated: 5, updatedReady: 3 }, 5, '20%'), false);
    assert.equal(isBatchReady({ updated: 5, updatedReady: 4 }, 5, 0), false);
    forAll(fc.tuple(fc.integer({ min: 1, max: 50 }), amounts), ([desired, threshold]) => {
      assert.equal(isBatchReady({ updated: desired, updatedReady: 0 }, desired, threshold), false);
      assert.equal(
        isBatchReady({ updated: desired - 1, updatedReady: desired - 1 }, desired, threshold),
        false,
      );
      assert.equal(isBatchReady({ updated: desired, updatedReady: desired }, desired, threshold), true);
    });
  });

  it('surge rounds up, unavailability rounds down, and the two never both come to nothing', () => {
    assert.deepEqual(rollingLimits('25%', '25%', 10), { surge: 3, unavailable: 2 });
    assert.deepEqual(rollingLimits(0, '5%', 10), { surge: 0, unavailable: 1 });
  });

  it('an amount is read as typed where it has one meaning, and refused otherwise', () => {
    assert.deepEqual([5, '5', ' 50 % ', '050%'].map(parseAmount), [5, 5, '50%', '50%']);
    for (const bad of [-1, '-1', '33.3%', 'abc', '', '%', '5 5', '1e2'])
      assert.equal(parseAmount(bad), undefined);
  });
});
