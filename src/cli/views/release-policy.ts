import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import { annotate } from '../../api/core/change.js';
import { releasePolicies, type ReleasePolicy } from '../../api/release-policy/wire.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { currentCondition } from '../../domain/conditions.js';
import { pendingUndo, releasePolicy } from '../../domain/release-policy/lifecycle.js';
import { previousOf } from '../../domain/release-policy/revisions.js';
import { loadAsMarked } from '../../domain/workloads/clearing.js';
import { describeImages } from '../../domain/workloads/images.js';
import { workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import type { Workload } from '../../domain/workloads/workload.js';
import type { KubeClient } from '../../kube/client.js';
import { releaseView } from './batch-release.js';
import { pendingNote } from './pending.js';
import type { Details, KindView, Row, Verb } from './view.js';

const OUTCOMES_SHOWN = 5;

/** The verbs of its open release. */
const passedOn: KindView<ReleasePolicy>['verbs'] = {};
for (const verb of Object.keys(releaseView.verbs ?? {}) as Verb[]) {
  passedOn[verb] = async (policy, kube, options) => {
    const release = await activeRelease(policy, kube);
    const steering = release && (await releaseView.verbs?.[verb]?.(release, kube, options));
    if (!steering) throw new Error('it has no release under way');
    return {
      ...steering,
      through: [releaseView, release],
      effect: `has release/${release.metadata.name}, which ${steering.effect}`,
    };
  };
}

export const policyView: KindView<ReleasePolicy> = {
  kind: releasePolicy,

  pending(policy) {
    const retry = policy.metadata.annotations?.[Control.retry];
    if (retry !== undefined && retry !== policy.status?.observedRetry) return 'the retry';
    return pendingUndo(policy) && 'the undo';
  },

  async details(policy, kube) {
    const { status = {} } = policy;
    const { stableRevision, currentRevision, rejectedRevision, history = [] } = status;
    const [release, workload] = await Promise.all([activeRelease(policy, kube), targetOf(policy, kube)]);
    const revisions = {
      Stable: stableRevision,
      Current: currentRevision,
      Rejected: rejectedRevision,
      Previous: previousOf(status)[0],
    };
    const notes: Details['notes'] = Object.entries(revisions).flatMap(([label, revision]) => {
      const images = describeImages(workload?.templateOf(revision));
      return revision ? { label, text: images ? `${revision} (${images})` : revision } : [];
    });
    if (release && !needsRetry(policy)) {
      const open = await releaseView.details(release, kube);
      const pending = releaseView.pending?.(release);
      if (pending) notes.push(await pendingNote(kube, release, pending));
      return { ...open, notes: [...notes, ...open.notes] };
    }
    const revert =
      currentCondition(policy)?.reason === 'Rejected'
        ? 'Revert the change or apply a fix. To try it again: '
        : '';
    if (needsRetry(policy))
      notes.push({ label: 'Remedy', text: `${revert}sandglass retry policy/${policy.metadata.name}` });
    const rows = history.slice(0, OUTCOMES_SHOWN).map(({ release: name, outcome, change }): Row => ({
      state: outcome === 'Promoted' ? 'done' : 'failed',
      label: name === undefined ? 'rollbackWindow' : `release/${name}`,
      note: [outcome, change].filter(Boolean).join(': '),
    }));
    return { rows, notes };
  },

  verbs: {
    ...passedOn,
    retry(policy, kube) {
      if (!needsRetry(policy)) throw new Error('it has neither a rejected revision nor a conflict to retry');
      const annotations = { [Control.retry]: new Date(kube.now()).toISOString() };
      return {
        effect: 'tries its current revision again',
        changes: annotate(releasePolicies, policy, annotations),
      };
    },
  },
};

function needsRetry(policy: ReleasePolicy): boolean {
  return ['Rejected', 'FieldConflict'].includes(currentCondition(policy)?.reason ?? '');
}

async function targetOf(
  { metadata: { namespace }, spec }: ReleasePolicy,
  kube: KubeClient,
): Promise<Workload | undefined> {
  const type = workloadTypeOf(spec.workloadRef);
  if (isCondition(type)) return undefined;
  const object = await kube.find(type.resource, { namespace, name: spec.workloadRef.name });
  return object && loadAsMarked(type, object, { reader: kube, claimant: object.metadata, now: kube.now() });
}

async function activeRelease(
  { metadata: { namespace }, status }: ReleasePolicy,
  kube: KubeClient,
): Promise<BatchRelease | undefined> {
  const name = status?.activeRelease;
  return name === undefined ? undefined : kube.find(batchReleases, { namespace, name });
}
