import assert from 'node:assert/strict';
import { writeRecord } from '../../src/api/container-recreate/record.js';
import {
  Annotation,
  type ContainerRecreateRequest,
  DRAIN_FINALIZER,
  READINESS_GATE,
} from '../../src/api/container-recreate/wire.js';
import type { Pod } from '../../src/api/core/objects.js';
import { DAY, SECOND, timestamp } from '../../src/api/core/time.js';
import type { WorkloadRestart } from '../../src/api/workload-restart/wire.js';
import { type DisruptionBudget, disruptionsAllowed } from '../../src/domain/core/disruption-budget.js';
import { podStatesOf } from '../../src/domain/workload-restart/pods.js';
import { requestName } from '../../src/domain/workload-restart/requests.js';
import { type Fleet, nextTurn } from '../../src/domain/workload-restart/turn.js';

const START = Date.UTC(2030, 0);
const at = (seconds: number) => timestamp(START + seconds * SECOND);
const metadataOf = (name: string) => ({ name, uid: name, resourceVersion: '1', creationTimestamp: at(-100) });

const restart: WorkloadRestart = {
  metadata: metadataOf('restart'),
  spec: { workloadRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' }, maxUnavailable: 2 },
  status: { startTime: at(0), total: 1 },
};

function pod(name: string, { ready = true, since = -50, containerID = 'c' } = {}): Pod {
  return {
    metadata: metadataOf(name),
    spec: { containers: [{ name: 'app' }] },
    status: {
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: at(since) }],
      containerStatuses: [{ name: 'app', containerID, ready, restartCount: 0, image: '', imageID: '' }],
    },
  };
}

function turnOf(live: Pod[], fleet: Partial<Fleet> = {}) {
  const whole = {
    replicas: live.length,
    minReadySeconds: 0,
    live,
    busy: new Set<string>(),
    budgets: [],
    ...fleet,
  };
  const { pods, wait } = nextTurn(restart, live, whole, START);
  return { names: pods.map(({ metadata }) => metadata.name).join(''), ...wait };
}

function requestOf(status: ContainerRecreateRequest['status'], strategy?: object): ContainerRecreateRequest {
  const request = { metadata: metadataOf(requestName(restart, pod('a'))), status };
  if (!strategy) return request;
  const containers = [{ name: 'app', statusContext: { containerID: 'c', restartCount: 0 } }];
  const plan = {
    podName: 'a',
    podUid: 'a',
    nodeName: 'n',
    containers,
    strategy: { failurePolicy: 'Fail', ...strategy },
  };
  const annotations = { [Annotation.record]: writeRecord(request, { admittedAt: START, plan }) };
  return { ...request, metadata: { ...request.metadata, annotations } };
}

const podStates = (one: Pod, requests: ContainerRecreateRequest[], now: number, minReadySeconds = 0) =>
  podStatesOf(restart, { live: [one], minReadySeconds }, requests, now);

