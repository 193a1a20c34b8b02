import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import type { ConditionFields } from '../../src/api/conditions.js';
import { deployments } from '../../src/api/core/apps.js';
import type { KubeObject } from '../../src/api/core/meta.js';
import { maintenanceWindows } from '../../src/api/maintenance-window/wire.js';
import { metricChecks } from '../../src/api/metric-check/wire.js';
import { backups } from '../../src/api/ops-request/kubeblocks.js';
import { opsRequests } from '../../src/api/ops-request/wire.js';
import { runbooks } from '../../src/api/runbook/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { packageFile } from '../../src/sandbox/sandglass.js';
import { withVolume } from '../ops-request/scenarios/helpers.js';
import { eventually } from '../support/eventually.js';
import type { Fixture } from '../support/fixture.js';
import { type Scenario, TestRun } from './fixture.js';

/** Applies a file of `examples/runbooks`, all of whose objects that have a condition must turn Ready. */
async function accept(fixture: Fixture, file: string): Promise<void> {
  const text = await readFile(packageFile(`examples/runbooks/${file}.yaml`), 'utf8');
  for (const { kind, metadata } of await fixture.sandbox.apply(text, fixture.namespace)) {
    const resource = [runbooks, maintenanceWindows, metricChecks].find((each) => each.kind === kind);
    if (!resource) continue;
    const judged = await fixture.until<KubeObject & { status?: ConditionFields }>(
      resource,
      metadata,
      'to be judged',
      currentCondition,
    );
    assert.equal(currentCondition(judged)!.type, 'Ready', JSON.stringify(currentCondition(judged)));
  }
}

// A run checks its CronJobs and its requests before its first step, so each is started too.
export function examples(scenario: Scenario): void {
  scenario('the database upgrade is Ready, and a run asks for its approvals', async (fixture) => {
    await accept(fixture, 'database-upgrade');
    const parameters = { version: '17.5.0', image: 'example.com/shop:2' };
    const run = await TestRun.start(fixture, 'upgrade-orders', { parameters });
    assert.match((await run.asks('sign-off')).message!, /orders to 17\.5\.0.*0 of 2 approvals/);
  });

  scenario("the Secret's rotation is Ready, and a run takes up its fleet", async (fixture) => {
    const labels = { 'signs-sessions': 'true' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'busybox:1.36' }] } };
    await fixture.kube.create(deployments, {
      metadata: { namespace: fixture.namespace, name: 'cart', labels },
      spec: { replicas: 0, selector: { matchLabels: labels }, template },
    });
    await accept(fixture, 'secret-rotation');
    // Its window is open or closed as the day has it.
    await (await TestRun.start(fixture, 'rotate-keys')).step('cart · new-key', {});
  });

  scenario(
    'the weekly backup is Ready, and a run asks to restore the Backup that it has made',
    async (fixture) => {
      await fixture.cluster({ metadata: { name: 'orders' }, components: [withVolume()] });
      await accept(fixture, 'backup-drill');
      const run = await TestRun.start(fixture, 'orders-weekly');
      // The stand-in's Backups do not record their Cluster, so the Restore itself is refused.
      const restore = await eventually('a Restore', async () =>
        (await run.made(opsRequests)).find(({ spec }) => spec?.type === 'Restore'),
      );
      assert.equal(restore.spec!.restore!.backupName, run.name);
      assert.equal((await fixture.get(backups, run.name)).status?.phase, 'Completed');
    },
  );
}
