import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { PodCondition } from '../../../src/api/core/objects.js';
import {
  held,
  holdingRequests,
  initialised,
  released,
} from '../../../src/domain/container-recreate/readiness-gate.js';
import { podCondition } from '../../../src/domain/core/pod.js';
import { forAll } from '../../support/property.js';
import { aPod, CREATED, meta, T0 } from './objects.js';

const type = 'KruisePodReady';
const spec = { readinessGates: [{ conditionType: type }] };
const gated = (...conditions: PodCondition[]) => aPod({ spec, status: { conditions } });
const request = meta('restart');

describe('the KruisePodReady readiness gate', () => {
  it('is set True only on a gated pod that lacks the condition', () => {
    assert.deepEqual(initialised(gated(), T0), [{ type, status: 'True', lastTransitionTime: CREATED }]);
    assert.equal(initialised(gated({ type, status: 'False' }), T0), undefined);
    assert.equal(initialised(aPod(), T0), undefined);
    assert.equal(initialised(aPod({ spec, metadata: { deletionTimestamp: CREATED } }), T0), undefined);
  });

  it('a hold writes False, and takes Ready down in the same write', () => {
    const containersReady = { type: 'ContainersReady', status: 'True' };
    assert.deepEqual(held(gated(containersReady, { type: 'Ready', status: 'True' }), request, T0), [
      containersReady,
      {
        type: 'Ready',
        status: 'False',
        reason: 'ReadinessGatesNotReady',
        message: 'the status of pod readiness gate "KruisePodReady" is not "True", but False',
        lastTransitionTime: CREATED,
      },
      {
        type,
        status: 'False',
        message: '[{"userAgent":"ContainerRecreateRequest","key":"shop/restart"}]',
        lastTransitionTime: CREATED,
      },
    ]);
  });

  it('reads a message that is no list of holders as none', () => {
    forAll(fc.oneof(fc.string(), fc.json()), (message) => {
      const pod = gated({ type, status: 'False', message });
      assert.equal(released(pod, request, T0), undefined);
      assert.deepEqual(holdingRequests(gated(...held(pod, request, T0)!)), ['restart']);
    });
  });

  it("after any holds and releases it lists just the holders, sorted, and keeps Kruise's own", () => {
    const edits = fc.array(fc.tuple(fc.boolean(), fc.constantFrom('a', 'a-1', 'ab', 'b')));
    // Kruise's holder has the key of one of ours, so only its user agent tells them apart.
    const foreign = fc.subarray([{ userAgent: 'Lifecycle', key: 'shop/a' }]);
    forAll(fc.tuple(foreign, edits), ([others, steps]) => {
      let pod = gated({
        type,
        status: others.length > 0 ? 'False' : 'True',
        message: JSON.stringify(others),
      });
      const holders = new Set<string>();
      for (const [isHold, name] of steps) {
        const conditions = (isHold ? held : released)(pod, meta(name), T0);
        assert.equal(conditions === undefined, holders.has(name) === isHold, 'only a change is written');
        if (conditions) pod = gated(...conditions);
        if (isHold) holders.add(name);
        else holders.delete(name);

        const ours = [...holders]
          .sort()
          .map((each) => ({ userAgent: 'ContainerRecreateRequest', key: `shop/${each}` }));
        const { status, message } = podCondition(pod, type)!;
        assert.equal(message, JSON.stringify([...ours, ...others]));
        assert.equal(status, ours.length + others.length > 0 ? 'False' : 'True');
      }
    });
  });
});
