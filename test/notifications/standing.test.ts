import assert from 'node:assert/strict';
import type { ReleaseRecord } from '../../src/api/batch-release/record.js';
import type { BatchRelease } from '../../src/api/batch-release/wire.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import type { Pod } from '../../src/api/core/objects.js';
import type { Standing } from '../../src/api/notifications/standing.js';
import type { Status as PolicyStatus } from '../../src/api/release-policy/wire.js';
import type { RequestKind } from '../../src/api/request.js';
import type { Reason } from '../../src/domain/batch-release/condition.js';
import { batchRelease } from '../../src/domain/batch-release/lifecycle.js';
import type { State } from '../../src/domain/batch-release/state.js';
import { readState, writeState } from '../../src/domain/batch-release/status.js';
import { type Condition, writeCondition } from '../../src/domain/conditions.js';
import { AWAITING_KUBELET } from '../../src/domain/container-recreate/blocker.js';
import { containerRecreate } from '../../src/domain/container-recreate/lifecycle.js';
import { troubleInWords } from '../../src/domain/core/pod-cause.js';
import { steadied } from '../../src/domain/notifications/transitions.js';
import { imageNamespace } from '../../src/domain/image-namespace/lifecycle.js';
import { metricCheck } from '../../src/domain/metric-check/lifecycle.js';
import { standingOf } from '../../src/domain/notifications/standing.js';
import { opsDefinition } from '../../src/domain/ops-definition/lifecycle.js';
import { dialectOf } from '../../src/domain/ops-request/dialect.js';
import { legacyOpsRequest, opsRequest } from '../../src/domain/ops-request/lifecycle.js';
import * as ops from '../../src/domain/ops-request/status.js';
import { releasePolicy } from '../../src/domain/release-policy/lifecycle.js';
import { OPENSHIFT_TARGETS, staticPodMonitor } from '../../src/domain/static-pods/kinds.js';
import { workloadRestart } from '../../src/domain/workload-restart/lifecycle.js';

const NOW = Date.parse('2026-01-01T00:00:00Z');
const metadata = { name: 'shop', uid: 'u', resourceVersion: '1', creationTimestamp: '2026-01-01T00:00:00Z' };
const deleting = { ...metadata, deletionTimestamp: metadata.creationTimestamp };
const workloadRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'shop' };

const troubleOf = (status: object): string => troubleInWords({ status } as Pod) ?? '';
const inState = (state: object): string => troubleOf({ containerStatuses: [{ name: 'app', state }] });
const BACK_OFF = inState({ waiting: { reason: 'CrashLoopBackOff', message: 'back-off 40s' } });
const NO_IMAGE = inState({ waiting: { reason: 'ImagePullBackOff', message: 'not found' } });
const EXITED = inState({ terminated: { exitCode: 1 } });
const NO_ROOM = troubleOf({
  conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }],
});
const STARTING = 'Readiness probe failed: connection refused';
const unready = (cause: string): string => `; pod shop-0 is not ready: ${cause}`;

type Story = [title: string, objects: object[], changes: string[]];

function of(kind: RequestKind, object: object): Standing {
  return standingOf(kind, object as KubeObject);
}

/** Each story is the statuses of one object, and the changes of standing that they make. */
function stories(kind: RequestKind, table: Story[]): void {
  for (const [title, objects, expected] of table) {
    it(title, () => {
      const changes: Standing[] = [];
      for (const object of objects) {
        const before = changes.at(-1);
        const now = steadied(before, of(kind, object));
        if ((['state', 'reason', 'attempt'] as const).some((field) => before?.[field] !== now[field]))
          changes.push(now);
      }
      const said = changes.map(({ state, reason }) => (reason ? `${state}: ${reason}` : state));
      assert.deepEqual(said, expected);
    });
  }
}

function stating(type: Condition['type'], reason: string, message = ''): object {
  return writeCondition({ metadata: {} }, { type, reason, message }, NOW);
}

