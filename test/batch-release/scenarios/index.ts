import type { Scenario } from '../../support/fixture.js';
import { admission } from './admission.js';
import { batches } from './batches.js';
import { blueGreen } from './blue-green.js';
import { canary } from './canary.js';
import { daemonSets } from './daemon-sets.js';
import { endings } from './endings.js';
import { managed } from './managed.js';
import { ownRecreate } from './own-recreate.js';
import { partition } from './partition.js';
import { readiness } from './readiness.js';
import { revisions } from './revisions.js';

export function releaseScenarios(scenario: Scenario): void {
  const kinds = [daemonSets, partition, canary, blueGreen, ownRecreate];
  const rules = [batches, readiness, revisions, managed, endings, admission];
  for (const group of [...kinds, ...rules]) group(scenario);
}
