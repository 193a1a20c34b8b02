import type { Cluster } from '../../../api/ops-request/kubeblocks.js';
import type { FrozenSpec } from '../../../api/ops-request/wire.js';
import { type ObservedState, targetsOf } from '../observed.js';
import { trackMembership } from '../tracking.js';
import { editing, type Named, namedIn, ofPods, type Operation, UP } from './operation.js';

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
  const components = (frozenSpec: FrozenSpec, cluster: Cluster): Named[] =>
    frozenSpec[field]?.length
      ? namedIn(field, frozenSpec[field])
      : targetsOf(cluster).map(({ name }) => ({ name, field: `spec.${field}` }));
  const names = ({ frozenSpec, cluster }: ObservedState): string[] =>
    components(frozenSpec, cluster).map(({ name }) => name);

  return {
    field,
    isFieldOptional: true,
    lane: 'cluster',
    components,
    remember: (observed) =>
      Promise.resolve({
        switched: names(observed).filter(
          (name) => Boolean(observed.target(name).spec.stop) !== (field === 'stop'),
        ),
      }),
    write: editing((observed, target) => {
      for (const { spec } of names(observed).map(target)) {
        if (field === 'stop') spec.stop = true;
        else if (spec.stop) spec.stop = undefined;
      }
    }),
    track: (observed) =>
      ofPods(observed, names(observed), async (target) => {
        const all = await observed.instances(target);
        return field === 'stop'
          ? trackMembership(observed, target, all, [])
          : trackMembership(observed, target, [], all);
      }),
  };
}
