import assert from 'node:assert/strict';
import { Control } from '../../../src/api/batch-release/wire.js';
import type { Fixture, Scenario } from '../../support/fixture.js';
import { rolling } from '../fixture/deployments.js';
import { deployment } from '../fixture/drivers.js';
import { TestWorkload } from '../fixture/workload.js';
import { kstatusOf, looksAgain, messageOf, releaseWith } from './helpers.js';

const strategy = rolling(1, 0);

/** A release in its first batch, whose hold a tool undoes with `spec` until the release gives way. */
async function fight(fixture: Fixture, spec: { strategy: typeof strategy; paused?: boolean }) {
  const workload = await TestWorkload.pending(fixture, deployment, { replicas: 6, spec: { strategy } });
  const release = await releaseWith(workload, {});
  await release.batch(0);
  const pods = workload.record();
  for (let round = 0; round < 3; round++) {
    await workload.until('to be held', (now) => now.spec.strategy?.type === 'Recreate');
    await workload.patch({ spec }, 'gitops');
  }
  const conflict = await release.reason('FieldConflict');
  assert.match(messageOf(conflict), /^Field manager "gitops" keeps putting back .* rollingStyle Canary/);
  assert.deepEqual(kstatusOf(conflict), ['Stalled']);
  return { workload, release, pods };
}

export function otherWriters(scenario: Scenario): void {
  scenario(
    'a manager that keeps resuming the Deployment is named and left to it, with no outage',
    async (fixture) => {
      const spec = { strategy, paused: false };
      const { workload, release, pods } = await fight(fixture, spec);
      await looksAgain(release);
      const { generation } = (await workload.patch({ spec }, 'gitops')).metadata;
      await workload.settles({ v2: 6 });
      await looksAgain(release);
      const after = await workload.read();
      assert.deepEqual([after.spec.paused, after.spec.strategy], [undefined, strategy]);
      // The Deployment's own controller may add one, for its revision annotation.
      assert.ok((after.metadata.generation ?? 0) <= (generation ?? 0) + 1);
      assert.equal(pods.fewestReady, 6);
    },
  );

  scenario(
    'a manager that keeps putting back the strategy is named, and a retry takes over again',
    async (fixture) => {
      const { workload, release, pods } = await fight(fixture, { strategy });
      await looksAgain(release);
      assert.deepEqual((await workload.read()).spec.strategy, strategy);

      await release.annotate({ [Control.retry]: '1' });
      await release.reason('WaitingForApproval');
      assert.equal((await workload.read()).spec.strategy?.type, 'Recreate');
      assert.equal(pods.fewestReady, 6);
    },
  );
}
