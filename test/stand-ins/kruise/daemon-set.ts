import type { DaemonSet } from '../../../src/api/core/apps.js';
import { byAge, isDeleting } from '../../../src/api/core/meta.js';
import type { Node, Pod } from '../../../src/api/core/objects.js';
import { isPodReady } from '../../../src/domain/core/pod.js';
import { availableAt, count, isOn, withinBudget } from './pods.js';
import { daemonSets, Label } from './wire.js';
import { amount, type Controller, type ReleaseCondition } from './workload.js';

export const daemonSetController: Controller<DaemonSet> = {
  resource: daemonSets,
  minReadySeconds: ({ spec }) => spec.minReadySeconds ?? 0,

  nextStep(condition) {
    const { update, pods } = condition;
    const nodeNames = eligibleNodes(condition);
    // Whatever the partition, a node without a pod gets the template: there is no current revision.
    const create = nodeNames
      .filter((nodeName) => !pods.some((pod) => pod.spec.nodeName === nodeName))
      .map((nodeName) => ({
        revision: update,
        labels: { [Label.revision]: update.hash },
        spec: { nodeName },
      }));
    const live = pods.filter((pod) => !isDeleting(pod)).sort(byAge);
    // Without surge, a node keeps only its oldest pod.
    const isExtra = (pod: Pod): boolean =>
      !isDeleting(pod) && live.find(({ spec }) => spec.nodeName === pod.spec.nodeName) !== pod;
    const misplaced = pods.filter((pod) => !nodeNames.includes(pod.spec.nodeName ?? '') || isExtra(pod));
    return { create, remove: create.length + misplaced.length > 0 ? misplaced : toReplace(condition) };
  },

  status(condition) {
    const { update, pods } = condition;
    const nodeNames = eligibleNodes(condition);
    const placed = pods.filter((pod) => nodeNames.includes(pod.spec.nodeName ?? ''));
    const available = count(placed, (pod) => isAvailable(condition, pod));
    return {
      desiredNumberScheduled: nodeNames.length,
      currentNumberScheduled: placed.length,
      numberMisscheduled: pods.length - placed.length,
      numberReady: count(placed, isPodReady),
      numberAvailable: available,
      numberUnavailable: nodeNames.length - available,
      updatedNumberScheduled: count(placed, (pod) => isOn(pod, update)),
      updateRevision: update.hash,
      // Its name in v1alpha1. With no conversion webhook, both versions show what is stored.
      daemonSetHash: update.hash,
    };
  },
};

function isAvailable({ workload, now }: ReleaseCondition<DaemonSet>, pod: Pod): boolean {
  return availableAt(pod, workload.spec.minReadySeconds ?? 0) <= now;
}

function eligibleNodes({ workload, nodes }: ReleaseCondition<DaemonSet>): string[] {
  const { nodeSelector = {}, tolerations = [] } = workload.spec.template.spec ?? {};
  const fits = ({ metadata, spec }: Node): boolean =>
    Object.entries(nodeSelector).every(([key, value]) => metadata.labels?.[key] === value) &&
    (spec?.taints ?? []).every(
      (taint) =>
        taint.key.startsWith('node.kubernetes.io/') ||
        tolerations.some(({ key }) => !key || key === taint.key),
    );
  return nodes.filter(fits).map(({ metadata }) => metadata.name);
}

function toReplace(condition: ReleaseCondition<DaemonSet>): Pod[] {
  const { workload, pods, update } = condition;
  const { type, rollingUpdate = {} } = workload.spec.updateStrategy ?? {};
  const { paused, partition = 0, maxUnavailable = 1 } = rollingUpdate;
  if (paused || type === 'OnDelete') return [];
  const begun = pods.filter((pod) => isDeleting(pod) || isOn(pod, update));
  const places = pods.length - amount(partition, pods.length, Math.floor) - begun.length;
  const due = pods
    .filter((pod) => !begun.includes(pod))
    .sort((a, b) => (b.spec.nodeName ?? '').localeCompare(a.spec.nodeName ?? ''))
    .slice(0, Math.max(places, 0));
  const starting = count(begun, (pod) => !isAvailable(condition, pod));
  const budget = Math.max(amount(maxUnavailable, pods.length, Math.ceil), 1) - starting;
  return withinBudget(due, budget, (pod) => isAvailable(condition, pod));
}
