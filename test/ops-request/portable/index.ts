import type { Scenario } from '../fixture/fixture.js';
import { exposeScenarios } from './expose.js';
import { horizontalScalingScenarios } from './horizontal-scaling.js';
import { queueScenarios } from './queue.js';
import { rebuildScenarios } from './rebuild.js';
import { restartScenarios } from './restart.js';
import { stopStartScenarios } from './stop-start.js';
import { switchoverScenarios } from './switchover.js';
import { upgradeScenarios } from './upgrade.js';
import { verticalScalingScenarios } from './vertical-scaling.js';

/** The scenarios that hold for any `Backend`: they run against the stand-in and against the real KubeBlocks. */
export function portableScenarios(scenario: Scenario): void {
  restartScenarios(scenario);
  queueScenarios(scenario);
  stopStartScenarios(scenario);
  horizontalScalingScenarios(scenario);
  verticalScalingScenarios(scenario);
  rebuildScenarios(scenario);
  upgradeScenarios(scenario);
  exposeScenarios(scenario);
  switchoverScenarios(scenario);
}
