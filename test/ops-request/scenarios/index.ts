import { portableScenarios } from '../portable/index.js';
import { admission } from './admission.js';
import { specAtTurn } from './at-turn.js';
import { customs } from './custom.js';
import { delegated } from './delegated.js';
import { fromBackup } from './from-backup.js';
import type { Scenario } from './helpers.js';
import { otherWriters } from './other-writers.js';
import { outcomes } from './outcomes.js';
import { queueing } from './queueing.js';
import { rebuilds } from './rebuild.js';
import { restarts } from './restarts.js';
import { restores } from './restore.js';
import { shardings } from './shardings.js';
import { volumes } from './volumes.js';
import { waits } from './waits.js';

export function opsScenarios(scenario: Scenario, operatorLog: () => string): void {
  // The longest come first, so that the rest runs beside them.
  restarts(scenario);
  waits(scenario);
  customs(scenario, operatorLog);
  const types = [rebuilds, restores, shardings, portableScenarios, fromBackup, volumes, delegated];
  for (const group of [...types, otherWriters, specAtTurn, queueing, outcomes, admission]) group(scenario);
}
