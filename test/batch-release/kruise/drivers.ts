import {
  advancedDaemonSets,
  advancedDaemonSetsV1beta1,
  advancedStatefulSets,
  type CloneSet,
  cloneSets,
  type DaemonSet,
  type RollingUpdate,
  type StatefulSet,
} from '../../../src/api/core/apps.js';
import type { IntOrString } from '../../../src/api/core/meta.js';
import type { Driver, Workload } from '../fixture/workload.js';

export interface KruiseWorkload extends Workload {
  spec: Workload['spec'] & { updateStrategy?: RollingUpdate & { rollingUpdate?: RollingUpdate } };
}

export interface KruiseDriver<T extends KruiseWorkload = KruiseWorkload> extends Driver<T> {
  title: string;
}

/** Kruise's webhook writes 0 for a partition that is absent. */
export function partitionOf({ spec: { updateStrategy } }: KruiseWorkload): IntOrString {
  return updateStrategy?.rollingUpdate?.partition ?? updateStrategy?.partition ?? 0;
}

function isHeld(workload: KruiseWorkload): boolean {
  const strategy = workload.spec.updateStrategy;
  return (
    (strategy?.rollingUpdate ?? strategy)?.paused === true || parseInt(String(partitionOf(workload))) > 0
  );
}

/** Every driver lets two pods be unavailable, apart from the one that goes in order. */
export const MAX_UNAVAILABLE = 2;
const rollingUpdate = { maxUnavailable: MAX_UNAVAILABLE };
const hold = { updateStrategy: { rollingUpdate: { partition: 32767 } } };

export const cloneSet: KruiseDriver<CloneSet> = {
  title: 'CloneSet',
  resource: cloneSets,
  spec: { updateStrategy: rollingUpdate },
  hold: { updateStrategy: { partition: '100%' } },
  isHeld,
};

export const advancedStatefulSet: KruiseDriver<StatefulSet> = {
  title: 'Advanced StatefulSet',
  resource: advancedStatefulSets,
  spec: { podManagementPolicy: 'Parallel', updateStrategy: { rollingUpdate } },
  hold,
  isHeld,
};

export const orderedReadyStatefulSet: KruiseDriver<StatefulSet> = {
  ...advancedStatefulSet,
  title: 'OrderedReady Advanced StatefulSet',
  spec: {},
};

export const unorderedStatefulSet: KruiseDriver<StatefulSet> = {
  ...advancedStatefulSet,
  title: 'unordered Advanced StatefulSet',
  spec: {
    podManagementPolicy: 'Parallel',
    updateStrategy: { rollingUpdate: { ...rollingUpdate, unorderedUpdate: {} } },
  },
};

export const advancedDaemonSet: KruiseDriver<DaemonSet> = {
  title: 'Advanced DaemonSet',
  resource: advancedDaemonSets,
  perNode: true,
  spec: { updateStrategy: { rollingUpdate } },
  hold,
  isHeld,
};

export const advancedDaemonSetV1beta1: KruiseDriver<DaemonSet> = {
  ...advancedDaemonSet,
  title: 'v1beta1 Advanced DaemonSet',
  resource: advancedDaemonSetsV1beta1,
};

export const KINDS: KruiseDriver[] = [cloneSet, advancedStatefulSet, advancedDaemonSet];
