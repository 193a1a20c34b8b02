import assert from 'node:assert/strict';
import { model } from '../../src/activities/release-policy/index.js';
import {
  Annotation,
  type BatchRelease,
  batchReleases,
  Control,
  STABLE_FINALIZER,
} from '../../src/api/batch-release/wire.js';
import { deployments, replicaSets, type StatefulSet, statefulSets } from '../../src/api/core/apps.js';
import { type ApiResource, type KubeObject, ownedBy } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import { timestamp } from '../../src/api/core/time.js';
import type { MetricCheck } from '../../src/api/metric-check/wire.js';
import {
  POLICY_LABEL,
  releasePolicies,
  type ReleasePolicy,
  type Status,
} from '../../src/api/release-policy/wire.js';
import { readState, writeState } from '../../src/domain/batch-release/status.js';
import { invalid, unreachable } from '../../src/domain/checks/judgement.js';
import { currentCondition, writeCondition } from '../../src/domain/conditions.js';
import { type Context as VetContext, vet } from '../../src/domain/metric-check/vet.js';
import { eventsOf } from '../../src/domain/release-policy/lifecycle.js';
import type { Context, Decision } from '../../src/domain/release-policy/steps/context.js';
import { govern } from '../../src/domain/release-policy/steps/govern.js';
import { retire } from '../../src/domain/release-policy/steps/retire.js';
import { NEVER_AVAILABLE_SECONDS } from '../../src/domain/workloads/blue-green.js';
import { decide } from '../support/decide.js';

type Entry = [ApiResource, KubeObject];

const metadataOf = (name: string) => ({
  namespace: 'shop',
  name,
  uid: name,
  resourceVersion: '1',
  generation: 1,
  creationTimestamp: timestamp(0),
});

const policyOf = (status: Status = {}, metadata: object = {}, spec: object = {}): ReleasePolicy => ({
  metadata: { ...metadataOf('policy'), finalizers: [POLICY_LABEL], ...metadata },
  spec: { workloadRef: { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'db' }, batches: [1], ...spec },
  status,
});

const PODS = ['db-0', 'db-1'].map((name): Entry => {
  const labels = { 'controller-revision-hash': 'v1' };
  const ownerReferences = [ownedBy(statefulSets, metadataOf('db'))];
  return [pods, { metadata: { ...metadataOf(name), labels, ownerReferences } }];
});

function workload({ revision = 'v1', isHeld = false, isLabelled = true, isRejected = false } = {}): Entry {
  const object = {
    metadata: {
      ...metadataOf('db'),
      labels: isLabelled ? { [POLICY_LABEL]: 'policy' } : undefined,
      annotations: isRejected ? { [Annotation.rejected]: revision } : undefined,
    },
    spec: {
      replicas: 2,
      selector: {},
      template: {},
      updateStrategy: { rollingUpdate: { partition: isHeld ? 32767 : 0 } },
    },
    status: {
      observedGeneration: 1,
      replicas: 2,
      updatedReplicas: revision === 'v1' ? 2 : 0,
      currentRevision: 'v1',
      updateRevision: revision,
    },
  };
  return [statefulSets, object];
}

function release(name: string, phase: string, owner = 'policy'): Entry {
  const metadata = { ...metadataOf(name), ownerReferences: [{ uid: owner, controller: true }] };
  const spec = { workloadRef: policyOf().spec.workloadRef, releasePlan: { batches: [] } };
  return [batchReleases, { metadata, spec, status: { phase } } as unknown as BatchRelease];
}

function decideFor(rule: typeof govern, policy: ReleasePolicy, objects: Entry[], isAdmitted = false) {
  const admitted = (step: Context) =>
    rule({ ...step, observed: { ...step.observed, isHeldOnAdmission: () => Promise.resolve(isAdmitted) } });
  return decide(model, admitted, policy, { objects: [...objects, ...PODS], now: 0 });
}

const writesOf = ({ changes = [] }: Decision) =>
  changes.map((change) => `${change.do} ${change.resource.kind}`);

