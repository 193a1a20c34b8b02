import type { Scenario } from '../../support/fixture.js';
import { abortScenarios } from './abort.js';
import { blueGreenScenarios } from './blue-green.js';
import { managerScenarios } from './manager.js';
import { releaseScenarios } from './releases.js';

/** They run beside the stand-in, and beside the real kruise-manager. */
export function kruiseScenarios(scenario: Scenario): void {
  const groups = [managerScenarios, releaseScenarios, blueGreenScenarios, abortScenarios];
  for (const group of groups) group(scenario);
}
