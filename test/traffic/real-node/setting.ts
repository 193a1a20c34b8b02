import type { Gateway } from '../../../src/sandbox/gateway/gateway.js';
import type { Fixture, Scenario } from '../../support/fixture.js';
import type { AppOptions, TestApp } from '../fixture/app.js';

/** All scenarios share one namespace, one operator and one gateway. */
export interface Setting {
  fixture: Fixture;
  gateway: Gateway;
  /** With a name of its own. Its clients stop with the scenario. */
  createApp: (options?: AppOptions) => Promise<TestApp>;
  /** For the last scenario: resolves once all others have ended. */
  untilAlone: () => Promise<unknown>;
}

export type TrafficScenario = Scenario<Setting>;
