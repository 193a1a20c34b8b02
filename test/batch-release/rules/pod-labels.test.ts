import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Label } from '../../../src/api/batch-release/wire.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { labelBatches, type Labelling } from '../../../src/domain/batch-release/pod-labels.js';
import { forAll } from '../../support/property.js';

function podsWith(...labels: Record<string, string>[]): Pod[] {
  return labels.map((each, index) => ({
    metadata: {
      name: `pod-${index}`,
      uid: String(index),
      resourceVersion: '1',
      creationTimestamp: '',
      labels: each,
    },
    spec: { containers: [] },
  }));
}

const inBatch = (batch: string, id = 'r1') => ({ [Label.rolloutId]: id, [Label.batchId]: batch });

function labelled(pods: Pod[], planned: number[], standIns = 0): Pod[] {
  const labelling: Labelling = { rolloutId: 'r1', planned, batchCount: planned.length, standIns };
  const edited = labelBatches(pods, labelling).flatMap((change) =>
    change.do === 'update' ? [change.to as Pod] : [],
  );
  return pods.map((pod) => edited.find(({ metadata }) => metadata.uid === pod.metadata.uid) ?? pod);
}

const batchesOf = (pods: Pod[]) => pods.map(({ metadata }) => metadata.labels?.[Label.batchId]);

describe('labelling pods by batch', () => {
  it('a pod keeps its place, and a newcomer takes the highest free one', () => {
    const pods = podsWith(inBatch('1'), {}, inBatch('2'), inBatch('1', 'r0'), inBatch('7'), {});
    assert.deepEqual(batchesOf(labelled(pods, [2, 5])), ['1', '2', '2', '2', '1', undefined]);
  });

  it('pods that needed no update fill only the places that rolled-back pods will not', () => {
    const there = { [Label.noNeedUpdate]: 'r1' };
    assert.deepEqual(batchesOf(labelled(podsWith(there, there, there, {}), [3], 1)), [
      '1',
      undefined,
      undefined,
      '1',
    ]);
  });

  it('fills as many places as the plan has, and then writes nothing more', () => {
    forAll(fc.tuple(fc.array(fc.nat(20), { minLength: 1, maxLength: 4 }), fc.nat(25)), ([planned, count]) => {
      const once = labelled(podsWith(...Array.from({ length: count }, () => ({}))), planned);
      assert.equal(batchesOf(once).filter(Boolean).length, Math.min(count, Math.max(...planned)));
      assert.deepEqual(labelled(once, planned), once);
    });
  });
});
