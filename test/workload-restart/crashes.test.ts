import assert from 'node:assert/strict';
import type { Reader } from '../../src/api/core/change.js';
import { type ContainerStatus, events } from '../../src/api/core/objects.js';
import { timestamp } from '../../src/api/core/time.js';
import { findCrash } from '../../src/domain/workload-restart/crashes.js';
import { aPod, aRequest, exited, idOf, recorded, running, T0 } from '../container-recreate/rules/objects.js';

const at = (seconds: number) => timestamp(T0 + seconds * 1000);
const up = (restartCount: number) =>
  running('app', restartCount, { state: { running: { startedAt: at(5) } } });
const after = (name: string, restartCount: number, exitCode = 1, seconds = 9) => ({
  terminated: { exitCode, containerID: idOf(name, restartCount), finishedAt: at(seconds) },
});
const waiting = (restartCount: number, lastExited: number) =>
  running('app', restartCount, { state: { waiting: {} }, lastState: after('app', lastExited) });
const neighbour = (exitCode: number, seconds: number) =>
  running('side', 1, { lastState: after('side', 0, exitCode, seconds) });
const killing = (message: string, seconds = 7) => ({
  involvedObject: { uid: 'web-uid' },
  lastTimestamp: at(seconds),
  message,
});
const stoppedBy = (request: string, seconds?: number) =>
  killing(`Stopping container app by ContainerRecreateRequest ${request}`, seconds);

describe('a pod whose app was restarted', () => {
  const cases: [
    string,
    crashed: string | undefined,
    ContainerStatus[],
    requests?: object[],
    told?: object[],
  ][] = [
    ['the old instance has exited', undefined, [exited('app', 0, 137)]],
    ['the kubelet backs off from the old instance', undefined, [waiting(0, 0)]],
    ['the new instance is being created', undefined, [waiting(1, 0)]],
    ['the new instance runs', undefined, [up(1)]],
    ['the new instance has exited, even with 0', 'app', [exited('app', 1, 0)]],
    ['the kubelet backs off from the new instance', 'app', [waiting(1, 1)]],
    ['a third instance runs', 'app', [up(2)], [], [stoppedBy('restart'), stoppedBy('earlier', -1)]],
    ['a later request has asked for the third', undefined, [up(2)], [aRequest({}, { name: 'later' })]],
    ['only the Event of that request is left', undefined, [up(2)], [], [stoppedBy('later')]],
    [
      'a fourth follows that request',
      'app',
      [up(3)],
      [aRequest({}, { name: 'later' })],
      [stoppedBy('later')],
    ],
    [
      'its image has changed',
      undefined,
      [up(2)],
      [],
      [killing('Container app definition changed, will be restarted')],
    ],
    ['its liveness probe has failed', 'app', [up(2)], [], [killing('Container app failed liveness probe')]],
    ['another container has failed since', 'side', [up(1), neighbour(1, 9)]],
    ['another container failed before', undefined, [up(1), neighbour(1, 5)]],
    ['another container has ended well', undefined, [up(1), neighbour(0, 9)]],
  ];
  for (const [what, crashed, containerStatuses, requests = [], told = []] of cases) {
    it(`has ${crashed ? '' : 'not '}crashed if ${what}`, async () => {
      const own = recorded();
      const list = (resource: unknown) => Promise.resolve(resource === events ? told : [own, ...requests]);
      const crash = await findCrash(
        { list } as unknown as Reader,
        [own],
        [aPod({ status: { containerStatuses } })],
      );
      assert.equal(crash && /container (\w+) exited/.exec(crash.message)?.[1], crashed);
    });
  }
});
