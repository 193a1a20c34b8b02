import assert from 'node:assert/strict';
import type { Pod } from '../../src/api/core/objects.js';
import { mostPods } from './always.js';
import { NAME } from './manifest.js';
import type { Model } from './model.js';
import { isLive, isReady, measurement, ownerOf, verdictOf, versionOf } from './reading.js';
import { flawOf, isPending, shareOf, type State, stopOf } from './state.js';
import { checkRoute, findBreach } from './traffic.js';
import type { World } from './world.js';

// The rules that hold at rest.

/** A state that is only passed through is no rest. */
const QUIET_MS = 300;

const CAUSES = { unready: /pod \S+ is not ready|unready status/, missing: /ImagePullBackOff|pulling image/ };

/** Waits until the namespace rests in a state that the model allows, or until `isEnough`. */
export async function untilRest(model: Model, world: World, isEnough = () => false): Promise<void> {
  if (model.isAtRest) return;
  await world.wait('a rest', async () => {
    if (isEnough()) return true;
    if (Date.now() - world.changedAt < QUIET_MS) throw new Error('objects keep changing');
    const problems = model.outcomes.map((state) => problemWith(state, model, world));
    const matching = model.outcomes.filter((_, index) => problems[index] === undefined);
    if (matching.length === 0) throw new Error([...new Set(problems)].join('; or else '));
    const { changes } = world;
    if (!(await world.isCurrent()) || world.changes !== changes) throw new Error('a watch is behind');

    const breach = world.network && findBreach(model, world.network);
    if (breach) {
      world.fail(breach);
      return false;
    }
    model.rest(matching, measurement(world.livePods));
    return true;
  });
}

function problemWith(state: State, model: Model, world: World): string | undefined {
  try {
    checkObjects(world);
    checkPods(state, model, world);
    checkPolicy(state, model, world);
    if (world.network) checkRoute(state, model, world.network);
    return undefined;
  } catch (error) {
    if (error instanceof assert.AssertionError) return error.message;
    throw error;
  }
}

function checkObjects(world: World): void {
  for (const object of [world.workload, world.policy, world.release ?? world.policy]) {
    const isSeen = object && object.status?.observedGeneration === object.metadata.generation;
    assert.ok(isSeen, `the status of ${object?.kind ?? 'an object'} is behind its spec`);
  }
  const all = [world.pods, world.replicaSets, world.workloads, world.releases];
  const lingering = all.flatMap((watch) => [...watch.stored()]).find((object) => !isLive(object));
  assert.ok(!lingering, `${lingering?.metadata.name ?? ''} is still being deleted`);
}

function checkPods(state: State, model: Model, world: World): void {
  const { template, stable, replicas } = state;
  const { setup, limits } = model;
  const pods = world.livePods;
  const counts = measurement(pods);
  const has = `the pods are ${JSON.stringify(counts)}`;
  const unready = pods.find((pod) => !isReady(pod) && !flawOf(versionOf(pod)));
  assert.ok(!unready, `pod ${unready?.metadata.name ?? ''} is not ready`);

  if (!isPending(state) || replicas === 0) {
    const expected = setup.ordered && flawOf(stable) ? Math.min(1, replicas) : replicas;
    const isStable =
      pods.length >= expected && pods.length <= replicas && (counts[stable] ?? 0) === pods.length;
    assert.ok(isStable, `${has}, and should be ${replicas} of ${stable}`);
    assert.ok(replicas === 0 || world.canaries.length === 0, 'a canary is left');
    return;
  }

  const share = shareOf(state, setup);
  assert.ok((counts[template] ?? 0) >= share, `rule 4: ${has}, and ${template} is due ${share}`);
  for (const [version, count] of Object.entries(counts)) {
    const limit = version === template && !flawOf(stable) ? state.given : (limits.get(version) ?? 0);
    assert.ok(count <= limit, `rule 2: ${has}, and ${version} may have ${limit}`);
  }
  const own = pods.filter((pod) => !isCanary(model, pod));
  const isBlocked = setup.ordered === true && !pods.every(isReady);
  assert.ok(isBlocked || own.length >= replicas, `rule 1: ${has}, and there should be ${replicas}`);
  assert.ok(
    isBlocked || own.length <= mostPods(model, replicas),
    `rule 1: ${has}, which is beyond the surge`,
  );
  if (setup.style) {
    const kept = own.filter((pod) => versionOf(pod) !== template).length;
    assert.ok(kept >= replicas, `rule 1: ${has}, and ${setup.style} keeps all ${replicas} old ones`);
  }
}

function checkPolicy(state: State, model: Model, world: World): void {
  const { template, stable, replicas } = state;
  const { policy, release, revisions, workload } = world;
  const { reason, message } = verdictOf(policy);
  const says = `the policy says ${reason} (${message})`;
  const expect = (...reasons: string[]) =>
    assert.ok(reasons.includes(reason) && message, `${says}, and should say ${reasons.join(' or ')}`);

  if (!isPending(state)) {
    // After a rollback that wrote the stable template back, a revert is no change to see.
    const hasStable = versionOf(workload!.spec.template) === stable;
    const mayBeWrittenBack = state.rejected !== undefined && hasStable && model.setup.kind !== 'Deployment';
    // With pods missing from the start, it has no stable revision yet.
    const flaw = flawOf(stable);
    if (flaw && reason === 'WaitingForPods') {
      assert.ok(CAUSES[flaw].test(message), `rule 5: ${says}`);
      return;
    }
    if (mayBeWrittenBack) expect('Rejected', 'UpToDate');
    else expect(template === stable ? 'UpToDate' : 'Rejected');
    if (reason === 'UpToDate')
      assert.ok(policy?.status?.stableRevision === revisions.get(stable), `${says}, but ${stable} is stable`);
    return;
  }

  assert.ok(policy?.status?.currentRevision === revisions.get(template), `${says}, of another version`);
  if (replicas === 0) {
    expect('WaitingForPods');
    return;
  }
  const stop = stopOf(state, model.setup)!;
  assert.ok(
    release?.status?.canaryStatus?.currentBatch === stop - 1,
    `${says}, and should be at batch ${stop}`,
  );
  const flaw = flawOf(template);
  if (!flaw) {
    expect('WaitingForApproval');
    assert.ok(verdictOf(release).reason === 'WaitingForApproval', 'the release does not wait for approval');
    return;
  }
  for (const each of [release.status.message ?? '', message])
    assert.ok(CAUSES[flaw].test(each), `rule 5: "${each}" does not say why ${template} is stuck`);
}

/** Kubernetes names a ReplicaSet after its Deployment. */
function isCanary({ setup }: Model, pod: Pod): boolean {
  const own = `${NAME}-${pod.metadata.labels?.['pod-template-hash'] ?? ''}`;
  return setup.style === 'Canary' && ownerOf(pod).name !== own;
}
