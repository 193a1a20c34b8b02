import assert from 'node:assert/strict';
import {
  type ContainerState,
  FailureMessage,
  type Status,
  type Strategy,
} from '../../../src/api/container-recreate/wire.js';
import type { ContainerStatus } from '../../../src/api/core/objects.js';
import { completed } from '../../../src/domain/container-recreate/lifecycle.js';
import { stopEndsBy } from '../../../src/domain/container-recreate/stop.js';
import { aPod, CREATED, exited, idOf, recorded, running, T0 } from './objects.js';

const underWay = (state: Partial<ContainerState>, message?: string): Status => ({
  phase: 'Recreating',
  message,
  containerRecreateStates: [{ name: 'app', phase: 'Pending', ...state }],
});
const ended = (message: string) => completed(T0, message, [{ name: 'app', phase: 'Failed', message }]);
const stopping = underWay({ message: `stopping ${idOf('app', 0)}` });
const killed = underWay({ phase: 'Recreating', isKilled: true, message: 'waiting' });

function endOf(status: Status | undefined, app = running('app'), strategy: Strategy = {}, now = T0) {
  const request = recorded({ strategy });
  const deleted = { ...request, metadata: { ...request.metadata, deletionTimestamp: CREATED }, status };
  return stopEndsBy(deleted, aPod({ status: { containerStatuses: [app] } }), now);
}

describe('a request that is over', () => {
  const cases: [string, isInFlight: boolean, Status | undefined, ContainerStatus?, Strategy?][] = [
    ['no agent had taken it', false, undefined],
    ['it was queued', false, { phase: 'Pending' }],
    ['it was draining', false, underWay({}, 'waiting for traffic to drain')],
    ['it was stopping a container', true, stopping],
    ['the pod shows the exit of that container', false, stopping, exited('app', 0, 0)],
    ['the pod shows its replacement', false, stopping, running('app', 1)],
    ['only the agent has seen the exit', true, killed],
    ['the pod shows the replacement of a killed container', false, killed, running('app', 1)],
    ['kruise-daemon had taken it', true, underWay({})],
    ['its deadline passed', true, ended(FailureMessage.deadline)],
    [
      'its deadline passed before its drain',
      false,
      ended(FailureMessage.deadline),
      undefined,
      { unreadyGracePeriodSeconds: 1 },
    ],
    [
      'it was forced, and its deadline passed',
      true,
      ended(FailureMessage.deadline),
      running('app', 1),
      { forceRecreate: true },
    ],
    ['its agent never answered', false, ended(FailureMessage.noResponse)],
  ];
  for (const [what, isInFlight, ...given] of cases) {
    it(`has ${isInFlight ? 'a' : 'no'} stop in flight if ${what}`, () => {
      assert.equal(endOf(...given) !== undefined, isInFlight);
    });
  }

  it('has none from 10 s after its grace period', () => {
    const at = (ms: number) => endOf(stopping, undefined, { terminationGracePeriodSeconds: 5 }, T0 + ms);
    assert.deepEqual([at(14_999), at(15_000)], [T0 + 15_000, undefined]);
  });
});