describe('The standing of a BatchRelease', () => {
  function release(
    reason: Reason,
    message = '',
    record: Partial<ReleaseRecord> = {},
    rest: Partial<State> = {},
  ): BatchRelease {
    const spec = { workloadRef, releasePlan: { batches: [{ canaryReplicas: 1 }, { canaryReplicas: 3 }] } };
    const blank = { metadata, spec } as BatchRelease;
    const state: State = {
      ...readState(blank),
      phase: 'Progressing',
      condition: { reason, message },
      record: { version: 1, stable: 'v1', revision: 'v2', ...record },
      ...rest,
    };
    return { ...blank, status: writeState(blank, state, NOW) };
  }
  const ended = (reason: NonNullable<ReleaseRecord['ending']>, record = {}): BatchRelease[] => [
    release('Finalizing', '', { ...record, ending: reason }, { phase: 'Finalizing' }),
    release(reason, '', { ...record, ending: reason }, { phase: 'Completed' }),
  ];
  const idle = (reason: Reason, record = {}): BatchRelease =>
    release(reason, '', { stable: undefined, revision: undefined, ...record }, { phase: 'Preparing' });
  const abort = { cause: 'batch 1/2 was not ready', evidence: 'container app exited with 1' };
  const upgrading = release('Upgrading', unready(STARTING));
  const crashing = release('PodFailing', unready(BACK_OFF));
  const aborting = release('Aborting', '', { abort });
  const aborted = release('Aborted', '', { abort: { ...abort, done: true } });
  const gate = release('WaitingForApproval');
  const rolledBack = ['stalled: Aborting', 'rolled-back: RolledBack'];

  stories(batchRelease, [
    [
      'a good version starts and succeeds',
      [idle('WaitingForNewRevision'), upgrading, release('Soaking'), release('Paused'), ...ended('Promoted')],
      ['waiting', 'running', 'succeeded'],
    ],
    [
      'each gate asks once, though the workload is scaled meanwhile',
      [gate, upgrading, release('Soaking'), gate, release('BatchReady')].concat(
        release('WaitingForApproval', '', {}, { batch: 1 }),
      ),
      [
        'needs-approval: WaitingForApproval after batch 1',
        'running',
        'needs-approval: WaitingForApproval after batch 2',
      ],
    ],
    [
      'a crash loop is one stall, until the batch has passed',
      [
        ...[crashing, upgrading, release('PodFailing', unready(EXITED)), release('Soaking')],
        ...[release('CheckFailing'), release('DeadlineExceeded'), crashing, release('BatchReady')],
      ],
      ['stalled: CrashLoopBackOff', 'running'],
    ],
    [
      'a pod that has found room is no longer a stall while it starts',
      [release('PodFailing', unready(NO_ROOM)), upgrading],
      ['stalled: PodFailing', 'running'],
    ],
    [
      'a check is heard of when it fails, and when it has failed for good',
      (['CheckFailing', 'PrometheusUnreachable', 'CheckFailed', 'PrometheusUnreachable'] as const).map(
        (each) => release(each),
      ),
      ['stalled: CheckFailing', 'stalled: CheckFailed'],
    ],
    ...(['InvalidPlan', 'WorkloadNotFound', 'InvalidCheck', 'FieldConflict'] as const).map(
      (reason): Story => [`${reason} is a stall before any version`, [idle(reason)], [`stalled: ${reason}`]],
    ),
    ...(['Superseded', 'Deleted', 'WorkloadGone'] as const).flatMap((end): Story[] => [
      [`an abort, then ${end}`, [aborting, aborted, ...ended(end, { abort })], rolledBack],
      [`${end} during a rollback`, [aborting, ...ended(end, { abort })], rolledBack],
    ]),
    ['an abort, then a revert', [aborting, aborted, ...ended('RolledBack')], rolledBack],
    ['strays after a rollback are no second one', [aborting, aborted, aborting, aborted], rolledBack],
    [
      'a rollback that is impossible',
      [aborting, release('StableRevisionGone', '', { abort })],
      ['stalled: Aborting', 'stalled: StableRevisionGone'],
    ],
    [
      'a retry is another attempt',
      [aborted, release('Aborting', '', { abort, round: 1 })],
      ['rolled-back: RolledBack', 'stalled: Aborting'],
    ],
    ['an abort with no version', [idle('Aborted', { abort: { ...abort, done: true } })], ['over']],
    ['a workload that is gone', ended('WorkloadGone'), ['failed: WorkloadGone']],
    ['a superseded release', ended('Superseded'), ['over']],
    [
      'pods that fail after the promotion',
      [unready(NO_IMAGE), '', unready(NO_IMAGE)].map((message) =>
        release('Finalizing', message, { ending: 'Promoted' }, { phase: 'Finalizing' }),
      ),
      ['stalled: Finalizing'],
    ],
  ]);

  it('gives the cause and the evidence of a rollback, also after a quick revert', () => {
    const cause = `${abort.cause}; ${abort.evidence}`;
    for (const each of [aborted, ...ended('RolledBack', { revertedAfter: cause })])
      assert.equal(of(batchRelease, each).message, cause);
  });

  it('names the next command', () => {
    assert.deepEqual(
      [gate, crashing, release('WaitingForRollback'), release('PrometheusUnreachable')].map(
        (each) => of(batchRelease, each).next,
      ),
      ['promote', 'abort', 'undo', 'status'].map((verb) => `sandglass ${verb} release/shop`),
    );
  });

  it('mends its target only once it is promoted', () => {
    assert.deepEqual(
      ended('Promoted').map((each) => of(batchRelease, each).mendsTarget),
      [undefined, true],
    );
  });
});

