import assert from 'node:assert/strict';
import { format } from '../../../src/activities/batch-release/model.js';
import type { ReleaseRecord } from '../../../src/api/batch-release/record.js';
import { type BatchRelease, Control } from '../../../src/api/batch-release/wire.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { isPromotedNow } from '../../../src/domain/batch-release/approval.js';
import type { Reason } from '../../../src/domain/batch-release/condition.js';
import { pendingOf } from '../../../src/domain/batch-release/pending.js';
import { evidenceIn } from '../../../src/domain/core/evidence.js';

function releaseOf(reason: Reason, annotations: object, record: Partial<ReleaseRecord> = {}): BatchRelease {
  const batches = [{ canaryReplicas: 1 }, { canaryReplicas: 2 }];
  const metadata = { annotations: { [Control.approveAfter]: '1', ...annotations } };
  const fresh = { metadata, spec: { releasePlan: { batches } } } as unknown as BatchRelease;
  const state = { ...format.load(fresh), phase: 'Progressing', condition: { reason, message: '' } } as const;
  return format.store(fresh, { ...state, record: { version: 1, revision: 'b', ...record } }, 0);
}

describe('the steering that is pending on a release', () => {
  const abort = { cause: '' };
  for (const [reason, annotations, record, expected] of [
    ['Soaking', {}, {}, undefined],
    ['Soaking', { [Control.abort]: 'true' }, {}, 'the abort'],
    ['Soaking', { [Control.abort]: 'true' }, { abortSeen: true }, undefined],
    ['Aborting', { [Control.abort]: 'true' }, { abort, abortSeen: true }, undefined],
    ['Aborted', { [Control.retry]: '2' }, { abort, retrySeen: '1' }, 'the retry'],
    ['Aborted', { [Control.retry]: '1' }, { abort, retrySeen: '1' }, undefined],
    ['WaitingForApproval', {}, {}, undefined],
    ['WaitingForApproval', { [Control.approved]: 'b/0:1' }, {}, 'the approval'],
    ['WaitingForApproval', { [Control.approved]: 'a/0:1' }, {}, undefined],
    ['Soaking', { [Control.promoteNow]: 'b/0' }, {}, 'the promotion'],
    ['Upgrading', { [Control.promoteNow]: 'b/0' }, {}, undefined],
    ['Paused', { [Control.paused]: 'true' }, {}, undefined],
    ['Paused', {}, {}, 'the resumption'],
  ] satisfies [Reason, object, Partial<ReleaseRecord>, string | undefined][])
    it(`${reason}, with ${JSON.stringify([annotations, record])}: ${expected ?? 'none'}`, () =>
      assert.equal(pendingOf(releaseOf(reason, annotations, record)), expected));
});

describe('promote --now', () => {
  for (const [what, record, counts] of [
    ['its attempt', { revision: 'b' }, true],
    ['its attempt, before the first batch', {}, true],
    ['another version', { revision: 'c' }, false],
    ['a retry', { revision: 'b', round: 1 }, false],
  ] as const)
    it(`${counts ? 'counts' : 'does not count'} for ${what}`, () => {
      const release = releaseOf('Soaking', { [Control.promoteNow]: 'b/0' });
      assert.equal(isPromotedNow(release, { version: 1, ...record }), counts);
    });
});

describe('the evidence of a rollback', () => {
  const crash = { terminated: { exitCode: 3, reason: 'Error', message: 'no such\ntable\n' } };
  for (const [what, status, policy, expected] of [
    ['a container that runs', { state: { running: {} } }, 'File', undefined],
    ['one that has ended well', { lastState: { terminated: { exitCode: 0 } } }, 'File', undefined],
    ['one that has just failed', { state: crash }, 'File', '3: no such table'],
    [
      'one that waits to start again',
      { state: { waiting: {} }, lastState: crash },
      'File',
      '3: no such table',
    ],
    ['one whose message may be its log', { lastState: crash }, 'FallbackToLogsOnError', '3'],
    [
      'one that ran out of memory',
      { lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } } },
      'File',
      '137 (OOMKilled)',
    ],
  ] as const)
    it(`of ${what}: ${expected ?? 'none'}`, () => {
      const pod = {
        metadata: { name: 'web-0' },
        spec: { containers: [{ name: 'app', terminationMessagePolicy: policy }] },
        status: { containerStatuses: [{ name: 'app', ...status }] },
      } as unknown as Pod;
      assert.equal(evidenceIn([pod]), expected && `container app of pod web-0 exited with ${expected}`);
    });
});