describe('the rules of a WorkloadRestart', () => {
  it('counts pods that are missing, have never started, or are within minReadySeconds as down', () => {
    assert.equal(turnOf([pod('a'), pod('b'), pod('c')]).names, 'ab');
    assert.equal(turnOf([pod('a'), pod('b')], { replicas: 3 }).names, 'a');
    assert.equal(turnOf([pod('a', { ready: false, containerID: '' }), pod('b'), pod('c')]).names, 'b');
    const { names, until } = turnOf([pod('a', { since: -4 }), pod('b'), pod('c')], { minReadySeconds: 10 });
    assert.deepEqual([names, until], ['b', START + 6 * SECOND]);
  });

  const blinking = (name: string) => pod(name, { ready: false, since: -2 });
  const lost = (name: string) => pod(name, { ready: false, since: -60 });
  const budget: DisruptionBudget = { metadata: metadataOf('budget'), spec: { selector: {} } };
  const unready: [string, Pod[], Partial<Fleet>, names: string, untilSeconds?: number][] = [
    ['just now go within the limit', [blinking('a'), blinking('b'), pod('c')], {}, 'ab', 58],
    ['just now wait beyond the limit', ['a', 'b', 'c'].map(blinking), {}, '', 58],
    [
      'just now go within a budget',
      [blinking('a'), pod('b')],
      { budgets: [{ budget, allowed: 0 }] },
      'a',
      58,
    ],
    ['just now wait beyond a budget', [blinking('a')], { budgets: [{ budget, allowed: -1 }] }, '', 58],
    ['a minute ago go at once', ['a', 'b', 'c'].map(lost), { budgets: [{ budget, allowed: -3 }] }, 'abc'],
    ['a minute ago wait for those that followed', [lost('a'), lost('b'), blinking('c')], {}, '', 58],
    ['a minute ago wait while another is restarted', ['a', 'b', 'c'].map(lost), { busy: new Set('a') }, ''],
    ['a minute ago wait a minute after a restart', ['a', 'b', 'c'].map(lost), { quietSince: START }, '', 60],
  ];
  for (const [rule, live, fleet, expected, seconds] of unready) {
    it(`pods that turned unready ${rule}`, () => {
      const { names, until } = turnOf(live, fleet);
      assert.deepEqual([names, until], [expected, seconds && START + seconds * SECOND]);
    });
  }

  it("passes on why a budget's controller has failed", () => {
    const conditions = [{ reason: 'SyncFailed', message: 'found no controllers for pod "a"' }];
    const failed = {
      ...budget,
      status: { disruptionsAllowed: 0, desiredHealthy: 0, conditions },
    } as DisruptionBudget;
    assert.match(turnOf([pod('a')], { budgets: [{ budget: failed, allowed: 0 }] }).message, /no controllers/);
  });

  it("takes the stricter of a budget's status and the pods, and trusts no status of an earlier spec", () => {
    const live = [pod('a'), pod('b'), pod('c')];
    const allowed = (status: object, ...busy: string[]) => {
      const budget: DisruptionBudget = {
        metadata: { ...metadataOf('budget'), generation: 2 },
        spec: { selector: {} },
        status: {
          observedGeneration: 2,
          disruptionsAllowed: 2,
          desiredHealthy: 1,
          currentHealthy: 3,
          expectedPods: 3,
          ...status,
        },
      };
      return disruptionsAllowed(budget, live, new Set(busy));
    };
    assert.deepEqual(
      [allowed({}), allowed({}, 'a'), allowed({ disruptedPods: { b: at(0) } }, 'a')],
      [2, 1, 0],
    );
    assert.deepEqual([allowed({ disruptionsAllowed: 0 }), allowed({ observedGeneration: 1 })], [0, -1]);
  });

  it('blames a pod that stays down from soon after its request, and not one that blinks or goes down much later', () => {
    const done = [requestOf({ phase: 'Completed', completionTime: at(5) })];
    const after = (since: number) => podStates(pod('a', { ready: false, since }), done, START + DAY);
    assert.deepEqual([after(1).failure?.pod, after(1).restarted], ['a', 0]);
    assert.deepEqual([after(9).failure?.pod, after(9).restarted], ['a', 0]);
    assert.deepEqual([after(606).failure, after(606).restarted], [undefined, 1]);
    const { failure, restarting } = podStates(
      pod('a', { ready: false, since: 9 }),
      done,
      START + 10 * SECOND,
    );
    assert.deepEqual([failure, restarting[0]?.until], [undefined, START + 609 * SECOND]);
  });

  it('takes a pod for back only once it has been ready for minReadySeconds', () => {
    const done = [requestOf({ phase: 'Completed', completionTime: at(5) })];
    const after = (ready: boolean, since: number) =>
      podStates(pod('a', { ready, since }), done, START + 10 * SECOND, 30);
    assert.equal(after(true, 5).restarting[0]?.until, START + 35 * SECOND);
    assert.match(after(false, 7).failure!.message, /went down again within/);
  });

  it('blames no pod for a drain that we have yet to end, or have only just ended', () => {
    const done = requestOf({ phase: 'Completed', completionTime: at(5) });
    const drained = pod('a', { ready: false, since: 1 });
    const holding = { ...done, metadata: { ...done.metadata, finalizers: [DRAIN_FINALIZER] } };
    assert.equal(podStates(drained, [holding], START + DAY).failure, undefined);
    drained.status!.conditions!.push({
      type: READINESS_GATE,
      status: 'True',
      lastTransitionTime: timestamp(START + DAY),
    });
    assert.equal(podStates(drained, [done], START + DAY).failure, undefined);
  });

  it('blames no pod for time in which its request waited to be admitted or drained', () => {
    const blames = (request: ContainerRecreateRequest) =>
      podStates(pod('a'), [request], START + DAY).failure?.pod;
    assert.equal(blames(requestOf(undefined)), undefined);
    assert.equal(blames(requestOf({ phase: 'Recreating' }, { unreadyGracePeriodSeconds: 1 })), undefined);
    assert.equal(blames(requestOf({ phase: 'Recreating' }, {})), 'a');
  });

  it('counts a pod as replaced when a later one has its name, although its request failed', () => {
    const later = { ...pod('a'), metadata: { ...metadataOf('a'), uid: 'later', creationTimestamp: at(0) } };
    const failed = requestOf({ phase: 'Completed', completionTime: at(1), message: 'pod has gone' });
    assert.deepEqual(podStates(later, [failed], START), {
      waiting: [],
      restarting: [],
      restarted: 0,
      replaced: 1,
    });
  });
});
