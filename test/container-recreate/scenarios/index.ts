import { admission } from './admission.js';
import { agents } from './agents.js';
import { crashes } from './crashes.js';
import { drain } from './drain.js';
import { endings } from './endings.js';
import type { Scenario } from './fixture/fixture.js';
import { hooks } from './hooks.js';
import { outage } from './outage.js';
import { queue } from './queue.js';
import { restarts } from './restarts.js';
import { workflow } from './workflow.js';

export function restartScenarios(scenario: Scenario): void {
  // The longest waits come first, so that the rest runs beside them.
  const groups = [endings, crashes, outage, hooks, restarts, admission, drain, queue, agents, workflow];
  for (const group of groups) group(scenario);
}
