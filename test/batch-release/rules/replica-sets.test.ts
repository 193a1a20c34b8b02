import assert from 'node:assert/strict';
import fc from 'fast-check';
import type { Deployment, ReplicaSet } from '../../../src/api/core/apps.js';
import { rollingLimits } from '../../../src/domain/workloads/arithmetic.js';
import { moveReplicas } from '../../../src/domain/workloads/replica-sets.js';
import { forAll } from '../../support/property.js';

/** A ReplicaSet as a model: it has `size` pods, of which `ready` are available. */
interface Pods {
  size: number;
  ready: number;
}

const metadata = (name: string) => ({ name, uid: name, resourceVersion: '1', creationTimestamp: '' });
const template = (image: string) => ({ spec: { containers: [{ name: 'app', image }] } });

function replicaSet(name: string, { size, ready }: Pods): ReplicaSet {
  const spec = { replicas: size, selector: {}, template: template(name) };
  return { metadata: metadata(name), spec, status: { replicas: size, availableReplicas: ready } };
}

/** Applies one round of moves to the model. Resolves to whether there were any. */
function round(
  sets: Record<'old' | 'new', Pods>,
  replicas: number,
  goal: number,
  surge: number,
  unavailable: number,
) {
  const deployment: Deployment = {
    metadata: metadata('web'),
    spec: { replicas, selector: {}, template: template('new') },
  };
  const changes = moveReplicas({
    deployment,
    limits: rollingLimits(surge, unavailable, replicas),
    favoured: replicaSet('new', sets.new),
    others: [replicaSet('old', sets.old)],
    goal,
  });
  for (const change of changes) {
    assert.equal(change.do, 'update');
    const pods = sets[change.from.metadata.name as 'old' | 'new'];
    pods.size = (change.to as ReplicaSet).spec.replicas!;
    pods.ready = Math.min(pods.ready, pods.size);
  }
  return changes.length > 0;
}

const moves = fc.integer({ min: 1, max: 40 }).chain((replicas) =>
  fc.record({
    replicas: fc.constant(replicas),
    from: fc.integer({ min: 0, max: replicas }),
    goal: fc.integer({ min: 0, max: replicas }),
    surge: fc.integer({ min: 0, max: 5 }),
    unavailable: fc.integer({ min: 0, max: 5 }),
    pace: fc.integer({ min: 1, max: 6 }),
  }),
);

describe('moving pods between ReplicaSets', () => {
  it('reaches the goal from any split, within surge and availability at every round', () => {
    forAll(moves, ({ replicas, from, goal, surge, unavailable, pace }) => {
      const sets = {
        old: { size: replicas - from, ready: replicas - from },
        new: { size: from, ready: from },
      };
      const limits = rollingLimits(surge, unavailable, replicas);
      for (let rounds = 0; rounds < 10 * replicas; rounds++) {
        round(sets, replicas, goal, surge, unavailable);
        // An empty ReplicaSet gets its first pod even with no surge.
        assert.ok(sets.old.size + sets.new.size <= replicas + Math.max(limits.surge, 1));
        assert.ok(sets.old.ready + sets.new.ready >= replicas - limits.unavailable);
        for (const pods of [sets.old, sets.new]) pods.ready = Math.min(pods.ready + pace, pods.size);
      }
      assert.deepEqual([sets.new.size, sets.old.size], [goal, replicas - goal]);
    });
  });

  it('gives up no more availability than allowed for new pods that never get ready', () => {
    forAll(moves, ({ replicas, goal, surge, unavailable }) => {
      const sets = { old: { size: replicas, ready: replicas }, new: { size: 0, ready: 0 } };
      let rounds = 0;
      while (round(sets, replicas, goal, surge, unavailable)) assert.ok(rounds++ < 100);
      assert.ok(sets.old.ready >= replicas - rollingLimits(surge, unavailable, replicas).unavailable);
    });
  });

  it('makes room for a third version by taking a pod that does not serve, wherever it is', () => {
    const changes = moveReplicas({
      deployment: {
        metadata: metadata('web'),
        spec: { replicas: 2, selector: {}, template: template('v3') },
      },
      limits: rollingLimits(1, 0, 2),
      favoured: undefined,
      others: [replicaSet('v1', { size: 1, ready: 0 }), replicaSet('v2', { size: 2, ready: 2 })],
      goal: 1,
    });
    assert.deepEqual(
      changes.map(
        (change) =>
          change.do === 'update' && [change.to.metadata.name, (change.to as ReplicaSet).spec.replicas],
      ),
      [['v1', 0]],
    );
  });

  it('after scaling, the sizes come from the goal and not from what was there', () => {
    forAll(
      fc.tuple(moves, fc.nat(60), fc.nat(60)),
      ([{ replicas, goal, surge, unavailable }, old, updated]) => {
        const sets = { old: { size: old, ready: old }, new: { size: updated, ready: updated } };
        for (let rounds = 0; round(sets, replicas, goal, surge, unavailable); rounds++) {
          assert.ok(rounds < 500);
          for (const pods of [sets.old, sets.new]) pods.ready = pods.size;
        }
        assert.deepEqual([sets.new.size, sets.old.size], [goal, replicas - goal]);
      },
    );
  });
});
