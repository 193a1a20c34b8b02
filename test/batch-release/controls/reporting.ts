import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { Control } from '../../../src/api/batch-release/wire.js';
import { events } from '../../../src/api/core/objects.js';
import { findProgram } from '../../../src/sandbox/programs/find.js';
import type { Scenario } from '../../support/fixture.js';
import { deployment } from '../fixture/drivers.js';
import { conditionOf, TestRelease } from '../fixture/release.js';
import { TestWorkload } from '../fixture/workload.js';
import { kstatusOf, looksAgain, pending, releaseWith, workflowOf } from './helpers.js';

async function kubectlWait({ fixture, ref }: TestRelease, condition: string, timeout: string): Promise<void> {
  const { kubeconfig, directory } = fixture.sandbox;
  const cluster = [
    '--kubeconfig',
    kubeconfig,
    '--cache-dir',
    join(directory, 'kubectl-cache'),
    '-n',
    fixture.namespace,
  ];
  const wait = ['wait', `batchrelease/${ref.name}`, `--for=condition=${condition}`, `--timeout=${timeout}`];
  await promisify(execFile)(await findProgram('kubectl'), [...cluster, ...wait]);
}

export function reporting(scenario: Scenario): void {
  scenario(
    'a release is Reconciling until it is Ready, and its timeline tells each step',
    async (fixture) => {
      const workload = await TestWorkload.pending(fixture, deployment);
      const metadata = { annotations: { [Control.soak]: '0s,1h' } };
      const release = await TestRelease.create(workload, { batchPartition: undefined, metadata });
      await release.reason('Soaking');
      await looksAgain(release);
      await release.annotate({ [Control.soak]: null });
      await kubectlWait(release, 'Ready', '120s');
      await workload.has({ v2: 10 });
      await release.completed();
      const states = release.versions.map((version) => kstatusOf(version).join()).filter(Boolean);
      assert.deepEqual(new Set(states.slice(0, -1)), new Set(['Reconciling']));
      assert.equal(states.at(-1), 'Ready');

      await workflowOf(release).result();
      const history = await workflowOf(release).fetchHistory();
      const summaries = (history.events ?? [])
        .filter((event) => event.activityTaskScheduledEventAttributes ?? event.timerStartedEventAttributes)
        .map(
          ({ userMetadata }) =>
            JSON.parse(Buffer.from(userMetadata?.summary?.data ?? []).toString() || '""') as string,
        );
      assert.ok(summaries.every(Boolean), summaries.join('\n'));
      assert.deepEqual(
        [...new Set(summaries.flatMap((summary) => /^Batch \S+ \d+ of 10 pods/.exec(summary)?.[0] ?? []))],
        ['Batch 1/3: 2 of 10 pods', 'Batch 2/3: 5 of 10 pods', 'Batch 3/3: 10 of 10 pods'],
      );
    },
  );

  scenario('kubectl wait tells an abort from a success', async (fixture) => {
    const release = await releaseWith(await pending(fixture, deployment), {});
    await release.batch(0);
    await release.annotate({ [Control.abort]: 'true' });
    await kubectlWait(release, 'Stalled', '120s');
    await assert.rejects(kubectlWait(release, 'Ready', '0s'), /condition not met|timed out/);
  });

  scenario('each change is one Event, however often the release looks', async (fixture) => {
    const release = await releaseWith(await pending(fixture, deployment), {});
    await release.reason('WaitingForApproval');
    await looksAgain(release);
    await release.annotate({ [Control.abort]: 'true' });
    await release.event('Aborted');
    await looksAgain(release);

    const fields = { 'involvedObject.uid': release.ref.uid };
    const told = await fixture.kube.list(events, { namespace: fixture.namespace, fields });
    assert.deepEqual([...new Set(told.map(({ type, reason }) => `${type} ${reason}`))].sort(), [
      'Normal Started',
      'Normal Upgrading',
      'Normal WaitingForApproval',
      'Warning Aborted',
      'Warning Aborting',
    ]);
    // A slow controller makes it leave a reason for WaitingForWorkload, and coming back is a change too.
    const reasons = release.versions.map((version) => conditionOf(version)?.reason);
    const changes = ['Started', ...reasons.filter((reason, index) => reason !== reasons[index - 1])];
    for (const { reason } of told) {
      const times = told.filter((event) => event.reason === reason).length;
      assert.ok(times <= changes.filter((each) => each === reason).length, `${times} Events say ${reason}`);
    }
  });
}
