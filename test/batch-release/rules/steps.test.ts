import assert from 'node:assert/strict';
import { model } from '../../../src/activities/batch-release/model.js';
import { type BatchRelease, Control } from '../../../src/api/batch-release/wire.js';
import { deployments, statefulSets } from '../../../src/api/core/apps.js';
import { type KubeObject, ownedBy } from '../../../src/api/core/meta.js';
import { pods } from '../../../src/api/core/objects.js';
import { MINUTE, timestamp } from '../../../src/api/core/time.js';
import type { State } from '../../../src/domain/batch-release/state.js';
import { atStage } from '../../../src/domain/batch-release/steps/at-stage.js';
import { advance, verify } from '../../../src/domain/batch-release/steps/batch.js';
import { claim } from '../../../src/domain/batch-release/steps/claim.js';
import { claimBy } from '../../../src/domain/workloads/claim.js';
import { FULL_PARTITION } from '../../../src/domain/workloads/partition.js';
import { decide, type Given } from '../../support/decide.js';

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

/** A StatefulSet of two pods with a new template. With a partition, the release has claimed it. */
function cluster({
  partition,
  updated = 0,
  isReady = true,
}: {
  partition?: number;
  updated?: number;
  isReady?: boolean;
}): Given['objects'] {
  const workload = {
    metadata: {
      ...metadataOf('web'),
      annotations: partition === undefined ? {} : claimBy(metadataOf('release')),
    },
    spec: {
      replicas: 2,
      selector: {},
      template: { spec: { containers: [] } },
      updateStrategy: { type: 'RollingUpdate', rollingUpdate: { partition } },
    },
    status: {
      observedGeneration: 1,
      replicas: 2,
      updatedReplicas: updated,
      currentRevision: 'old',
      updateRevision: 'new',
    },
  };
  const pod = (index: number, isNew: boolean): [typeof pods, KubeObject] => {
    const labels = { 'controller-revision-hash': isNew ? 'new' : 'old' };
    const metadata = {
      ...metadataOf(`web-${index}`),
      labels,
      ownerReferences: [ownedBy(statefulSets, workload.metadata)],
    };
    const conditions = [
      { type: 'Ready', status: isReady || !isNew ? 'True' : 'False', lastTransitionTime: EARLIER },
    ];
    return [pods, { metadata, spec: { containers: [] }, status: { conditions } } as KubeObject];
  };
  return [[statefulSets, workload], pod(0, updated > 1), pod(1, updated > 0)];
}

/** Its controller has not made its first ReplicaSet. */
const NEW_DEPLOYMENT = {
  metadata: metadataOf('web'),
  spec: { replicas: 2, selector: {}, template: { spec: { containers: [] } } },
};

const IN_FIRST_BATCH: Partial<State> = {
  phase: 'Progressing',
  batchState: 'Verifying',
  replicas: 2,
  record: {
    version: 1,
    stable: 'old',
    revision: 'new',
    workload: {
      apiVersion: 'apps/v1',
      kind: 'StatefulSet',
      name: 'web',
      uid: 'web',
      style: 'Partition',
      wasHeld: false,
    },
  },
};

const RULES = {
  claim: atStage('Preparing', claim),
  verify: atStage('Upgrading', verify),
  advance: atStage('Upgrading', advance),
};
const READY = cluster({ partition: FULL_PARTITION, updated: 1 });
const UNREADY = cluster({ partition: FULL_PARTITION, updated: 1, isReady: false });

const CASES: [
  title: string,
  rule: keyof typeof RULES,
  given: Partial<Given> & { annotations?: Record<string, string>; kind?: string },
  expected: [stage: string, reason: string, changes: number, next?: string],
][] = [
  ['holds the workload first', 'claim', { objects: cluster({}) }, ['Preparing', 'Claiming', 1, 'again']],
  [
    'does not pause a Deployment that would then never get pods',
    'claim',
    { kind: 'Deployment', objects: [[deployments, NEW_DEPLOYMENT]], isQuiet: true },
    ['Preparing', 'WaitingForWorkload', 0],
  ],
  ['is blocked with no workload', 'claim', {}, ['Blocked', 'WorkloadNotFound', 0]],
  [
    'raises the workload to its batch',
    'verify',
    { objects: cluster({ partition: FULL_PARTITION }) },
    ['Upgrading', 'Upgrading', 1, 'again'],
  ],
  [
    'follows pods that are not ready',
    'verify',
    { objects: UNREADY },
    ['Upgrading', 'Upgrading', 0, 'follow'],
  ],
  [
    'waits for them once it is quiet',
    'verify',
    { objects: UNREADY, isQuiet: true },
    ['Verifying', 'Upgrading', 0],
  ],
  ['passes a ready batch', 'verify', { objects: READY }, ['Approved', 'BatchReady', 0]],
  [
    'soaks it if asked',
    'verify',
    { objects: READY, annotations: { [Control.soak]: '5m' } },
    ['Soaking', 'Soaking', 0],
  ],
  ['goes on to the next batch', 'advance', { objects: READY }, ['Upgrading', 'Upgrading', 0]],
  [
    'does not while paused',
    'advance',
    { objects: READY, annotations: { [Control.paused]: 'true' } },
    ['Paused', 'Paused', 0],
  ],
  [
    'heeds an abort before its own rule',
    'advance',
    { objects: READY, annotations: { [Control.abort]: 'true' } },
    ['Aborting', 'Aborting', 0],
  ],
  ['ends when its workload is gone', 'verify', {}, ['Finalizing', 'Finalizing', 0]],
];

describe('a step of a BatchRelease', () => {
  for (const [
    title,
    rule,
    { annotations, kind = 'StatefulSet', ...given },
    [stage, reason, changes, next],
  ] of CASES) {
    it(title, async () => {
      const fresh: BatchRelease = {
        metadata: { ...metadataOf('release'), annotations },
        spec: {
          workloadRef: { apiVersion: 'apps/v1', kind, name: 'web' },
          releasePlan: { batches: [{ canaryReplicas: 1 }, { canaryReplicas: 2 }] },
        },
      };
      const release =
        rule === 'claim' ? fresh : model.store(fresh, { ...model.load(fresh), ...IN_FIRST_BATCH }, NOW);
      const decision = await decide(model, RULES[rule], release, { ...given, now: NOW });
      assert.deepEqual(
        [
          decision.result.stage,
          decision.state?.condition?.reason,
          decision.changes?.length ?? 0,
          typeof decision.next === 'object' ? 'follow' : decision.next,
        ],
        [stage, reason, changes, next],
      );
    });
  }
});
