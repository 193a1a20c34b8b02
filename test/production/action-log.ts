import assert from 'node:assert/strict';
import { batchReleases, Control } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests } from '../../src/api/container-recreate/wire.js';
import { REQUESTED_BY } from '../../src/api/core/annotations.js';
import { deployments } from '../../src/api/core/apps.js';
import {
  ACTIONS,
  ACTIONS_KEPT,
  actionsOf,
  CHANGED_BY,
  ON_BEHALF_OF,
  REASON,
  withAction,
} from '../../src/api/core/audit.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import { POLICY_LABEL, releasePolicies } from '../../src/api/release-policy/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { authorMarks } from '../../src/domain/release-policy/access.js';
import type { Test } from '../support/concurrently.js';
import { passes } from '../support/eventually.js';
import { type Name, type Team, workloadRef } from './team.js';

const CAUSE = 'kubernetes.io/change-cause';
/** The mutating policy leaves its release alone, so this is what a cluster without that policy does. */
const ROLLOUT = { apiVersion: 'example.invalid/v1', kind: 'Rollout', name: 'web', uid: 'absent' };

/** "verb user" */
function logOf(object: KubeObject): string[] {
  return actionsOf(object).map(({ verb, by = '' }) => `${verb} ${by.split(':').at(-1)!}`);
}

