import assert from 'node:assert/strict';
import { sandglass } from '../../cli/run.js';
import { PATIENCE_MS } from '../../support/eventually.js';
import type { TestApp } from '../fixture/app.js';
import { endsWith, policyOver } from '../fixture/release.js';
import type { TrafficScenario } from './setting.js';

async function succeeds({ fixture, name }: TestApp, command: string, ...flags: string[]): Promise<void> {
  const args = [command, `deployment/${name}`, '--namespace', fixture.namespace, ...flags];
  const { code, stdout, stderr } = await sandglass(
    args,
    { KUBECONFIG: fixture.sandbox.kubeconfig },
    2 * PATIENCE_MS,
  );
  assert.equal(code, 0, stdout + stderr);
}

export function commandScenarios(scenario: TrafficScenario): void {
  scenario(
    '`promote --now` skips no wait of the routes, and `wait` ends with every request on the new version',
    async ({ createApp }) => {
      const app = await createApp();
      const [client, policy] = [await app.client(), await policyOver(app, { soak: '1h' })];
      await app.change('v2');
      await (await policy.release(1)).reason('Soaking');
      await client.splits({ v1: 50, v2: 50 });
      await succeeds(app, 'promote', '--now', '--reason', 'checkout is down');
      await succeeds(app, 'wait');
      await client.splits({ v2: 100 });
      await policy.rests('Promoted');
      await endsWith(app, 'v2');
    },
  );

  scenario('`undo` in mid-release returns the requests, and then the pods', async ({ createApp }) => {
    const app = await createApp();
    const [client, policy] = [await app.client(), await policyOver(app)];
    await app.change('v2');
    await policy.reason('WaitingForApproval');
    await client.splits({ v1: 50, v2: 50 });
    await succeeds(app, 'undo');
    await client.splits({ v1: 100 });
    await policy.reason('Rejected');
    await endsWith(app, 'v1');
  });
}
