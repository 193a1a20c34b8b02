import { concurrently } from '../support/concurrently.js';
import { Cluster } from './cluster.js';
import { play } from './play.js';
import { scriptOf } from './script.js';
import { seedsOf, titleOf } from './setup.js';

/** A seed mostly waits, and this many keep two cores busy. */
const AT_ONCE = 10;

describe('A workload under a policy keeps the five rules through random events', () => {
  const test = concurrently(AT_ONCE);
  let cluster: Cluster | undefined;

  before(async () => {
    cluster = await Cluster.start();
  });
  after(() => cluster?.sandbox.stop());

  for (const seed of new Set(seedsOf(process.env.SEEDS ?? '1-6'))) {
    const script = scriptOf(seed);
    test(`seed ${seed}: ${titleOf(script.setup)}`, () => play(cluster!, script));
  }
});
