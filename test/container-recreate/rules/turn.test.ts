import assert from 'node:assert/strict';
import fc from 'fast-check';
import { inTurn, type Restart, toRestart } from '../../../src/agent/turn.js';
import { timestamp } from '../../../src/api/core/time.js';
import { completed } from '../../../src/domain/container-recreate/lifecycle.js';
import { forAll } from '../../support/property.js';
import { admitted, aPod, aRequest, CREATED, meta, recorded, T0 } from './objects.js';

describe("the agent's choice of request", () => {
  const { request, plan } = admitted();
  const pod = aPod();

  it('goes by progress, then age, then name, whatever order they arrive in', () => {
    const restarts = (['Recreating', 'Pending', undefined] as const).flatMap((phase) =>
      [0, 1000].flatMap((later) =>
        ['a', 'b'].map((name): Restart => {
          const metadata = meta(name, { creationTimestamp: timestamp(T0 + later) });
          return { request: { metadata, status: phase && { phase } }, plan, pod };
        }),
      ),
    );
    forAll(fc.shuffledSubarray(restarts), (some) => {
      assert.deepEqual(
        some.toSorted(inTurn),
        restarts.filter((restart) => some.includes(restart)),
      );
    });
  });

  it('leaves a filled-in request for a container that would not start again, unless it was admitted', () => {
    const never = aPod({ spec: { restartPolicy: 'Never' } });
    assert.equal(toRestart(request, never, 'node-1'), undefined);
    assert.ok(toRestart(recorded(), never, 'node-1'));
  });

  it('takes only an admitted, unfinished request for this very pod on this node', () => {
    assert.deepEqual(toRestart(request, pod, 'node-1'), { request, plan, pod });
    assert.equal(toRestart(request, pod, 'node-2'), undefined);
    assert.equal(toRestart(aRequest(), pod, 'node-1'), undefined);
    assert.equal(toRestart({ ...request, status: completed(T0) }, pod, 'node-1'), undefined);
    for (const metadata of [
      { uid: 'other' },
      { name: 'other' },
      { namespace: 'other' },
      { deletionTimestamp: CREATED },
    ]) {
      assert.equal(toRestart(request, aPod({ metadata }), 'node-1'), undefined, JSON.stringify(metadata));
    }
  });
});
