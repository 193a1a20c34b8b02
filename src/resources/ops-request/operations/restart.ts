import { type Pod, pods } from '../../core/objects.js';
import { SECOND, timestamp } from '../../core/time.js';
import type { Scene } from '../scene.js';
import { trackRolling } from '../tracking.js';
import { Annotation } from '../wire.js';
import { namedIn, namesOf, ofPods, type Operation, UP } from './operation.js';

/** KubeBlocks replaces a component's pods when the time in its restart annotation changes. */
export const restart: Operation = {
  field: 'restart',
  startCondition: { type: 'Restarting', reason: 'RestartStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  components: (orders) => namedIn('restart', orders.restart),
  supersedes: ({ type }) => type === 'Restart',

  async remember(scene) {
    // Two restarts within one second must still differ.
    const previous = namesOf(scene.orders.restart).map((name) =>
      stampIn(scene.target(name).spec.annotations),
    );
    const stamp = timestamp(Math.max(scene.startedAt, ...previous.map((time) => time + SECOND)));
    return { stamp, existing: (await scene.owned(pods)).map(identityOf) };
  },

  write: (scene) => ({
    changes: scene.editCluster((target) => {
      const stamp = stampOf(scene);
      for (const { spec } of namesOf(scene.orders.restart).map(target)) {
        if (stampIn(spec.annotations) >= stamp) continue;
        spec.annotations = { ...spec.annotations, [Annotation.restart]: timestamp(stamp) };
      }
    }),
  }),

  track: (scene) =>
    ofPods(namesOf(scene.orders.restart), async (name) => {
      const target = scene.target(name);
      const rolling = { done: 'restarted', isApplied: (pod: Pod) => isRestarted(scene, pod) };
      return trackRolling(scene, target, await scene.instances(target), rolling);
    }),
};

/** Identity decides where we know it. A request that upstream began has only the times to go by. */
function isRestarted(scene: Scene, pod: Pod): boolean {
  const { annotations, creationTimestamp } = pod.metadata;
  if (annotations?.[Annotation.restart] !== undefined && stampIn(annotations) < stampOf(scene)) return false;
  const { existing } = scene.memo;
  return existing ? !existing.includes(identityOf(pod)) : Date.parse(creationTimestamp) >= scene.startedAt;
}

function stampOf({ memo, startedAt }: Scene): number {
  return memo.stamp === undefined ? startedAt : Date.parse(memo.stamp);
}

function stampIn(annotations: Record<string, string> | undefined): number {
  return Date.parse(annotations?.[Annotation.restart] ?? '') || 0;
}

function identityOf({ metadata }: Pod): string {
  return metadata.uid.slice(0, 8);
}
