import type { Scenario } from '../../support/fixture.js';
import { abort } from './abort.js';
import { badInput } from './bad-input.js';
import { deadlines } from './deadlines.js';
import { otherWriters } from './other-writers.js';
import { pauses } from './pauses.js';
import { reporting } from './reporting.js';

export function controlScenarios(scenario: Scenario): void {
  for (const group of [abort, otherWriters, deadlines, pauses, badInput, reporting]) group(scenario);
}