describe('The standing of a ReleasePolicy', () => {
  const policy = (condition: object, status: PolicyStatus = {}): object => ({
    metadata,
    spec: { workloadRef, batches: [1] },
    status: { stableRevision: 'v1', currentRevision: 'v1', ...status, ...condition },
  });
  const after = (outcome: string, release?: string): PolicyStatus => ({
    history: [{ release, revision: 'v2', outcome, message: '', time: metadata.creationTimestamp }],
  });
  const ready = stating('Ready', 'UpToDate');
  const rejected = after('Rejected', 'shop-1');
  const returning = (cause: string): object =>
    policy(stating('Reconciling', 'Returning', unready(cause)), after('RolledBack'));

  stories(releasePolicy, [
    [
      'leaves it to its release to speak',
      [
        policy(ready),
        policy(stating('Stalled', 'CheckFailed'), { activeRelease: 'shop-1' }),
        policy(stating('Stalled', 'Rejected'), rejected),
        policy(ready, after('Promoted', 'shop-2')),
      ],
      ['waiting'],
    ],
    ...['InvalidPolicy', 'InvalidCheck', 'DuplicatePolicy', 'FieldConflict'].map((reason): Story => [
      `${reason} is its own trouble`,
      [policy(stating('Stalled', reason)), policy(ready)],
      [`stalled: ${reason}`, 'waiting'],
    ]),
    [
      'a missing workload',
      [policy(stating('Reconciling', 'WorkloadNotFound'))],
      ['stalled: WorkloadNotFound'],
    ],
    [
      'a revert ends a rejection once',
      [
        policy(stating('Stalled', 'Rejected'), { ...rejected, currentRevision: 'v2' }),
        policy(ready, rejected),
        policy(stating('Reconciling', 'WaitingForWorkload'), rejected),
        policy(stating('Ready', 'WaitingForPods'), { ...rejected, currentRevision: 'v3' }),
        policy(ready, rejected),
      ],
      ['waiting', 'succeeded: Returned'],
    ],
    [
      'a return within rollbackWindow, with a crash loop on the way',
      [...[STARTING, BACK_OFF, STARTING, BACK_OFF].map(returning), policy(ready, after('RolledBack'))],
      ['waiting', 'stalled: CrashLoopBackOff', 'succeeded: Returned'],
    ],
    ['its deletion', [{ ...policy(stating('Reconciling', 'Retiring')), metadata: deleting }], ['over']],
  ]);

  it('mends its target with a revert', () => {
    assert.equal(of(releasePolicy, policy(ready, rejected)).mendsTarget, true);
  });
});

