import type { Cluster } from '../../../api/ops-request/kubeblocks.js';
import type { Orders } from '../../../api/ops-request/wire.js';
import { type Scene, targetsOf } from '../scene.js';
import { trackMembership } from '../tracking.js';
import { type Named, namedIn, ofPods, type Operation, UP } from './operation.js';

export const stop: Operation = {
  ...switching('stop'),
  startCondition: { type: 'Stopping', reason: 'StopStarted' },
  clusterPhases: [...UP, 'Updating'],
  supersedes: ({ type }) => ['HorizontalScaling', 'VerticalScaling', 'Restart', 'Start'].includes(type),
};

export const start: Operation = {
  ...switching('start'),
  startCondition: { type: 'Starting', reason: 'StartCluster' },
  clusterPhases: [...UP, 'Updating', 'Stopping', 'Stopped'],
  ignoresForce: true,
  supersedes: ({ type }) => type === 'Stop',
};

/** Both only set a component's `stop`. Its replicas stay, so that it comes back at the same size. */
function switching(field: 'stop' | 'start'): Omit<Operation, 'startCondition'> {
  const components = (orders: Orders, cluster: Cluster): Named[] =>
    orders[field]?.length
      ? namedIn(field, orders[field])
      : targetsOf(cluster).map(({ name }) => ({ name, field: `spec.${field}` }));
  const names = ({ orders, cluster }: Scene): string[] => components(orders, cluster).map(({ name }) => name);

  return {
    field,
    isFieldOptional: true,
    lane: 'cluster',
    components,
    write: (scene) => ({
      changes: scene.editCluster((target) => {
        for (const { spec } of names(scene).map(target)) {
          if (field === 'stop') spec.stop = true;
          else if (spec.stop) spec.stop = undefined;
        }
      }),
    }),
    track: (scene) =>
      ofPods(names(scene), async (name) => {
        const target = scene.target(name);
        const all = await scene.instances(target);
        return field === 'stop'
          ? trackMembership(scene, target, all, [])
          : trackMembership(scene, target, [], all);
      }),
  };
}
