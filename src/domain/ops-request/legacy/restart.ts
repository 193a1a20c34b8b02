import { deployments, type PodTemplate, statefulSets } from '../../../api/core/apps.js';
import { edit } from '../../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../../api/core/meta.js';
import { timestamp } from '../../../api/core/time.js';
import { stateMachines } from '../../../api/ops-request/legacy/kubeblocks.js';
import { Annotation, Label } from '../../../api/ops-request/wire.js';
import { basicsOf, namesOf, type Operation } from '../operations/operation.js';
import { isRestarted, restart as current, restartMemo, stampIn, stampOf } from '../operations/restart.js';
import type { Scene } from '../scene.js';
import { ofRolling } from './tracking.js';

type Workload = KubeObject & { spec: { template: PodTemplate } };

/** The stamp goes on the workloads' pod templates, since a legacy Cluster has no place for it. */
export const restart: Operation = {
  ...basicsOf(current),

  async remember(scene) {
    const stamps = (await workloadsOf(scene)).map(([, workload]) => stampOn(workload));
    // It takes several writes, and a later stamp for the rest of them would restart the pods twice.
    return scene.memo.stamp && stamps.includes(stampOf(scene)) ? scene.memo : restartMemo(scene, stamps);
  },

  async write(scene) {
    const due = (await workloadsOf(scene)).filter(([, workload]) => stampOn(workload) < stampOf(scene));
    const changes = due.flatMap(([resource, workload]) =>
      edit(resource, workload, ({ spec: { template } }) => {
        ((template.metadata ??= {}).annotations ??= {})[Annotation.restart] = timestamp(stampOf(scene));
      }),
    );
    return { changes };
  },

  track: (scene) =>
    ofRolling(scene, namesOf(scene.orders.restart), {
      done: 'restarted',
      isApplied: (pod) => isRestarted(scene, pod),
    }),
};

/** A ReplicatedStateMachine comes before its StatefulSet, which it would otherwise set back. */
async function workloadsOf(scene: Scene): Promise<[ApiResource<Workload>, Workload][]> {
  const names = namesOf(scene.orders.restart);
  const found: [ApiResource<Workload>, Workload][] = [];
  for (const resource of [stateMachines, statefulSets, deployments] as ApiResource<Workload>[]) {
    for (const workload of await scene.owned(resource))
      if (names.includes(workload.metadata.labels?.[Label.component] ?? '')) found.push([resource, workload]);
  }
  return found;
}

function stampOn({ spec }: Workload): number {
  return stampIn(spec.template.metadata?.annotations);
}
