import assert from 'node:assert/strict';
import { RouteMark } from '../../../src/api/batch-release/traffic.js';
import { DoomedOperator } from '../../crash/traffic/operator.js';
import { prepareRelease } from '../../crash/traffic/release.js';
import { Fixture } from '../../support/fixture.js';
import { TestApp } from '../fixture/app.js';
import type { TrafficScenario } from './setting.js';

/** Two of the kills of `npm run test:crash-traffic`. */
export function killScenarios(scenario: TrafficScenario): void {
  scenario(
    'no request fails with the operator killed as it gives a weight, and as it takes it back',
    ({ fixture, gateway }) =>
      new Fixture(fixture.sandbox).use(async (own) => {
        const [app, operator] = await Promise.all([TestApp.create(own, gateway), DoomedOperator.start(own)]);
        const release = await prepareRelease(app, operator, { style: 'Canary', isAborted: true });
        operator.diesAt = ({ body }) =>
          body.includes(`"${RouteMark.weight}":`) && !body.includes(`"${RouteMark.weight}":"0"`);
        await release();
        assert.equal(operator.kills, 2);
      }),
  );
}
