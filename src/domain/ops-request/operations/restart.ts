import type { Pod } from '../../../api/core/objects.js';
import { SECOND, timestamp } from '../../../api/core/time.js';
import type { Memo } from '../../../api/ops-request/record.js';
import { Annotation } from '../../../api/ops-request/wire.js';
import { ofRollout, trackRolling } from '../rollout.js';
import type { Scene } from '../scene.js';
import { isNewPod, rememberPods } from '../tracking.js';
import { namedIn, namesOf, type Operation, UP } from './operation.js';

/** KubeBlocks replaces a component's pods when the time in its restart annotation changes. */
export const restart: Operation = {
  field: 'restart',
  startCondition: { type: 'Restarting', reason: 'RestartStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  canRepair: true,
  components: (orders) => namedIn('restart', orders.restart),
  supersedes: ({ type }) => type === 'Restart',

  remember: (scene) =>
    restartMemo(
      scene,
      namesOf(scene.orders.restart).map((name) => stampIn(scene.target(name).spec.annotations)),
    ),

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
    ofRollout(scene, namesOf(scene.orders.restart), async (name) => {
      const target = scene.target(name);
      const rolling = { done: 'restarted', isApplied: (pod: Pod) => isRestarted(scene, pod) };
      return trackRolling(scene, target, await scene.instances(target), rolling);
    }),
};

/** `previous` are the stamps that are there. Two restarts within one second must still differ. */
export async function restartMemo(scene: Scene, previous: number[]): Promise<Memo> {
  const stamp = timestamp(Math.max(scene.startedAt, ...previous.map((time) => time + SECOND)));
  return { stamp, ...(await rememberPods(scene)) };
}

export function isRestarted(scene: Scene, pod: Pod): boolean {
  const { annotations } = pod.metadata;
  if (annotations?.[Annotation.restart] !== undefined && stampIn(annotations) < stampOf(scene)) return false;
  return isNewPod(scene, pod);
}

export function stampOf({ memo, startedAt }: Scene): number {
  return memo.stamp === undefined ? startedAt : Date.parse(memo.stamp);
}

export function stampIn(annotations: Record<string, string> | undefined): number {
  return Date.parse(annotations?.[Annotation.restart] ?? '') || 0;
}
