import type { Pod } from '../../../api/core/objects.js';
import { SECOND, timestamp } from '../../../api/core/time.js';
import type { Checkpoint } from '../../../api/ops-request/record.js';
import { Annotation } from '../../../api/ops-request/wire.js';
import type { ObservedState } from '../observed.js';
import { ofRollout, trackRolling } from '../rollout.js';
import { isNewPod, rememberPods } from '../tracking.js';
import { editing, namedIn, namesOf, type Operation, UP } from './operation.js';

/** KubeBlocks replaces a component's pods when the time in its restart annotation changes. */
export const restart: Operation = {
  field: 'restart',
  startCondition: { type: 'Restarting', reason: 'RestartStarted' },
  lane: 'cluster',
  clusterPhases: UP,
  canRepair: true,
  components: (spec) => namedIn('restart', spec.restart),
  supersedes: ({ type }) => type === 'Restart',

  remember: (observed) =>
    restartCheckpoint(
      observed,
      namesOf(observed.frozenSpec.restart).map((name) => stampIn(observed.target(name).spec.annotations)),
    ),

  write: editing((observed, target) => {
    const stamp = stampOf(observed);
    for (const { spec } of namesOf(observed.frozenSpec.restart).map(target)) {
      if (stampIn(spec.annotations) >= stamp) continue;
      spec.annotations = { ...spec.annotations, [Annotation.restart]: timestamp(stamp) };
    }
  }),

  track: (observed) =>
    ofRollout(observed, namesOf(observed.frozenSpec.restart), async (target) =>
      trackRolling(observed, target, await observed.instances(target), {
        done: 'restarted',
        isApplied: (pod) => isRestarted(observed, pod),
        isUndone: stampIn(target.spec.annotations) < stampOf(observed),
      }),
    ),
};

/** `previous` are the stamps that are there. Two restarts within one second must still differ. */
export async function restartCheckpoint(observed: ObservedState, previous: number[]): Promise<Checkpoint> {
  const stamp = timestamp(Math.max(observed.startedAt, ...previous.map((time) => time + SECOND)));
  return { stamp, ...(await rememberPods(observed)) };
}

export function isRestarted(observed: ObservedState, pod: Pod): boolean {
  const { annotations } = pod.metadata;
  if (annotations?.[Annotation.restart] !== undefined && stampIn(annotations) < stampOf(observed))
    return false;
  return isNewPod(observed, pod);
}

export function stampOf({ checkpoint, startedAt }: ObservedState): number {
  return checkpoint.stamp === undefined ? startedAt : Date.parse(checkpoint.stamp);
}

export function stampIn(annotations: Record<string, string> | undefined): number {
  return Date.parse(annotations?.[Annotation.restart] ?? '') || 0;
}
