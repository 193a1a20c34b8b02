import fc from 'fast-check';
import { messageOf } from '../../src/kube/errors.js';
import { type Action, Command } from './action.js';
import { watchRules } from './always.js';
import type { Cluster } from './cluster.js';
import { apply, approve, missDeadline, scale } from './delivery.js';
import { Model } from './model.js';
import { isReady } from './reading.js';
import { report } from './report.js';
import { untilRest } from './rest.js';
import type { Script } from './script.js';
import { World } from './world.js';

/** Runs one seed in a namespace of its own. */
export function play(cluster: Cluster, script: Script): Promise<void> {
  const model = new Model(script.setup);
  return new World(cluster, script.setup, script).use(async (world) => {
    try {
      await begin(model, world);
      await fc.asyncModelRun(() => ({ model, real: world }), script.commands);
      await end(model, world);
    } catch (error) {
      // It may be keeping the operator busy.
      if (world.workload) world.own(world.resource, world.workload);
      throw new Error(`${messageOf(error)}\n${report(script.seed, model, world)}`, { cause: error });
    }
  });
}

async function begin(model: Model, world: World): Promise<void> {
  const workload = await world.applyFromGit(model.template, model.replicas);
  // Each change to a node would wake it.
  if (model.setup.kind === 'DaemonSet') world.own(world.resource, workload);
  await world.wait(
    'the first pods',
    () =>
      world.livePods.filter((pod) => isReady(pod) || model.mayHaveBadStable).length ===
      (model.mayHaveBadStable && model.setup.ordered ? 1 : model.replicas),
  );
  watchRules(model, world);
  await world.createPolicy();
  world.revisions.set(model.template, world.policy!.status!.currentRevision!);
  model.isAtRest = false;
  await untilRest(model, world);
}

/** Whatever the commands have left, a bad version is rejected and a fix gets through. */
async function end(model: Model, world: World): Promise<void> {
  const run = (action: Action) => new Command(action, 'rest').run(model, world);
  await untilRest(model, world);
  if (model.replicas === 0) await run(scale(model.setup.replicas));
  await run(missDeadline);
  await run(apply());
  while (approve.isPossible(model)) await run(approve);
}