for (const kind of [opsRequest, legacyOpsRequest]) {
  const { apiVersion } = kind.resource;
  describe(`The standing of an OpsRequest of ${apiVersion}`, () => {
    const base = { apiVersion, metadata, spec: { type: 'VerticalScaling', verticalScaling: [] } };
    const waiting = (wait: string, phase: 'Pending' | 'Running' = 'Running'): object => ({
      ...base,
      status: ops.withWait({ phase, progress: '0/3' }, dialectOf(base).waiting, wait, NOW),
    });
    const at = (message: string): object => ({
      ...base,
      status: {
        phase: 'Running',
        components: { db: { progressDetails: [{ status: 'Processing', message }] } },
      },
    });
    const ended = (outcome: ops.Outcome, status = {}): object => ({
      ...base,
      status: ops.ended({ progress: '0/3', ...status }, outcome, NOW),
    });
    const crashing = at('Pod/db-0 is failing: container db is in CrashLoopBackOff (back-off 40s)');

    stories(kind, [
      [
        'a queue and slow pods are no stall',
        [
          waiting('request a, which it is behind', 'Pending'),
          waiting(`Pod/db-0: pod db-0 is not ready: ${STARTING}`),
          at('Pod/db-0 is ready, but has no role'),
          at('Job/db is held up: it has no pod yet'),
          waiting('Backup db'),
          ended(ops.succeeded('Done')),
        ],
        ['waiting', 'running', 'succeeded'],
      ],
      [
        'each cause that will not pass is the same stall',
        [
          waiting('Cluster db to be Running: KubeBlocks cannot apply the Cluster: no quota', 'Pending'),
          at(`Pod/db-0 is not available yet: ${NO_ROOM}`),
          at('Pod/db-0 is ready, but has no role after 1m'),
          at(`Job/db is held up: ${NO_IMAGE}`),
          waiting('PVC/data-db-0: PersistentVolumeClaim data-db-0: the class does not allow expansion'),
          waiting(
            'Pod/db-0: instanceUpdateStrategy is OnDelete. To replace it, run: kubectl delete pod db-0',
          ),
          waiting("Backup db: KubeBlocks' data protection controller has not taken it up"),
        ],
        ['stalled: NotProgressing'],
      ],
      [
        'a crash loop is one stall',
        [crashing, at('Pod/db-0 is not available yet'), crashing, at('Pod/db-1 is being replaced')],
        ['stalled: CrashLoopBackOff', 'running'],
      ],
      ['a refusal', [ended(ops.refused('spec.type'))], ['failed: ValidateFailed']],
      ['a timeout', [ended(ops.aborted('Timed out after the 60s'))], ['failed: Aborted']],
      ['another request has overruled it', [ended(ops.aborted(`${ops.SUPERSEDED}b`))], ['over']],
      ['a cancellation', [ended(ops.cancelled('')), ended(ops.cancelledByController(''))], ['over']],
      ['a cancellation that cannot roll back', [ended(ops.cancelFailed(''))], ['failed: CancelFailed']],
    ]);

    it('offers an undo only where there is a former configuration', () => {
      const lastConfiguration = { components: { db: {} } };
      assert.equal(of(kind, ended(ops.failed(''), { lastConfiguration })).next, 'sandglass undo ops/shop');
      assert.equal(of(kind, ended(ops.refused(''))).next, undefined);
    });

    it('leaves out what a task has printed', () => {
      const cause = 'Job/db has failed: container script exited with 1';
      assert.equal(of(kind, ended(ops.failed(`${cause}: error near\nIDENTIFIED BY 'x'`))).message, cause);
    });
  });
}

describe('The standing of a WorkloadRestart', () => {
  const restart = (reason: string, message = '', phase = 'Running'): object => ({
    metadata,
    spec: { workloadRef },
    status: { phase, ...stating(phase === 'Failed' ? 'Stalled' : 'Reconciling', reason, message) },
  });

  stories(workloadRestart, [
    [
      'a turn, a pause and slow pods are no stall',
      [
        restart('WaitingForRestart', '', 'Pending'),
        restart('Restarting', unready(STARTING)),
        restart('DisruptionBudget', unready(STARTING)),
        restart('Paused'),
        restart('Restarted', '', 'Succeeded'),
      ],
      ['waiting', 'running', 'succeeded'],
    ],
    [
      'each cause that will not pass is the same stall',
      [
        restart('DisruptionBudget', 'PodDisruptionBudget shop allows no further disruption'),
        restart('PodsUnavailable', unready(NO_IMAGE)),
        restart('Restarting', '; pod shop-0: node a is not ready'),
        restart('PrometheusUnreachable'),
        restart('PodFailed', '', 'Failed'),
      ],
      ['stalled: NotProgressing', 'failed: PodFailed'],
    ],
    [
      'a crash loop is one stall',
      [
        ...[BACK_OFF, STARTING, EXITED].map((each) => restart('PodsUnavailable', unready(each))),
        restart('Restarting'),
      ],
      ['stalled: CrashLoopBackOff', 'running'],
    ],
  ]);
});

