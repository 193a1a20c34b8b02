import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import { annotate } from '../../api/core/change.js';
import { SECOND } from '../../api/core/time.js';
import { approval, withApprovals } from '../../domain/batch-release/approval.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { asksToAbort } from '../../domain/batch-release/controls.js';
import { isOwnedByRollout, readPlan } from '../../domain/batch-release/plan.js';
import type { State } from '../../domain/batch-release/state.js';
import { readState } from '../../domain/batch-release/status.js';
import { claimedTarget, statedTarget } from '../../domain/batch-release/target.js';
import { loadWorkload } from '../../domain/workloads/index.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { untilChanged } from '../../kube/until-changed.js';
import type { KindView, Steering } from './view.js';

const NOTICED_WITHIN_MS = 20 * SECOND;

export const releaseVerbs: KindView<BatchRelease>['verbs'] = {
  promote(release, kube, { full }) {
    const { record, phase } = openState(release);
    const stated = readPlan(release.spec?.releasePlan);
    if (isCondition(stated)) throw new Error(stated.message);
    if (phase !== 'Progressing' || record.abort) throw new Error('it has no version under way to approve');
    const { partition, batches } = withApprovals(stated, release, record);
    if (partition === undefined) return { effect: 'waits for no approval' };
    const count = full ? batches.length : partition + 1;
    const effect =
      full || count === batches.length
        ? 'may run to its end'
        : `may go on to batch ${count + 1} of ${batches.length}`;
    return steerBy(kube, release, effect, { [Control.approved]: approval(record, count) });
  },

  pause(release, kube) {
    openState(release);
    return steerBy(kube, release, 'starts no further batch until it is resumed', {
      [Control.paused]: 'true',
    });
  },

  resume(release, kube) {
    openState(release);
    return steerBy(kube, release, 'is not paused', { [Control.paused]: undefined });
  },

  abort,
  cancel: abort,

  retry(release, kube) {
    const { record } = openState(release);
    if (!record.abort && !record.overrides?.yielded)
      throw new Error('it is not aborted, so there is nothing to retry');
    const annotations = { [Control.retry]: new Date(kube.now()).toISOString(), [Control.abort]: undefined };
    return steerBy(kube, release, 'starts again from its first batch', annotations);
  },

  async undo(release, kube) {
    const { record, phase } = readState(release);
    const workload = await workloadOf(release, kube);
    if (!workload || record.stable === undefined) throw new Error('it has no stable version to go back to');
    if (workload.revision === record.stable) {
      const state = `${workload.resource.kind} ${workload.object.metadata.name} has the stable template`;
      const isHeld = phase !== 'Completed' && record.abort?.wroteBack;
      const exit = `kubectl delete batchrelease/${release.metadata.name}`;
      return {
        effect: isHeld
          ? `has nothing to undo: ${state}, and stays held until: ${exit}`
          : `needs nothing: ${state}`,
      };
    }
    if (phase === 'Completed' && workload.revision !== record.revision)
      throw new Error('its workload has had another version since');
    const changes = workload.restoreTemplate?.(record.stable);
    if (!changes) throw new Error('its stable revision no longer exists');
    const pace = phase === 'Completed' ? ", which rolls out by the workload's own strategy" : '';
    return {
      effect: `is undone: its workload has the stable template again${pace}`,
      write: () => applyChanges(kube, changes),
    };
  },
};

export async function workloadOf(release: BatchRelease, kube: KubeClient): Promise<Workload | undefined> {
  const target = claimedTarget(readState(release).record) ?? statedTarget(release);
  if (isCondition(target)) return undefined;
  const object = await kube.find(target.type.resource, { namespace: release.metadata.namespace, ...target });
  const podMetadata = release.spec?.releasePlan.patchPodTemplateMetadata;
  return (
    object &&
    loadWorkload(target.type, target.style, object, {
      reader: kube,
      claimant: release.metadata,
      podMetadata,
      now: kube.now(),
    })
  );
}

function abort(release: BatchRelease, kube: KubeClient): Steering {
  const { record } = openState(release);
  const effect = 'is aborted: its pods return to the stable version';
  if (record.abort) return { effect };
  if (!record.abortSeen) return steerBy(kube, release, effect, { [Control.abort]: 'true' });

  // The annotation acts when it appears, so the operator must first see the one from an earlier abort go.
  const write = async (): Promise<void> => {
    if (asksToAbort(release)) await steerBy(kube, release, effect, { [Control.abort]: undefined }).write?.();
    let latest = await kube.get(batchReleases, release.metadata);
    while (readState(latest).record.abortSeen) {
      if (!(await untilChanged(kube, batchReleases, latest, NOTICED_WITHIN_MS)))
        throw new Error('the operator does not answer. Run sandglass doctor');
      latest = await kube.get(batchReleases, release.metadata);
    }
    await steerBy(kube, latest, effect, { [Control.abort]: 'true' }).write?.();
  };
  return { effect, write };
}

function openState(release: BatchRelease): State {
  const state = readState(release);
  if (isOwnedByRollout(release)) throw new Error('it belongs to a Rollout. Steer that instead');
  if (state.phase === 'Completed') throw new Error('it has already completed');
  return state;
}

function steerBy(
  kube: KubeClient,
  release: BatchRelease,
  effect: string,
  annotations: Record<string, string | undefined>,
): Steering {
  const changes = annotate(batchReleases, release, annotations);
  return { effect, write: changes.length > 0 ? () => applyChanges(kube, changes) : undefined };
}
