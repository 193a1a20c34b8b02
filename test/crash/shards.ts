import { WRITE_FAULTS } from './faults.js';
import { OUTAGES } from './outages.js';
import { SCENARIOS } from './scenarios/index.js';

/** A part of the sweep that needs one sandbox: each of these faults, in each of these scenarios. */
export interface Shard {
  isLegacy: boolean;
  scenarios: string[];
  faults: string[];
}

// A shard should take at most 15 minutes on two cores.
const SCENARIOS_IN_A_SHARD = 3;
const OUTAGES_IN_A_SHARD = 2;

/** An outage mostly waits, and meets many scenarios at once, so outages have shards of their own. */
export const SHARDS: Shard[] = [false, true].flatMap((isLegacy) => {
  const all = Object.keys(SCENARIOS).filter((name) => (SCENARIOS[name]!.isLegacy ?? false) === isLegacy);
  return [
    ...deal(all, SCENARIOS_IN_A_SHARD).map((scenarios) => ({
      isLegacy,
      scenarios,
      faults: [...WRITE_FAULTS],
    })),
    ...deal(Object.keys(OUTAGES), OUTAGES_IN_A_SHARD).map((faults) => ({ isLegacy, scenarios: all, faults })),
  ];
});

/** As cards are dealt, since neighbours in a list cost about the same. */
function deal<T>(items: T[], most: number): T[][] {
  const hands = Math.ceil(items.length / most);
  return Array.from({ length: hands }, (_, hand) => items.filter((_, index) => index % hands === hand));
}