export function actionLog(test: Test, teamOf: () => Team): void {
  test('logs each way of steering by kubectl, under its user, and with a time only where one is known', async () => {
    const team = teamOf();
    const marks = (annotations: object): object => ({ metadata: { annotations } });
    const partition = (batchPartition: number | null): object => ({
      spec: { releasePlan: { batchPartition } },
    });
    const spec = { workloadRef: workloadRef('absent') };
    const cases: [ApiResource, KubeObject, [patch: object, verb?: string][]][] = [
      [
        batchReleases,
        await team.release('owner'),
        [
          [marks({ [Control.paused]: ' Yes' }), 'pause'],
          [marks({ [Control.paused]: 'true', note: 'kept' })],
          [marks({ [Control.paused]: null }), 'resume'],
          [marks({ [Control.approved]: 'a/0:1' }), 'promote'],
          [partition(1), 'promote'],
          [partition(0)],
          [partition(null), 'promote'],
          [marks({ [Control.promoteNow]: 'a/0' }), 'override'],
          [marks({ [Control.abort]: 'false' })],
          [marks({ [Control.abort]: 'true' }), 'abort'],
          [marks({ [Control.retry]: '1', [Control.abort]: null }), 'retry'],
        ],
      ],
      [
        releasePolicies,
        await team.create('owner', releasePolicies, { ...spec, batches: [1] }),
        [
          [marks({ [Control.undo]: 'b:a:1' }), 'undo'],
          [marks({ [Control.retry]: '1' }), 'retry'],
        ],
      ],
      [
        workloadRestarts,
        await team.create('owner', workloadRestarts, spec),
        [
          [{ spec: { paused: true } }, 'pause'],
          [{ spec: { paused: false } }, 'resume'],
        ],
      ],
      [
        opsRequests,
        await team.create('owner', opsRequests, { type: 'Restart' }),
        [[{ spec: { cancel: true } }, 'cancel']],
      ],
    ];
    for (const [resource, created, steps] of cases) {
      let object = created;
      for (const [patch] of steps) object = await team.patch('deployer', resource, object, patch);
      assert.deepEqual(
        logOf(object),
        steps.flatMap(([, verb]) => (verb ? `${verb} deployer` : [])),
      );
      const timed = actionsOf(object).filter(
        ({ verb, at }) => at ?? ['pause', 'abort', 'undo'].includes(verb),
      );
      for (const { verb, at = '' } of timed)
        assert.ok(at >= created.metadata.creationTimestamp, `${verb} at ${at}`);
    }
  });

  test("keeps a command's own line, and neither a false name nor an approval under another verb", async () => {
    const team = teamOf();
    const { username } = team.members.deployer;
    const action = {
      verb: 'pause',
      by: username,
      at: '2030-01-01T00:00:00Z',
      detail: 'batch 1',
      reason: 'é "𝄞"',
    };
    let release = await team.release('owner', { annotations: { [ACTIONS]: `abort\t${username}\n` } });
    const steer = async (marks: object, line: object): Promise<void> => {
      release = await team.annotate('deployer', batchReleases, release, {
        ...marks,
        ...withAction(release, { ...action, ...line }),
      });
    };
    await steer({ [Control.paused]: 'true' }, {});
    assert.deepEqual(actionsOf(release), [action]);
    await steer({ [Control.paused]: null }, { verb: 'resume', by: undefined });
    await steer({ [Control.abort]: 'true' }, { verb: 'abort', by: 'boss' });
    await steer({ [Control.approved]: 'a/0:1' }, { reason: 'nothing to see' });
    await steer({}, { by: 'boss' });
    assert.deepEqual(
      logOf(release),
      ['pause', 'resume', 'abort', 'promote'].map((verb) => `${verb} deployer`),
    );
  });

  test('lets only the operator name another person, and puts back what a whole replacement drops', async () => {
    const team = teamOf();
    const annotations = { [ON_BEHALF_OF]: 'alice', [ACTIONS]: 'undo\talice\n' };
    const restart = { podName: 'absent', containers: [{ name: 'app' }] };
    await assert.rejects(
      team.create('owner', containerRecreateRequests, restart, { annotations }),
      /only the operator/,
    );
    const release = await team.release('operator', { annotations });
    await assert.rejects(
      team.annotate('owner', batchReleases, release, { [ON_BEHALF_OF]: 'bob' }),
      /only the operator/,
    );
    const retried = await team.annotate('operator', batchReleases, release, { [Control.retry]: '1' });
    const bare = { ...retried, metadata: { ...retried.metadata, annotations: undefined } };
    assert.deepEqual((await team.members.deployer.kube.replace(batchReleases, bare)).metadata.annotations, {
      ...annotations,
      [REQUESTED_BY]: team.members.operator.username,
    });
  });

  test('with no mutating policy, refuses all but one more line of its own user, and lets the log be dropped', async () => {
    const team = teamOf();
    const own = `pause\t${team.members.deployer.username}\n`;
    const first = 'undo\talice\n';
    const refusal = /can only get one more line/;
    await assert.rejects(
      team.release('deployer', { ownerReferences: [ROLLOUT], annotations: { [ACTIONS]: first } }),
      refusal,
    );
    const release = await team.release('operator', {
      ownerReferences: [ROLLOUT],
      annotations: { [ACTIONS]: first },
    });
    const write = (log: string | null) =>
      team.annotate('deployer', batchReleases, release, { [ACTIONS]: log });
    const long = `${own.trim()}\t\t\t${'x'.repeat(1000)}\n`;
    for (const log of [own, first + first, first + own + own, first + own.trim(), first + long, own + first])
      await assert.rejects(write(log), refusal, log);
    await write(first + own);
    await assert.rejects(write(first), refusal);
    assert.deepEqual(logOf(await write(null)), []);
  });

  for (const ownerReferences of [[], [ROLLOUT]])
    test(`takes an abort when the log is full, ${ownerReferences.length > 0 ? 'without' : 'with'} the mutating policy`, async () => {
      const team = teamOf();
      const full = Array.from(
        { length: ACTIONS_KEPT },
        (_, index) => `pause\t${index}\t\t\t${'𝄞'.repeat(300)}\n`,
      );
      const release = await team.release('operator', {
        ownerReferences,
        annotations: { [ACTIONS]: full.join('') },
      });
      const line = withAction(release, {
        verb: 'abort',
        by: team.members.deployer.username,
        reason: '𝄞'.repeat(5000),
      });
      const aborted = await team.annotate('deployer', batchReleases, release, {
        [Control.abort]: 'true',
        ...line,
      });
      assert.equal(aborted.metadata.annotations?.[ACTIONS], line[ACTIONS]);
      const log = logOf(aborted);
      assert.deepEqual([log.length, log[0], log.at(-1)], [ACTIONS_KEPT, 'pause 1', 'abort deployer']);
    });

  test('stamps who changed a template and why, with no drift under applies and nothing left from an earlier one', async () => {
    const team = teamOf();
    const labels = { [POLICY_LABEL]: 'stamped' };
    const apply = (who: Name, image: string, annotations: Record<string, string>) =>
      team.members[who].kube.apply(
        deployments,
        {
          metadata: { namespace: team.namespace, name: 'stamped', labels, annotations },
          spec: {
            replicas: 0,
            selector: { matchLabels: labels },
            template: { metadata: { labels }, spec: { containers: [{ name: 'app', image }] } },
          },
        },
        'git',
      );
    const authorOf = (workload: KubeObject): (string | undefined)[] => {
      const marks = authorMarks(workload);
      return [marks[ON_BEHALF_OF]?.split(':').at(-1), marks[REASON]];
    };
    assert.equal(
      (await apply('deployer', 'app:1', { [CHANGED_BY]: 'boss\t1\t' })).metadata.annotations?.[CHANGED_BY],
      undefined,
    );
    const second = await apply('deployer', 'app:2', { [CAUSE]: 'faster' });
    assert.deepEqual(authorOf(second), ['deployer', 'faster']);
    await passes('an apply to write nothing', async () => {
      const { metadata } = await team.sandbox.kube.get(deployments, second.metadata);
      assert.deepEqual((await apply('owner', 'app:2', { [CAUSE]: 'faster' })).metadata, metadata);
    });
    assert.deepEqual(authorOf(await team.annotate('owner', deployments, second, { [CHANGED_BY]: null })), [
      'deployer',
      'faster',
    ]);
    assert.deepEqual(authorOf(await apply('oncall', 'app:3', { [CAUSE]: 'faster' })), ['oncall', undefined]);
    assert.deepEqual(authorOf(await team.annotate('oncall', deployments, second, { [CAUSE]: 'a fix' })), [
      'oncall',
      'a fix',
    ]);

    // As `kubectl rollout undo` does, from the annotations of a ReplicaSet.
    const undo = {
      metadata: { annotations: second.metadata.annotations },
      spec: { template: second.spec.template },
    };
    assert.deepEqual(authorOf(await team.patch('owner', deployments, second, undo)), ['owner', 'faster']);
    const template = { metadata: { annotations: { put: 'back' } } };
    assert.deepEqual(authorOf(await team.patch('operator', deployments, second, { spec: { template } })), [
      'owner',
      'faster',
    ]);
  });
}
