import assert from 'node:assert/strict';
import { modelAt } from '../../src/activities/workload-restart/model.js';
import { writeRecord } from '../../src/api/container-recreate/record.js';
import {
  Annotation,
  type ContainerRecreateRequest,
  containerRecreateRequests,
  type ContainerState,
} from '../../src/api/container-recreate/wire.js';
import { statefulSets } from '../../src/api/core/apps.js';
import { type KubeObject, ownedBy } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import { MINUTE, timestamp } from '../../src/api/core/time.js';
import type { Spec, Status, WorkloadRestart } from '../../src/api/workload-restart/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { labelsOf } from '../../src/domain/workload-restart/requests.js';
import { advance } from '../../src/domain/workload-restart/steps/advance.js';
import { begin } from '../../src/domain/workload-restart/steps/begin.js';
import { settle } from '../../src/domain/workload-restart/steps/settle.js';
import { decide, type Given } from '../support/decide.js';

const NOW = Date.UTC(2030, 0);
const EARLIER = timestamp(NOW - 5 * MINUTE);
const metadataOf = (name: string) => ({
  namespace: 'shop',
  name,
  uid: name,
  resourceVersion: '1',
  generation: 1,
  creationTimestamp: EARLIER,
});

function fleet(replicas: number): Given['objects'] {
  const podSpec = { containers: [{ name: 'app' }] };
  const workload = {
    metadata: metadataOf('web'),
    spec: { replicas, selector: {}, template: { spec: podSpec } },
    status: { observedGeneration: 1, replicas, currentRevision: 'one', updateRevision: 'one' },
  };
  const pod = (index: number) => ({
    metadata: {
      ...metadataOf(`web-${index}`),
      labels: { 'controller-revision-hash': 'one' },
      ownerReferences: [ownedBy(statefulSets, workload.metadata)],
    },
    spec: podSpec,
    status: {
      conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: EARLIER }],
      containerStatuses: [{ name: 'app', containerID: 'c', ready: true, restartCount: 0 }],
    },
  });
  return [
    [statefulSets, workload],
    ...Array.from({ length: replicas }, (_, index): [typeof pods, KubeObject] => [pods, pod(index)]),
  ];
}

const RUNNING: Status = { phase: 'Running', startTime: timestamp(NOW - MINUTE) };

const CASES: [
  title: string,
  spec: Partial<Spec>,
  status: Status,
  objects: Given['objects'],
  expected: [stage: string, reason: string, requests: number, goesOn?: true],
][] = [
  ['counts the pods', {}, {}, fleet(3), ['Running', 'Counted', 0]],
  ['fails with no workload', {}, {}, [], ['Over', 'WorkloadNotFound', 0]],
  [
    'fails for a container that no pod has',
    { containers: ['db'] },
    {},
    fleet(3),
    ['Over', 'ContainerNotFound', 0],
  ],
  ['does not start while paused', { paused: true }, {}, fleet(3), ['Pending', 'Paused', 0]],
  ['asks for one pod by default', {}, RUNNING, fleet(3), ['Running', 'Restarting', 1]],
  ['asks for as many as may be down', { maxUnavailable: 2 }, RUNNING, fleet(3), ['Running', 'Restarting', 2]],
  [
    'reads itself again among many requests',
    { maxUnavailable: 30 },
    RUNNING,
    fleet(30),
    ['Running', 'Restarting', 25, true],
  ],
  ['asks for none while paused', { paused: true }, RUNNING, fleet(3), ['Running', 'Paused', 0]],
  [
    'asks for none after its deadline',
    { activeDeadlineSeconds: 60 },
    RUNNING,
    fleet(3),
    ['Settling', 'DeadlineExceeded', 0],
  ],
  [
    'fails if a request has been deleted',
    {},
    { ...RUNNING, requested: 1 },
    fleet(3),
    ['Over', 'RequestDeleted', 0],
  ],
];

describe('a step of a WorkloadRestart', () => {
  for (const [title, spec, status, objects, [stage, reason, requests, goesOn = false]] of CASES) {
    it(title, async () => {
      const workloadRef = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'web' };
      const restart = { metadata: metadataOf('restart'), spec: { workloadRef, ...spec }, status };
      const [model, rule] = status.phase ? [modelAt('Running'), advance] : [modelAt('Pending'), begin];
      const { result, state, changes = [], next } = await decide(model, rule, restart, { objects, now: NOW });
      assert.deepEqual(
        [
          result.stage,
          currentCondition({ ...restart, status: state })?.reason,
          changes.length,
          next !== undefined,
        ],
        [stage, reason, requests, goesOn],
      );
    });
  }
});

describe('a failed WorkloadRestart', () => {
  const STATES: [what: string, state: ContainerState, isKept: boolean][] = [
    ['has not begun', { name: 'app', phase: 'Pending' }, false],
    ['is stopping a container', { name: 'app', phase: 'Pending', message: 'stopping containerd://c' }, true],
    ['has stopped a container', { name: 'app', phase: 'Recreating' }, true],
  ];
  for (const [what, state, isKept] of STATES) {
    it(`${isKept ? 'keeps' : 'withdraws'} a request that ${what}`, async () => {
      const workloadRef = { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'web' };
      const restart: WorkloadRestart = {
        metadata: metadataOf('restart'),
        spec: { workloadRef },
        status: { phase: 'Failed', restarting: 1 },
      };
      const request: ContainerRecreateRequest = {
        metadata: { ...metadataOf('request'), labels: labelsOf(restart) },
        status: { phase: 'Recreating', containerRecreateStates: [state] },
      };
      const containers = [{ name: 'app', statusContext: { containerID: 'c', restartCount: 0 } }];
      const plan = {
        podName: 'web-0',
        podUid: 'web-0',
        nodeName: 'n',
        containers,
        strategy: { failurePolicy: 'Fail' },
      };
      request.metadata.annotations = { [Annotation.record]: writeRecord(request, { admittedAt: NOW, plan }) };
      const given: Given = { objects: [[containerRecreateRequests, request]], now: NOW };
      const { result, changes } = await decide(modelAt('Settling'), settle, restart, given);
      assert.deepEqual([result.stage, changes?.length], isKept ? ['Settling', 0] : ['Over', 1]);
    });
  }
});
