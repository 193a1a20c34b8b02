import assert from 'node:assert/strict';
import type { ReleaseRecord } from '../../../src/api/batch-release/record.js';
import { Control } from '../../../src/api/batch-release/wire.js';
import { deployments } from '../../../src/api/core/apps.js';
import { conditionOf } from '../../batch-release/fixture/release.js';
import { eventually } from '../../support/eventually.js';
import { abort, endsWith, hasReached, startRelease } from '../fixture/release.js';
import { CANARY_ONLY } from '../fixture/servers.js';
import type { TrafficScenario } from './setting.js';

type Stages = Record<string, (record: ReleaseRecord) => unknown>;

const WAY_UP: Stages = {
  'as a weight is on its way': ({ routing }) => routing?.weight === 50,
  'as the new pod joins the route': ({ routing }) => routing?.weight === 0,
  'before the first new pod': ({ routing }) => routing?.main,
};

const PROMOTION: Stages = {
  'as the route is restored': ({ routing }) => routing?.stage === 'Restoring',
  'once the promoted pods have the requests': ({ routing }) => routing?.drain,
  'as a promotion moves the last requests': ({ routing }) =>
    routing?.stage === 'Promoting' && routing.weight === 100,
};

export function abortScenarios(scenario: TrafficScenario): void {
  for (const [when, holds] of Object.entries(PROMOTION)) {
    scenario(`an abort fails no request ${when}`, async ({ createApp }) => {
      const app = await createApp();
      await app.client();
      const release = await startRelease(app, { weights: [0] }, { batchPartition: undefined });
      await hasReached(release, holds);
      await release.annotate({ [Control.abort]: 'true' });
      // These stages pass by themselves, so on a very busy machine the promotion may win.
      const ended = await release.until('to end', (now) =>
        ['Aborted', 'Promoted'].includes(conditionOf(now)?.reason ?? ''),
      );
      await endsWith(app, ended.status?.phase === 'Completed' ? 'v2' : 'v1');
    });
  }

  scenario(
    'an abort in the hand-back, with no stable pod left, fails no request',
    async ({ createApp, fixture }) => {
      const app = await createApp({ replicas: 2 });
      const strategy = { rollingUpdate: { maxSurge: 0, maxUnavailable: '100%' } };
      await fixture.patch(deployments, app.name, { spec: { strategy } });
      const client = await app.client();
      const release = await startRelease(
        app,
        { weights: [100] },
        { version: CANARY_ONLY, batchPartition: undefined },
      );
      await eventually('the stable pods to go', () => app.pods('v1').length === 0, fixture.extraWaitMs);
      await client.splits({ [CANARY_ONLY]: 100 });
      await abort(release);
      await endsWith(app, 'v1', 2);
    },
  );

  for (const [when, holds] of Object.entries(WAY_UP)) {
    scenario(`an abort fails no request ${when}`, async ({ createApp }) => {
      const app = await createApp();
      await app.client();
      const [stable] = app.pods();
      const release = await startRelease(app, { weights: [50] });
      await hasReached(release, holds);
      await abort(release);
      await endsWith(app, 'v1');
      assert.equal(app.pods()[0]?.metadata.uid, stable?.metadata.uid);
    });
  }
}
