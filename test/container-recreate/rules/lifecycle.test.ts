import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  Annotation,
  type ContainerRecreateRequest,
  type ContainerState,
  DRAIN_FINALIZER,
  FailureMessage,
  Label,
} from '../../../src/api/container-recreate/wire.js';
import {
  completed,
  containerRecreate,
  drainedAt,
  endedEarly,
  expiresAt,
  mayAwaitItsTurn,
} from '../../../src/domain/container-recreate/lifecycle.js';
import { expiredTimeout, resultOver } from '../../../src/domain/container-recreate/result.js';
import { forAll } from '../../support/property.js';
import { admitted, aRequest, CREATED, named, NAMES, T0 } from './objects.js';

const done = (request: ContainerRecreateRequest) => ({ ...request, status: completed(T0) });

describe('the life of a ContainerRecreateRequest', () => {
  const labels = { [Label.active]: 'true' };
  const deleting = { deletionTimestamp: CREATED };
  const cases: [string, ContainerRecreateRequest, boolean][] = [
    ['new', aRequest(), true],
    ['Completed with no completionTime', { ...aRequest(), status: { phase: 'Completed' } }, true],
    ['finished', done(aRequest()), false],
    ['finished and still active', done(aRequest({}, { labels })), true],
    ['finished with the finalizer', done(aRequest({}, { finalizers: [DRAIN_FINALIZER] })), true],
    ['finished with a TTL of 0', done(aRequest({ ttlSecondsAfterFinished: 0 })), true],
    ['deleting with the finalizer', aRequest({}, { ...deleting, finalizers: [DRAIN_FINALIZER] }), true],
    [
      "deleting with another's finalizer",
      done(aRequest({ ttlSecondsAfterFinished: 5 }, { ...deleting, labels, finalizers: ['other'] })),
      false,
    ],
  ];
  it('one that is Recreating with no word from its agent may have been forgotten behind another', () => {
    const recreating = (state: Partial<ContainerState>) => {
      const containerRecreateStates = [{ name: 'app', phase: 'Pending' as const, ...state }];
      return mayAwaitItsTurn({ ...aRequest(), status: { phase: 'Recreating', containerRecreateStates } });
    };
    assert.equal(recreating({}), true);
    assert.equal(recreating({ phase: 'Recreating', isKilled: true }), true);
    assert.equal(recreating({ message: 'stopping containerd://a' }), false);
  });

  for (const [what, request, hasWork] of cases) {
    it(`one that is ${what} has ${hasWork ? 'work' : 'no work'}`, () => {
      assert.equal(containerRecreate.hasWork(request), hasWork);
    });
  }

  it('the response timeout falls exactly 60 s after admission, and only with no phase', () => {
    const { request, plan } = admitted();
    const record = { plan, admittedAt: T0 + 5000 };
    assert.equal(expiredTimeout(request, record, T0 + 64_999), undefined);
    assert.equal(expiredTimeout(request, record, T0 + 65_000), FailureMessage.noResponse);
    assert.equal(
      expiredTimeout({ ...request, status: { phase: 'Pending' } }, record, T0 + 65_000),
      undefined,
    );
  });

  it('the deadline falls exactly its length after creation', () => {
    const { request, plan } = admitted({ activeDeadlineSeconds: 10 });
    const record = { plan, admittedAt: T0 + 5000 };
    assert.equal(expiredTimeout(request, record, T0 + 9999), undefined);
    assert.equal(expiredTimeout(request, record, T0 + 10_000), FailureMessage.deadline);
  });

  it('the TTL runs only from completion', () => {
    const request = aRequest({ ttlSecondsAfterFinished: 3 });
    assert.equal(expiresAt(request), undefined);
    assert.equal(expiresAt({ ...request, status: completed(T0 + 60_000) }), T0 + 63_000);
  });

  it('an unready grace, even of 0, waits for a stamp that can be read', () => {
    const at = (unreadyGracePeriodSeconds: number | undefined, stamp: string) =>
      drainedAt(
        aRequest({}, { annotations: { [Annotation.drainStamp]: stamp } }),
        admitted({ strategy: { unreadyGracePeriodSeconds } }).plan,
      );
    assert.deepEqual(
      [at(undefined, ''), at(0, ''), at(5, 'soon'), at(5, CREATED)],
      [0, undefined, undefined, T0 + 5000],
    );
  });

  it('an early end fails every unfinished container, and keeps the rest and isKilled', () => {
    const { request, plan } = admitted(named(...NAMES));
    const phase = fc.constantFrom<ContainerState['phase']>('Pending', 'Recreating', 'Succeeded', 'Failed');
    forAll(fc.array(fc.record({ phase, isKilled: fc.boolean() }), { maxLength: 3 }), (known) => {
      const states = known.map((state, index) => ({ ...state, name: NAMES[index]! }));
      const status = endedEarly(
        { ...request, status: { phase: 'Recreating', containerRecreateStates: states } },
        plan,
        'why',
        T0,
      );
      const expected = NAMES.map((name, index) => {
        const state = states[index];
        return state && ['Succeeded', 'Failed'].includes(state.phase)
          ? state
          : { ...state, name, phase: 'Failed', message: 'why' };
      });
      assert.deepEqual(status, {
        phase: 'Completed',
        completionTime: CREATED,
        outcome: 'Failed',
        message: 'why',
        containerRecreateStates: expected,
      });
    });
  });

  it("the outcome is Failed even when only a container's state says so", () => {
    const status = completed(T0, undefined, [
      { name: 'app', phase: 'Failed', message: 'kill container error: no' },
    ]);
    const { outcome, message } = resultOver({ ...aRequest(), status });
    assert.deepEqual([outcome, message], ['Failed', 'container app failed: kill container error: no']);
    assert.equal(resultOver(done(aRequest({}, deleting))).outcome, 'Succeeded');
    assert.equal(resultOver(aRequest({}, deleting)).outcome, 'Deleted');
  });
});
