import assert from 'node:assert/strict';
import { aboutToStop, decide, nextState, type Observation } from '../../../src/agent/container-state.js';
import type { Instance } from '../../../src/agent/runtime.js';
import type { ContainerState, Strategy } from '../../../src/api/container-recreate/wire.js';
import { aPod, idOf, NAMES, running, T0 } from './objects.js';

function instance(restartCount: number, changes: Partial<Instance> = {}): Instance {
  return {
    id: idOf('app', restartCount),
    state: 'running',
    restartCount,
    startedAt: T0,
    exitCode: 0,
    ...changes,
  };
}

describe("the agent's view of a container", () => {
  const stopping = aboutToStop('app', instance(0));
  const restarted = {
    instance: instance(1),
    pod: aPod({ status: { containerStatuses: [running('app', 1)] } }),
  };
  const exited = (exitCode: number) => instance(0, { state: 'exited', exitCode });
  const policy = (restartPolicy: string) => aPod({ spec: { restartPolicy } });
  const forced = { strategy: { forceRecreate: true } };
  const young = { ...restarted, strategy: { minStartedSeconds: 10 } };

  const cases: [string, Partial<Observation>, ContainerState['phase'], isKilled?: true][] = [
    ['the baseline instance waits to be stopped', {}, 'Pending'],
    ['one that the runtime lacks waits', { instance: undefined }, 'Pending'],
    ['a settled state never changes', { previous: { name: 'app', phase: 'Failed' }, ...restarted }, 'Failed'],
    ['unforced, a restart since the baseline is enough', restarted, 'Succeeded'],
    ['forced, a restart since the baseline is not enough', { ...restarted, ...forced }, 'Pending'],
    ["the old instance's readiness does not count for the new", { instance: instance(1) }, 'Recreating'],
    ['a replacement of exactly minStartedSeconds is too young', { ...young, now: T0 + 10_000 }, 'Recreating'],
    ['a replacement older than minStartedSeconds has succeeded', { ...young, now: T0 + 10_001 }, 'Succeeded'],
    ['one that exited by itself is not marked as killed', { instance: exited(1) }, 'Recreating'],
    [
      'forced, the instance after such an exit is accepted',
      { previous: { name: 'app', phase: 'Recreating' }, ...restarted, ...forced },
      'Succeeded',
    ],
    [
      'after a crash, the replacement of the chosen one is accepted',
      { previous: stopping, ...restarted, ...forced },
      'Succeeded',
      true,
    ],
    [
      'under Never it fails',
      { previous: stopping, instance: exited(1), pod: policy('Never') },
      'Failed',
      true,
    ],
    ['under OnFailure it fails after exit 0', { instance: exited(0), pod: policy('OnFailure') }, 'Failed'],
    [
      'under OnFailure it comes back after exit 137',
      { instance: exited(137), pod: policy('OnFailure') },
      'Recreating',
    ],
  ];
  for (const [rule, changes, phase, isKilled] of cases) {
    it(rule, () => {
      const state = nextState({
        previous: { name: 'app', phase: 'Pending' },
        baseline: { containerID: idOf('app', 0), restartCount: 0 },
        instance: instance(0),
        pod: aPod(),
        strategy: {},
        now: T0,
        ...changes,
      });
      assert.deepEqual([state.phase, state.isKilled], [phase, isKilled]);
    });
  }

  it("passes on the kubelet's reason, and keeps it through the back-off that follows", () => {
    let previous = stopping;
    const causes = ['CrashLoopBackOff', 'CreateContainerConfigError', 'CrashLoopBackOff'].map((reason) => {
      const status = running('app', 0, { state: { waiting: { reason, message: 'why' } } });
      previous = nextState({
        previous,
        baseline: { containerID: idOf('app', 0), restartCount: 0 },
        instance: exited(0),
        pod: aPod({ status: { containerStatuses: [status] } }),
        strategy: {},
        now: T0,
      });
      return previous.message?.replace('waiting for the kubelet to start a new container: ', '');
    });
    assert.deepEqual(causes, [
      'CrashLoopBackOff: why',
      ...Array<string>(2).fill('CreateContainerConfigError: why'),
    ]);
  });
});

describe("the agent's walk of the containers", () => {
  const cases: [string, ContainerState['phase'][], Strategy, string][] = [
    ['stops the first that is pending', ['Succeeded', 'Pending', 'Pending'], {}, 'stop side'],
    ['unordered, passes one that is on its way', ['Recreating', 'Pending'], {}, 'stop side'],
    [
      'ordered, waits for one that is on its way',
      ['Recreating', 'Pending'],
      { orderedRecreate: true },
      'wait',
    ],
    ['under Fail, ends at a failure', ['Failed', 'Pending'], { failurePolicy: 'Fail' }, 'complete'],
    [
      'under Ignore, carries on after a failure',
      ['Failed', 'Pending'],
      { failurePolicy: 'Ignore' },
      'stop side',
    ],
    ['waits at a container that the runtime lacks', ['Succeeded', 'Succeeded', 'Pending'], {}, 'wait'],
    ['completes when all are settled', ['Failed', 'Succeeded'], { failurePolicy: 'Ignore' }, 'complete'],
  ];
  for (const [rule, phases, strategy, expected] of cases) {
    it(rule, () => {
      const states = phases.map((phase, index) => ({ name: NAMES[index]!, phase }));
      const decision = decide(states, new Map(['app', 'side'].map((name) => [name, instance(0)])), strategy);
      assert.equal(decision.do === 'stop' ? `stop ${decision.name}` : decision.do, expected);
    });
  }
});
