import fc from 'fast-check';
import { type Action, Command, type Pace } from './action.js';
import { deleteCanary, deletePod, deleteRelease, deleteReplicaSet, recreatePolicy } from './deletions.js';
import * as delivery from './delivery.js';
import type { Model } from './model.js';
import { type Setup, setups, sizes } from './setup.js';
import { LOSE_NODE, loseDependency, loseNode, restartOperator } from './trouble.js';
import type { World } from './world.js';

/** All that a seed decides. */
export interface Script {
  seed: number;
  setup: Setup;
  commands: Iterable<fc.AsyncCommand<Model, World>>;
  losesNodes: boolean;
}

/** Most are not possible when their turn comes, so many more are drawn than run. */
const DRAWN = { fewest: 30, most: 40 };

const ages = fc.constantFrom('oldest', 'newest');
const just = (action: Action) => fc.constant(action);

/** Those that are seldom possible weigh more. A restart slows every seed that is running. */
const WEIGHTED: [number, fc.Arbitrary<Action>][] = [
  [30, just(delivery.apply())],
  [24, fc.constantFrom('unready', 'missing').map(delivery.apply)],
  [14, just(delivery.revert)],
  [10, just(delivery.revertPromoted)],
  [40, just(delivery.applyRejected)],
  [6, just(delivery.reapply)],
  [14, sizes.map(delivery.scale)],
  [6, just(delivery.scale(0))],
  [36, just(delivery.approve)],
  [18, just(delivery.abort)],
  [40, just(delivery.missDeadline)],
  [8, ages.map(deletePod)],
  [10, ages.map(deleteReplicaSet)],
  [24, just(deleteCanary)],
  [16, just(deleteRelease)],
  [7, just(recreatePolicy)],
  [6, just(loseDependency)],
  [4, ages.map(loseNode)],
  [1, just(restartOperator)],
];

const actions = fc.oneof(...WEIGHTED.map(([weight, arbitrary]) => ({ weight, arbitrary })));
const paces = fc.oneof<fc.WeightedArbitrary<Pace>[]>(
  { weight: 2, arbitrary: fc.constant('rest') },
  { weight: 1, arbitrary: fc.nat(15) },
);

export function scriptOf(seed: number): Script {
  const command = fc.tuple(actions, paces).map(([action, pace]) => new Command(action, pace));
  const commands = fc
    .commands<Model, World, false>([command], { maxCommands: DRAWN.most, size: 'max' })
    .filter((drawn) => [...drawn].length >= DRAWN.fewest);
  const [script] = fc.sample(fc.record({ setup: setups(seed), commands }), {
    seed,
    numRuns: 1,
    unbiased: true,
  });
  const losesNodes = [...script!.commands].some((each) => String(each).startsWith(LOSE_NODE));
  return { seed, ...script!, losesNodes };
}
