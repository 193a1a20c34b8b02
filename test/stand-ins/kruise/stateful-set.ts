import type { StatefulSet } from '../../../src/api/core/apps.js';
import { isDeleting } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import { availableAt, count, isOn } from './pods.js';
import { Label, statefulSets } from './wire.js';
import { amount, type Controller, type NewPod, type ReleaseCondition, selectorText } from './workload.js';

export const statefulSetController: Controller<StatefulSet> = {
  resource: statefulSets,
  minReadySeconds,

  nextStep(condition) {
    const { replicas = 1, podManagementPolicy } = condition.workload.spec;
    const slots = Array.from({ length: replicas }, (_, ordinal) =>
      condition.pods.find((pod) => ordinalOf(pod) === ordinal),
    );
    const create = missingPods(condition, slots);
    const surplus = condition.pods
      .filter((pod) => ordinalOf(pod) >= replicas)
      .sort((a, b) => ordinalOf(b) - ordinalOf(a));
    if (podManagementPolicy === 'Parallel') {
      return { create, remove: create.length > 0 ? surplus : [...surplus, ...toReplace(condition, slots)] };
    }
    // In order, one pod that is not available stops everything, even its own replacement.
    const blocked = slots.findIndex((pod) => !pod || !isAvailable(condition, pod));
    if (blocked >= 0) return slots[blocked] ? {} : { create: create.slice(0, 1) };
    return { remove: surplus.length > 0 ? surplus.slice(0, 1) : toReplace(condition, slots) };
  },

  status(condition) {
    const { workload, pods, update } = condition;
    const staying = pods.filter((pod) => !isDeleting(pod));
    const updated = staying.filter((pod) => isOn(pod, update));
    const rolledOut = count(updated, isPodReady) === pods.length;
    const current = rolledOut && pods.length >= (workload.spec.replicas ?? 1) ? update : condition.current;
    return {
      replicas: pods.length,
      readyReplicas: count(pods, isPodReady),
      availableReplicas: count(pods, (pod) => isAvailable(condition, pod)),
      currentReplicas: count(staying, (pod) => isOn(pod, current)),
      updatedReplicas: updated.length,
      updatedReadyReplicas: count(updated, isPodReady),
      updatedAvailableReplicas: count(updated, (pod) => isAvailable(condition, pod)),
      updateRevision: update.name,
      currentRevision: current.name,
      labelSelector: selectorText(workload),
    };
  },
};

function minReadySeconds({ spec }: StatefulSet): number {
  const rollingUpdate = spec.updateStrategy?.rollingUpdate;
  return rollingUpdate?.minReadySeconds ?? 0;
}

function isAvailable({ workload, now }: ReleaseCondition<StatefulSet>, pod: Pod): boolean {
  return availableAt(pod, minReadySeconds(workload)) <= now;
}

function ordinalOf({ metadata: { name } }: Pod): number {
  return Number(name.slice(name.lastIndexOf('-') + 1));
}

/** The partition is an ordinal, or with `unorderedUpdate` a number of old pods. */
function missingPods(condition: ReleaseCondition<StatefulSet>, slots: (Pod | undefined)[]): NewPod[] {
  const { workload, update, current } = condition;
  const { partition = 0, unorderedUpdate } = workload.spec.updateStrategy?.rollingUpdate ?? {};
  const old = count(slots, (pod) => pod !== undefined && !isOn(pod, update));
  const ordinals = [...slots.keys()].filter((ordinal) => !slots[ordinal]);
  return ordinals.map((ordinal, index) => {
    const revision = (unorderedUpdate ? old + index : ordinal) < Number(partition) ? current : update;
    const name = `${workload.metadata.name}-${ordinal}`;
    const labels = { [Label.revision]: revision.name, [Label.podName]: name };
    return { revision, name, labels, spec: { hostname: name } };
  });
}

function toReplace(condition: ReleaseCondition<StatefulSet>, slots: (Pod | undefined)[]): Pod[] {
  const { type, rollingUpdate = {} } = condition.workload.spec.updateStrategy ?? {};
  const { paused, partition = 0, maxUnavailable = 1, unorderedUpdate } = rollingUpdate;
  if (paused || type === 'OnDelete') return [];
  const pods = slots.filter((pod) => pod !== undefined).reverse();
  const isDue = (pod: Pod): boolean => !isDeleting(pod) && !isOn(pod, condition.update);
  const inTurn = unorderedUpdate ? pods.toSorted((a, b) => Number(isDue(a)) - Number(isDue(b))) : pods;
  const due = inTurn.slice(0, Math.max(slots.length - Number(partition), 0)).filter(isDue);

  const unavailable = count(pods, (pod) => !isAvailable(condition, pod));
  let budget = Math.max(amount(maxUnavailable, slots.length, Math.floor), 1) - unavailable;
  const firstRefused = due.findIndex((pod) => isAvailable(condition, pod) && budget-- <= 0);
  return firstRefused < 0 ? due : due.slice(0, firstRefused);
}
