import assert from 'node:assert/strict';
import type { Reader } from '../../../src/api/core/change.js';
import type { ContainerStatus } from '../../../src/api/core/objects.js';
import { findBlocker } from '../../../src/domain/container-recreate/blocker.js';
import { admitted, aPod, CREATED, exited, node, POD_CREATED, running } from './objects.js';

const AWAY = 'the kubelet has not started container app';
const warning = (reason: string, message: string, lastTimestamp = CREATED) => ({
  reason,
  message,
  lastTimestamp,
});
const waiting = (reason: string) =>
  running('app', 0, { state: { waiting: { reason, message: 'why' } }, lastState: exited('app', 0, 0).state });

function blockerOf(app: ContainerStatus, warnings: object[] = [], conditions: object[] = []) {
  const reader = {
    find: () => Promise.resolve({ ...node, status: { conditions } }),
    list: () => Promise.resolve(warnings),
  } as unknown as Reader;
  return findBlocker(reader, admitted().plan, aPod({ status: { containerStatuses: [app] } }));
}

describe('what keeps a container away', () => {
  const cases: [string, string | undefined, ...Parameters<typeof blockerOf>][] = [
    ['is nothing while the old instance runs', undefined, running('app', 0, { ready: false })],
    ['is nothing once the new one is ready', undefined, running('app', 1)],
    ['is the reason in its status', `${AWAY}: ErrImagePull: why`, waiting('ErrImagePull')],
    [
      'is the failure behind a back-off',
      `${AWAY}: no secret`,
      waiting('CrashLoopBackOff'),
      [warning('BackOff', 'later'), warning('Failed', 'no secret')],
    ],
    [
      'is not a failure from before its exit',
      `${AWAY}: CrashLoopBackOff: why`,
      waiting('CrashLoopBackOff'),
      [warning('Failed', 'old', POD_CREATED)],
    ],
    [
      'is a mount that fails',
      `${AWAY}: no volume`,
      exited('app', 0, 0),
      [warning('FailedMount', 'no volume')],
    ],
    [
      'is its probe',
      'container app is not ready: 503',
      running('app', 1, { ready: false }),
      [warning('Unhealthy', '503')],
    ],
    [
      'is its node',
      'node node-1 is not ready: silent',
      running('app'),
      [],
      [{ type: 'Ready', status: 'Unknown', message: 'silent' }],
    ],
  ];
  for (const [rule, expected, ...given] of cases)
    it(rule, async () => assert.equal(await blockerOf(...given), expected));
});
