import assert from 'node:assert/strict';
import { Control } from '../../src/api/batch-release/wire.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { templateOf } from '../batch-release/fixture/template.js';
import { approve } from '../release-policy/fixture.js';
import type { Fixture } from '../support/fixture.js';
import { CANARY, type Case, DAEMON_SET, ORDERED_SET, PLAIN } from './subjects.js';

interface ResourceQuota extends KubeObject {
  spec: { hard: { pods: string } };
  status?: { hard?: { pods?: string } };
}

const quotas: ApiResource<ResourceQuota> = {
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  plural: 'resourcequotas',
  namespaced: true,
};

const OVER_QUOTA = /exceeded quota: room/;

/** Resolves once it is enforced. */
async function limitPods(fixture: Fixture, count: number): Promise<void> {
  const pods = String(count);
  const metadata = { namespace: fixture.namespace, name: 'room' };
  await fixture.kube.apply(quotas, { metadata, spec: { hard: { pods } } }, 'admin');
  await fixture.until(quotas, 'room', `to allow ${pods}`, ({ status }) => status?.hard?.pods === pods);
}

export function waitsNameCauses(rule: Case): void {
  for (const count of [3, 4]) {
    rule(
      PLAIN,
      `a release fits a quota of ${count} pods, as a rolling update does`,
      async (start, fixture) => {
        const app = await start();
        await limitPods(fixture, count);
        await approve(await app.firstBatch());
        await app.policy.rests('Promoted');
        await app.workload.settles({ v2: 2 });
      },
    );
  }

  // A canary needs room for 3 in its first batch, for 4 in its last, and for more to be promoted.
  for (const [subject, count, when] of [
    [PLAIN, 2, 'a batch'],
    [CANARY, 3, 'a batch'],
    [CANARY, 4, 'the promotion'],
  ] as const) {
    rule(subject, `a quota of ${count} pods that holds up ${when} is named`, async (start, fixture) => {
      const app = await start({ policy: { approveAfter: [] } });
      await limitPods(fixture, count);
      await app.workload.change('v2');
      await app.says(OVER_QUOTA);
      await (
        await app.policy.release(1)
      ).until('to name it', ({ status }) => OVER_QUOTA.test(status?.message ?? ''));
      await limitPods(fixture, 10);
      await app.policy.rests('Promoted');
    });
  }

  rule(ORDERED_SET, 'a quota that holds up a rollback is named', async (start, fixture) => {
    const app = await start();
    const release = await app.firstBatch();
    await limitPods(fixture, 1);
    await release.annotate({ [Control.abort]: 'true' });
    assert.equal((await app.says(OVER_QUOTA)).reason, 'Aborting');
    await limitPods(fixture, 10);
    await app.isBack();
  });

  rule(PLAIN, "the scheduler's words are passed on", async (start) => {
    const app = await start();
    const template = templateOf(app.workload.name, 'v2', { nodeSelector: { disk: 'none' } });
    await app.workload.patch({ spec: { template } });
    await app.says(/didn't match Pod's node affinity\/selector/);
  });

  rule(DAEMON_SET, "the kubelet's words are passed on", async (start) => {
    const app = await start();
    await app.workload.change('missing');
    await app.says(/Back-off pulling image "app:missing"/);
  });
}
