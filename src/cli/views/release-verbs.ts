import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import { annotate } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import { approval, attemptOf, isPromotedNow, withApprovals } from '../../domain/batch-release/approval.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { asksToAbort, asksToPause, windowOf } from '../../domain/batch-release/controls.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import { isOwnedByRollout, readPlan } from '../../domain/batch-release/plan.js';
import type { State } from '../../domain/batch-release/state.js';
import { readState } from '../../domain/batch-release/status.js';
import { claimedTarget, statedTarget } from '../../domain/batch-release/target.js';
import { smokeTestsOf } from '../../domain/traffic/spec.js';
import { loadWorkload } from '../../domain/workloads/index.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { untilChanged } from '../../kube/until-changed.js';
import { overriding } from './override.js';
import { type KindView, NO_CHANGE, type Steering } from './view.js';

const NOTICED_WITHIN_MS = 20 * SECOND;

export const releaseVerbs: KindView<BatchRelease>['verbs'] = {
  promote: (release, kube, { full, now }) => (now ? promoteNow(release, kube) : approve(release, full)),

  approve(release, _, { step, target }) {
    if ((step ?? target) !== undefined) throw new Error('--step and --target are for a run');
    return { ...approve(release), verb: 'promote' };
  },

  override(release, _, options) {
    openState(release);
    const named = [windowOf(release) ?? []].flat();
    return overriding(batchReleases, release, { named, awaited: [] }, 'batches', options);
  },

  pause(release) {
    if (isPastBatches(openState(release))) throw new Error('it has no batch left to start');
    if (asksToPause(release)) return { effect: `was already paused, ${NO_CHANGE}` };
    return steerBy(release, 'starts no further batch until it is resumed', { [Control.paused]: 'true' });
  },

  resume(release) {
    openState(release);
    if (release.metadata.annotations?.[Control.paused] === undefined)
      return { effect: `was not paused, ${NO_CHANGE}` };
    return steerBy(release, 'is resumed', { [Control.paused]: undefined });
  },

  abort,
  cancel: abort,

  retry(release, kube) {
    const { record } = openState(release);
    if (!record.abort && !record.overrides?.yielded)
      throw new Error('it is not aborted, so there is nothing to retry');
    const annotations = { [Control.retry]: new Date(kube.now()).toISOString(), [Control.abort]: undefined };
    return steerBy(release, 'starts again from its first batch', annotations);
  },
};

/** `known`: the workload, where it has been read already. */
export async function workloadOf(
  release: BatchRelease,
  kube: KubeClient,
  known?: KubeObject,
): Promise<Workload | undefined> {
  const { record } = readState(release);
  const target = claimedTarget(record) ?? statedTarget(release);
  if (isCondition(target)) return undefined;
  const object =
    known ?? (await kube.find(target.type.resource, { namespace: release.metadata.namespace, ...target }));
  const podMetadata = release.spec?.releasePlan.patchPodTemplateMetadata;
  return (
    object &&
    loadWorkload(target.type, target.style, object, {
      reader: kube,
      claimant: release.metadata,
      podMetadata,
      isRouted: record.routing !== undefined,
      now: kube.now(),
    })
  );
}

function approve(release: BatchRelease, isFull = false): Steering {
  const { record, phase } = openState(release);
  const stated = readPlan(release.spec?.releasePlan);
  if (isCondition(stated)) throw new Error(stated.message);
  if (phase !== 'Progressing' || record.abort) throw new Error('it has no version under way to approve');
  const { partition, batches } = withApprovals(stated, release, record);
  if (partition === undefined)
    return { effect: `waits for no approval, ${NO_CHANGE}. To skip its soaks and checks, pass --now` };
  const count = isFull ? batches.length : partition + 1;
  const effect =
    count === batches.length ? 'may run to its end' : `may go on to batch ${count + 1} of ${batches.length}`;
  const detail = count === batches.length ? 'all batches' : `batch ${count}`;
  return { ...steerBy(release, effect, { [Control.approved]: approval(record, count) }), detail };
}

async function promoteNow(release: BatchRelease, kube: KubeClient): Promise<Steering> {
  const state = openState(release);
  const { record, condition } = state;
  if (record.abort) throw new Error('it is aborted. Apply a fix, or retry it first');
  if (asksToPause(release)) throw new Error('it is paused. Resume it first');
  if (isPastBatches(state)) return { effect: `has no soak, check or approval left, ${NO_CHANGE}` };
  if (condition?.reason === 'WaitingForNewRevision') throw new Error('it has no version under way');
  if (isPromotedNow(release, record))
    return { effect: `already skips its soaks, checks and approvals, ${NO_CHANGE}` };
  const revision = record.revision ?? pinOf(release) ?? (await workloadOf(release, kube))?.revision;
  const tests = smokeTestsOf(release).length > 0 ? 'smoke tests, ' : '';
  const effect = `skips its ${tests}soaks, checks and approvals. Each batch must still get ready`;
  return steerBy(release, effect, { [Control.promoteNow]: attemptOf({ ...record, revision }) });
}

function abort(release: BatchRelease, kube: KubeClient): Steering {
  const { record, phase } = openState(release);
  const effect = 'is aborted: its pods return to the stable version';
  if (record.abort) return { effect: `was already aborted, ${NO_CHANGE}` };
  if (phase === 'Finalizing' && record.ending !== 'Promoted') throw new Error('it is already ending');
  if (!record.abortSeen) return steerBy(release, effect, { [Control.abort]: 'true' });

  // The annotation acts when it appears, so the operator must first see the one from an earlier abort go.
  const first = async (): Promise<void> => {
    if (asksToAbort(release))
      await applyChanges(kube, annotate(batchReleases, release, { [Control.abort]: undefined }));
    let latest = await kube.get(batchReleases, release.metadata);
    while (readState(latest).record.abortSeen) {
      if (!(await untilChanged(kube, batchReleases, latest, NOTICED_WITHIN_MS)))
        throw new Error('the operator does not answer. Run sandglass doctor');
      latest = await kube.get(batchReleases, release.metadata);
    }
  };
  return { effect, first };
}

/** With traffic, a promotion begins while the release is still Progressing. */
function isPastBatches({ phase, record }: State): boolean {
  return phase === 'Finalizing' || (record.routing?.stage === 'Promoting' && !record.abort);
}

function openState(release: BatchRelease): State {
  const state = readState(release);
  if (isOwnedByRollout(release)) throw new Error('it belongs to a Rollout. Steer that instead');
  if (state.phase === 'Completed') throw new Error('it has already completed');
  return state;
}

function steerBy(
  release: BatchRelease,
  effect: string,
  annotations: Record<string, string | undefined>,
): Steering {
  return { effect, changes: annotate(batchReleases, release, annotations) };
}