describe("a ReleasePolicy's decisions", () => {
  const STABLE: Status = { stableRevision: 'v1', heldBy: 'Operator' };
  const PENDING = workload({ revision: 'v2', isHeld: true });
  const UPDATE = ['update StatefulSet'];

  for (const [what, status, objects, writes, then] of [
    ['no workload', {}, [], [], 'WorkloadNotFound'],
    ['a workload without its label', {}, [workload({ isLabelled: false })], UPDATE, 'again'],
    ['a stable workload that is open', {}, [workload()], UPDATE, 'UpToDate'],
    ['a stable workload that is held', STABLE, [workload({ isHeld: true })], [], 'UpToDate'],
    [
      'a new revision that is open',
      { stableRevision: 'v1' },
      [workload({ revision: 'v2' })],
      UPDATE,
      'again',
    ],
    ['a new revision that is held', STABLE, [PENDING], ['create BatchRelease'], 'again'],
    ['a rejected revision', { ...STABLE, rejectedRevision: 'v2' }, [PENDING], [], 'Rejected'],
    [
      'an open release',
      { ...STABLE, observedGeneration: 1 },
      [PENDING, release('policy-1', 'Progressing')],
      [],
      'Releasing',
    ],
    ["another's release", STABLE, [PENDING, release('other', 'Progressing', 'other')], [], 'WorkloadClaimed'],
    ['an older policy', {}, [[releasePolicies, policyOf({}, { name: 'older' })]], [], 'DuplicatePolicy'],
  ] satisfies [string, Status, Entry[], string[], string][]) {
    it(`${what}: ${[...writes, then].join(', ')}`, async () => {
      const decision = await decideFor(govern, policyOf(status), objects);
      assert.deepEqual([writesOf(decision), decision.next ?? decision.result.phase], [writes, then]);
    });
  }

  for (const [what, revision, observedGeneration, saved] of [
    ['the rejected template', 'v2', 1, 2],
    ['a revert', 'v1', 1, 1],
    ['a fix', 'v3', 1, 1],
    ['a template that its controller has yet to see', 'v2', 0, 1],
  ] as const) {
    it(`an apply of ${what} ${saved === 2 ? 'gets' : 'is spared'} the verdict of a stalled release`, async () => {
      const [, open] = release('policy-1', 'Progressing') as [ApiResource, BatchRelease];
      open.metadata.annotations = { [Control.revision]: 'v2' };
      const state = { ...readState(open), condition: { reason: 'Aborted', message: '' } } as const;
      open.status = writeState(open, state, 0);
      const [, target] = workload({ revision, isHeld: true }) as [ApiResource, StatefulSet];
      target.status!.observedGeneration = observedGeneration;
      const policy = policyOf({ ...STABLE, observedGeneration: 1 }, { generation: 2 });
      const decision = await decideFor(govern, policy, [
        [statefulSets, target],
        [batchReleases, open],
      ]);
      assert.equal(decision.state?.observedGeneration, saved);
      assert.equal(decision.result.until !== undefined, observedGeneration === 0);
    });
  }

  it('an apply does not make it forget that a revision came with no pods', async () => {
    const waiting = writeCondition(policyOf(), { type: 'Ready', reason: 'WaitingForPods', message: '' }, 0);
    const policy = policyOf({ ...STABLE, ...waiting }, { generation: 2 });
    const [, target] = workload({ revision: 'v2', isHeld: true });
    target.metadata.generation = 2;
    const { state } = await decideFor(govern, policy, [[statefulSets, target]]);
    const { type, reason } = currentCondition({ ...policy, status: state })!;
    assert.deepEqual([type, reason], ['Reconciling', 'WaitingForPods']);
  });

  it('says Operator only after the hold is made, and Admission before it is opened', async () => {
    const holding = await decideFor(govern, policyOf(), [workload()]);
    assert.deepEqual([holding.intent, holding.state?.heldBy], [undefined, 'Operator']);
    const opening = await decideFor(govern, policyOf(STABLE), [workload({ isHeld: true })], true);
    assert.deepEqual([opening.intent?.heldBy, writesOf(opening)], ['Admission', UPDATE]);
  });

  it('saves an override before the hold erases its trace', async () => {
    const decision = await decideFor(govern, policyOf(STABLE), [workload()]);
    assert.deepEqual([decision.intent?.overrides?.count, writesOf(decision)], [1, UPDATE]);
  });

  it('records a retry after it is passed on, and before any release', async () => {
    const policy = policyOf({ ...STABLE, rejectedRevision: 'v2' }, { annotations: { [Control.retry]: '1' } });
    const decision = await decideFor(govern, policy, [
      workload({ revision: 'v2', isHeld: true, isRejected: true }),
    ]);
    const { intent, state, next } = decision;
    assert.deepEqual([intent, writesOf(decision), next], [undefined, UPDATE, 'again']);
    assert.deepEqual([state?.observedRetry, state?.rejectedRevision], ['1', undefined]);
  });

  it('deletes an old release only after the status', async () => {
    const decision = await decideFor(govern, policyOf({}, {}, { historyLimit: 0 }), [
      release('policy-1', 'Completed'),
    ]);
    assert.deepEqual([writesOf(decision), decision.state?.releaseCount], [[], 1]);
    assert.deepEqual(writesOf((decision.next as () => Decision)()), ['delete BatchRelease']);
  });

  for (const [what, objects, writes, events] of [
    ['ends its release', [PENDING, release('policy-1', 'Progressing')], ['delete BatchRelease'], []],
    ['opens a stable workload', [workload({ isHeld: true })], UPDATE, []],
    ['leaves a pending revision held', [PENDING], [], ['StaysHeld']],
    ['goes at once with no workload', [], ['update ReleasePolicy'], []],
  ] satisfies [string, Entry[], string[], string[]][]) {
    it(`one that is deleted ${what}`, async () => {
      const decision = await decideFor(
        retire,
        policyOf(STABLE, { deletionTimestamp: timestamp(0) }),
        objects,
      );
      assert.deepEqual(
        [writesOf(decision), decision.events?.map(({ reason }) => reason) ?? []],
        [writes, events],
      );
    });
  }

  it('one that is deleted stays until a Deployment that takes two rounds is resumed', async () => {
    const [template, former] = ['v2', 'v1'].map((version) => ({ metadata: { labels: { version } } }));
    const deployment = {
      metadata: { ...metadataOf('web'), labels: { [POLICY_LABEL]: 'policy' } },
      spec: { replicas: 1, paused: true, selector: {}, template },
      status: { observedGeneration: 1 },
    };
    const replicaSet = (name: string, spec: object, finalizers?: string[]): Entry => {
      const ownerReferences = [ownedBy(deployments, deployment.metadata)];
      const object = { metadata: { ...metadataOf(name), ownerReferences, finalizers }, spec };
      return [replicaSets, object];
    };
    const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const policy = policyOf({ heldBy: 'Operator' }, { deletionTimestamp: timestamp(0) }, { workloadRef });
    const left = { replicas: 0, template: former, minReadySeconds: NEVER_AVAILABLE_SECONDS };
    const decision = await decideFor(retire, policy, [
      [deployments, deployment],
      replicaSet('current', { replicas: 1, template }),
      replicaSet('former', left, [STABLE_FINALIZER]),
    ]);
    assert.deepEqual([writesOf(decision), decision.next], [['update ReplicaSet'], 'again']);
  });

  it('has one Event for a new reason, and the same one on a retry', () => {
    const after = policyOf(
      writeCondition(policyOf(), { type: 'Ready', reason: 'UpToDate', message: 'm' }, 0),
    );
    assert.equal(eventsOf(policyOf(), after).length, 1);
    assert.deepEqual(eventsOf(undefined, after), eventsOf(policyOf(), after));
    assert.deepEqual(eventsOf(after, after), []);
  });
});

describe("a MetricCheck's decisions", () => {
  for (const [observed, type, stage, until] of [
    [[], 'Ready', 'Usable', undefined],
    [invalid('m'), 'Stalled', 'Unusable', 600_000],
    [unreachable('m'), 'Reconciling', 'Unusable', 60_000],
  ] as const) {
    it(`${JSON.stringify(observed)} makes it ${type}`, () => {
      const object = { metadata: metadataOf('check') } as MetricCheck;
      const { state, result } = vet({ object, observed, now: 0 } as VetContext);
      assert.deepEqual([currentCondition(state!)?.type, result.stage, result.until], [type, stage, until]);
    });
  }
});