describe('The standing of a ContainerRecreateRequest', () => {
  const request = (status: object): object => ({ metadata, status });
  const at = (message: string): object =>
    request({
      phase: 'Recreating',
      containerRecreateStates: [{ name: 'app', phase: 'Recreating', message }],
    });
  const completed = { phase: 'Completed', completionTime: metadata.creationTimestamp };
  const starting = at('waiting for the new container to be ready');
  const crashing = at(`${AWAITING_KUBELET}: CrashLoopBackOff: back-off 40s`);

  stories(containerRecreate, [
    [
      'an ordinary restart',
      [request({ phase: 'Pending' }), at(AWAITING_KUBELET), starting, request(completed)],
      ['waiting', 'running', 'succeeded'],
    ],
    ['the kubelet refuses', [at(`${AWAITING_KUBELET}: ErrImagePull`)], ['stalled: NotProgressing']],
    [
      'a crash loop is one stall',
      [crashing, starting, crashing, request({ ...completed, message: 'pod has gone' })],
      ['stalled: CrashLoopBackOff', 'failed'],
    ],
  ]);
});

for (const kind of [staticPodMonitor, ...OPENSHIFT_TARGETS.map((target) => target.kind)]) {
  describe(`The standing of a ${kind.resource.kind}`, () => {
    const watched = (status: string, message?: string, ready = false): object => ({
      metadata,
      status: {
        conditions: [{ type: 'StaticPodsDegraded', status, message }],
        nodes: [{ name: 'a', ready }],
      },
    });
    const crashing = watched(
      'True',
      'pod/etcd-a container "etcd" is waiting: CrashLoopBackOff: back-off 40s',
    );
    const exit = 'pod/etcd-a container "etcd" is terminated: Error';
    const exited = watched('True', `${exit}: token=x\nkey=y`);

    stories(kind, [
      [
        'a crash loop is one stall, until every pod is ready',
        [crashing, watched('False'), exited, crashing, watched('False', undefined, true)],
        ['stalled: CrashLoopBackOff', 'waiting'],
      ],
      [
        'a pod that was missing is no longer a stall while it starts',
        [watched('True', 'pods "etcd-a" not found'), watched('False')],
        ['stalled: Degraded', 'waiting'],
      ],
    ]);

    it("leaves out a container's log", () => {
      assert.equal(of(kind, exited).message, exit);
    });
  });
}

describe('The standing of the other kinds', () => {
  stories(imageNamespace, [
    [
      'an ImageNamespace',
      [
        { metadata, status: { phase: 'Locked', message: 'RegistryNamespace locked' } },
        { metadata, status: { phase: 'Failed', message: 'CreateRegistryNamespace failed' } },
        { metadata: deleting, status: { phase: 'Terminating' } },
        { metadata: deleting, status: { phase: 'Terminating', message: 'DeleteRegistryNamespace failed' } },
      ],
      ['waiting', 'stalled: Failed', 'over', 'stalled: NotDeletable'],
    ],
  ]);
  const [invalid, away] = [
    stating('Stalled', 'InvalidCheck'),
    stating('Reconciling', 'PrometheusUnreachable'),
  ];
  stories(metricCheck, [
    [
      'a MetricCheck',
      [undefined, away, invalid, away, invalid, stating('Ready', 'Accepted')].map((status) => ({
        metadata,
        status,
      })),
      ['waiting', 'stalled: PrometheusUnreachable', 'stalled: InvalidCheck', 'waiting'],
    ],
  ]);
  stories(opsDefinition, [
    [
      'an OpsDefinition',
      ['Unavailable', 'Available'].map((phase) => ({ metadata, status: { phase } })),
      ['stalled: Unavailable', 'waiting'],
    ],
  ]);
});
