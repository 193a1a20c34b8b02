import { type Pod, pods } from '../../src/api/core/objects.js';
import { ignoring } from '../../src/kube/errors.js';
import { UNREADY } from '../batch-release/fixture/template.js';
import type { Action } from './action.js';
import { type Age, hasPods, pick } from './deletions.js';
import { isReleasing } from './delivery.js';
import type { Model } from './model.js';
import { isReady, versionOf } from './reading.js';
import { flawOf } from './state.js';
import { LONG_DEADLINE, type World } from './world.js';

// What goes wrong through no fault of a version.

const SHORT_DEADLINE_S = 1;
/** Leaves the operator time to act on a deadline, if it is going to. */
const TROUBLE_MS = 3000 * SHORT_DEADLINE_S;

export const loseDependency: Action = {
  name: 'lose a dependency for a while',
  needsRest: true,
  isPossible: hasPods,
  async run(model, world) {
    const victims = world.livePods.filter(isReady);
    const setUnready = async (isUnready: boolean) => {
      const metadata = { annotations: { [UNREADY]: String(isUnready) } };
      const patch = (pod: Pod) => ignoring(world.patch(pods, pod.metadata.name, { metadata }), 'NotFound');
      await Promise.all(victims.map(patch));
    };
    await during(victims, model, world, () => setUnready(true));
    await setUnready(false);
  },
};

export const LOSE_NODE = 'lose the node';

export function loseNode(age: Age): Action {
  return {
    name: `${LOSE_NODE} of the ${age} pod`,
    needsRest: true,
    isPossible: hasPods,
    async run(model, world) {
      const node = pick(world.livePods, age, versionOf)!.spec.nodeName!;
      const victims = world.livePods.filter(({ spec }) => spec.nodeName === node);
      await during(victims, model, world, () => world.hosts.lose(node, victims));
      if (model.setup.kind === 'DaemonSet') model.exposed.add(model.template);
      await world.hosts.replace(node);
      return `with ${victims.map(versionOf).join(', ')}`;
    },
  };
}

export const restartOperator: Action = {
  name: 'restart the operator',
  isPossible: () => true,
  run: async (_, world) => ((await world.cluster.restartOperator()) ? undefined : '(another seed just did)'),
};

/** Keeps the pods unready for longer than the deadline of a good version's release. */
async function during(victims: Pod[], model: Model, world: World, begin: () => Promise<void>): Promise<void> {
  const uids = victims.map(({ metadata }) => metadata.uid);
  for (const uid of uids) model.harmed.add(uid);
  await begin();
  await world.wait('the pods to turn unready', () =>
    world.livePods.every((pod) => !uids.includes(pod.metadata.uid) || !isReady(pod)),
  );
  if (!isReleasing(model) || flawOf(model.template)) return;
  await world.setDeadline(`${SHORT_DEADLINE_S}s`);
  const end = Date.now() + TROUBLE_MS;
  await world.wait('the deadline to be well past', () => Date.now() > end);
  await world.setDeadline(LONG_DEADLINE);
}
