import type { CloneSet } from '../../../src/api/core/apps.js';
import { isDeleting } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';
import { hasPodEnded, isPodReady } from '../../../src/domain/core/pod.js';
import { availableAt, count, isOn, leastValuableFirst, withinBudget } from './pods.js';
import { cloneSets, Label } from './wire.js';
import {
  amount,
  type Controller,
  type NewPod,
  type ReleaseCondition,
  selectorText,
  type Step,
} from './workload.js';

interface Census {
  replicas: number;
  /** A CloneSet forgets a pod as soon as it is terminating. */
  active: Pod[];
  updated: Pod[];
  /** On any revision but the template's. The partition says how many of these stay. */
  old: Pod[];
  /** Named in `scaleStrategy.podsToDelete`. */
  named: Pod[];
  partition: number;
  maxSurge: number;
  maxUnavailable: number;
  /** How many old pods have yet to give way to updated ones. Never negative: nothing rolls back. */
  toUpdate: number;
  isAvailable: (pod: Pod) => boolean;
}

export const cloneSetController: Controller<CloneSet> = {
  resource: cloneSets,
  minReadySeconds: ({ spec }) => spec.minReadySeconds ?? 0,

  nextStep(condition) {
    const census = censusOf(condition);
    const scaling = scale(condition, census);
    if (scaling.create?.length || scaling.remove?.length) return scaling;
    return condition.workload.spec.updateStrategy?.paused ? {} : { remove: toReplace(census) };
  },

  status(condition) {
    const { workload, update, current } = condition;
    const { replicas, active, updated, partition, isAvailable } = censusOf(condition);
    // Unlike a StatefulSet, it does not wait for the pods to be ready.
    const rolledOut = updated.length === replicas && active.length === replicas;
    return {
      replicas: active.length,
      readyReplicas: count(active, isPodReady),
      availableReplicas: count(active, isAvailable),
      updatedReplicas: updated.length,
      updatedReadyReplicas: count(updated, isPodReady),
      updatedAvailableReplicas: count(updated, isAvailable),
      expectedUpdatedReplicas: replicas - partition,
      updateRevision: update.name,
      currentRevision: rolledOut ? update.name : current.name,
      labelSelector: selectorText(workload),
    };
  },
};

function censusOf({ workload: { spec }, pods, update, now }: ReleaseCondition<CloneSet>): Census {
  const { replicas = 1, minReadySeconds = 0, updateStrategy: strategy = {} } = spec;
  const { scaleStrategy } = spec as { scaleStrategy?: { podsToDelete?: string[] } };
  const active = leastValuableFirst(pods.filter((pod) => !isDeleting(pod) && !hasPodEnded(pod)));
  const updated = active.filter((pod) => isOn(pod, update));
  const old = active.filter((pod) => !isOn(pod, update));
  // A percentage under 100 always lets one pod update.
  const leavesOne = replicas > 1 && typeof strategy.partition === 'string' && strategy.partition !== '100%';
  const partition = Math.min(
    amount(strategy.partition ?? 0, replicas, Math.ceil),
    replicas - Number(leavesOne),
  );
  const maxSurge = strategy.paused ? 0 : amount(strategy.maxSurge ?? 0, replicas, Math.ceil);
  return {
    replicas,
    active,
    updated,
    old,
    named: active.filter(({ metadata }) => scaleStrategy?.podsToDelete?.includes(metadata.name)),
    partition,
    maxSurge,
    maxUnavailable: amount(strategy.maxUnavailable ?? '20%', replicas, maxSurge > 0 ? Math.floor : Math.ceil),
    toUpdate: Math.max(0, Math.min(old.length - partition, replicas - partition - updated.length)),
    isAvailable: (pod) => availableAt(pod, minReadySeconds) <= now,
  };
}

function scale({ update, current }: ReleaseCondition<CloneSet>, census: Census): Step {
  const { replicas, active, updated, old, named, partition, maxSurge, maxUnavailable, toUpdate } = census;
  const unnamed = (pod: Pod): boolean => !named.includes(pod);
  const unavailable = count(active, (pod) => unnamed(pod) && !census.isAvailable(pod));
  // It surges only for work that is left: pods to update, or named pods that it cannot afford to lose.
  const unaffordable = Math.min(named.length, unavailable + named.length - maxUnavailable);
  const surge = Math.min(maxSurge, Math.max(toUpdate, unaffordable));
  const namedUpdated = updated.length - count(updated, unnamed);
  const oldSurge = unaffordable >= toUpdate ? Math.min(surge, Math.max(unaffordable - namedUpdated, 0)) : 0;
  const oldPlaces = partition + oldSurge;

  const missing = replicas + surge - active.length;
  if (missing > 0) {
    const create = Array.from({ length: missing }, (_, index): NewPod => {
      const revision = old.length + index < oldPlaces ? current : update;
      return { revision, labels: { [Label.revision]: revision.name, [Label.templateHash]: revision.hash } };
    });
    return { create };
  }
  const surplus = [...old.slice(0, Math.max(old.length - oldPlaces, 0)), ...updated].slice(0, -missing);
  const budget = maxUnavailable + active.length - replicas - unavailable;
  return { remove: withinBudget(named.length > 0 ? named : surplus, budget, isPodReady) };
}

function toReplace({ replicas, active, updated, old, maxUnavailable, toUpdate, isAvailable }: Census): Pod[] {
  const limit = maxUnavailable + active.length - replicas;
  const starting = updated.length - count(updated, isAvailable);
  const candidates = old.slice(0, Math.max(Math.min(toUpdate, limit - starting), 0));
  return withinBudget(candidates, limit - (active.length - count(active, isAvailable)), isPodReady);
}
