import assert from 'node:assert/strict';
import { Control } from '../../../src/api/batch-release/wire.js';
import { eventually } from '../../support/eventually.js';
import type { Scenario } from '../../support/fixture.js';
import { daemonSet, deployment, statefulSet } from '../fixture/drivers.js';
import { broken } from '../fixture/template.js';
import { kstatusOf, messageOf, pending, releaseWith } from './helpers.js';

const BROKEN = broken('v2');

export function deadlines(scenario: Scenario): void {
  scenario(
    'a missed deadline holds, names the pod, and the release carries on when it heals',
    async (fixture) => {
      const workload = await pending(fixture, statefulSet, BROKEN);
      const release = await releaseWith(workload, {});
      const pod = await eventually('the broken pod', () => workload.pods(BROKEN)[0]);
      await release.annotate({ [Control.batchDeadline]: '1s' });
      const missed = await release.reason('DeadlineExceeded');
      assert.deepEqual(kstatusOf(missed), ['Stalled']);
      assert.match(messageOf(missed), /^Batch 1\/3 was not ready within 1s: /);
      await release.until('to name the pod', (now) =>
        messageOf(now).includes(`pod ${pod.metadata.name} is not ready`),
      );
      assert.equal((await release.event('DeadlineExceeded')).type, 'Warning');

      await workload.setReady(pod, true);
      assert.deepEqual(kstatusOf(await release.reason('WaitingForApproval')), ['Reconciling']);
      await workload.settles({ v1: 2, [BROKEN]: 1 });
    },
  );

  scenario('a deadline that was held rolls back once on-failure says so', async (fixture) => {
    const workload = await pending(fixture, deployment, BROKEN);
    const release = await releaseWith(workload, { [Control.batchDeadline]: '1s' });
    await release.reason('DeadlineExceeded');
    await workload.has({ v1: 3, [BROKEN]: 1 });

    await release.annotate({ [Control.onFailure]: ' rollback ' });
    assert.match(
      messageOf(await release.reason('Aborted')),
      /batch 1\/3 was not ready within 1s \(pod \S+ is not ready/,
    );
    await workload.settles({ v1: 3 });
  });

  scenario('a retry of a rolled back release gets a deadline of its own', async (fixture) => {
    const workload = await pending(fixture, daemonSet, BROKEN);
    const release = await releaseWith(workload, { [Control.onFailure]: 'Rollback' });
    await workload.has({ v1: 2, [BROKEN]: 1 });
    await release.annotate({ [Control.batchDeadline]: '1s' });
    await release.reason('Aborted');
    await workload.settles({ v1: 3 });

    await release.annotate({ [Control.retry]: 'now', [Control.batchDeadline]: '1h' });
    await workload.has({ v1: 2, [BROKEN]: 1 });
    assert.deepEqual(kstatusOf(await release.batch(0, 'Verifying')), ['Reconciling']);
  });
}
