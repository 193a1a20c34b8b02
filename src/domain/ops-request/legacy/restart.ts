import { deployments, type PodTemplate, statefulSets } from '../../../api/core/apps.js';
import { edit } from '../../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../../api/core/meta.js';
import { timestamp } from '../../../api/core/time.js';
import { stateMachines } from '../../../api/ops-request/legacy/kubeblocks.js';
import { Annotation, Label } from '../../../api/ops-request/wire.js';
import type { ObservedState } from '../observed.js';
import { basicsOf, namesOf, type Operation } from '../operations/operation.js';
import {
  isRestarted,
  restart as current,
  restartCheckpoint,
  stampIn,
  stampOf,
} from '../operations/restart.js';
import { ofRolling } from './tracking.js';

type Workload = KubeObject & { spec: { template: PodTemplate } };

/** The stamp goes on the workloads' pod templates, since a legacy Cluster has no place for it. */
export const restart: Operation = {
  ...basicsOf(current),

  async remember(observed) {
    const stamps = (await workloadsOf(observed)).map(([, workload]) => stampOn(workload));
    // It takes several writes, and a later stamp for the rest of them would restart the pods twice.
    return observed.checkpoint.stamp && stamps.includes(stampOf(observed))
      ? observed.checkpoint
      : restartCheckpoint(observed, stamps);
  },

  async write(observed) {
    const due = (await workloadsOf(observed)).filter(([, workload]) => stampOn(workload) < stampOf(observed));
    const changes = due.flatMap(([resource, workload]) =>
      edit(resource, workload, ({ spec: { template } }) => {
        ((template.metadata ??= {}).annotations ??= {})[Annotation.restart] = timestamp(stampOf(observed));
      }),
    );
    return { changes };
  },

  track: (observed) =>
    ofRolling(observed, namesOf(observed.frozenSpec.restart), {
      done: 'restarted',
      isApplied: (pod) => isRestarted(observed, pod),
    }),
};

/** A ReplicatedStateMachine comes before its StatefulSet, which it would otherwise set back. */
async function workloadsOf(observed: ObservedState): Promise<[ApiResource<Workload>, Workload][]> {
  const names = namesOf(observed.frozenSpec.restart);
  const found: [ApiResource<Workload>, Workload][] = [];
  for (const resource of [stateMachines, statefulSets, deployments] as ApiResource<Workload>[]) {
    for (const workload of await observed.owned(resource))
      if (names.includes(workload.metadata.labels?.[Label.component] ?? '')) found.push([resource, workload]);
  }
  return found;
}

function stampOn({ spec }: Workload): number {
  return stampIn(spec.template.metadata?.annotations);
}
