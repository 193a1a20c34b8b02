import fc from 'fast-check';
import { type Action, Command, type Pace } from './action.js';
import { deleteCanary, deletePod, deleteRelease, deleteReplicaSet, recreatePolicy } from './deletions.js';
import * as delivery from './delivery.js';
import type { Model } from './model.js';
import { type Setup, setups, sizes, withTraffic } from './setup.js';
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

type Weighted = [number, fc.Arbitrary<Action>][];

/** These can happen at any time. */
const MISHAPS: Weighted = [
  [4, just(delivery.reapply)],
  [7, sizes.map(delivery.scale)],
  [4, just(delivery.scale(0))],
  [4, ages.map(deletePod)],
  [5, ages.map(deleteReplicaSet)],
  [3, just(recreatePolicy)],
  [3, just(loseDependency)],
  [2, ages.map(loseNode)],
];

/** Those that are seldom possible weigh more. A restart slows every seed that is running. */
const WEIGHTED: Weighted = [
  [30, just(delivery.apply())],
  [24, fc.constantFrom('unready', 'missing').map(delivery.apply)],
  [14, just(delivery.revert)],
  [14, just(delivery.revertPromoted)],
  [40, just(delivery.applyRejected)],
  [36, just(delivery.approve)],
  [20, just(delivery.abort)],
  [40, just(delivery.missDeadline)],
  [24, just(deleteCanary)],
  [18, just(deleteRelease)],
  [1, just(restartOperator)],
  ...MISHAPS,
  ...MISHAPS.map(([weight, arbitrary]): Weighted[0] => [3 * weight, arbitrary.map(whileUnreleased)]),
];

/** A mishap tells most while the template is pending or rejected. */
function whileUnreleased(action: Action): Action {
  return { ...action, isPossible: (model) => model.isUnreleased && action.isPossible(model) };
}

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
  const [script] = fc.sample(fc.noBias(fc.record({ setup: setups(seed), commands })), {
    seed,
    numRuns: 1,
  });
  const losesNodes = [...script!.commands].some((each) => String(each).startsWith(LOSE_NODE));
  return { seed, setup: withTraffic(script!.setup, seed), commands: script!.commands, losesNodes };
}
