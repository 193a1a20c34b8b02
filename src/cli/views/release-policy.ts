import { type BatchRelease, batchReleases, Control } from '../../api/batch-release/wire.js';
import { releasePolicies, type ReleasePolicy } from '../../api/release-policy/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { releasePolicy } from '../../domain/release-policy/lifecycle.js';
import type { KubeClient } from '../../kube/client.js';
import { releaseView } from './batch-release.js';
import { type Details, type KindView, type Row, VERBS } from './view.js';

const OUTCOMES_SHOWN = 5;

/** The verbs of its open release. */
const passedOn: KindView<ReleasePolicy>['verbs'] = {};
for (const verb of VERBS) {
  passedOn[verb] = async (policy, kube, options) => {
    const release = await activeRelease(policy, kube);
    const steering = release && (await releaseView.verbs?.[verb]?.(release, kube, options));
    if (!steering) throw new Error('it has no release under way');
    return { ...steering, effect: `has release/${release.metadata.name}, which ${steering.effect}` };
  };
}

export const policyView: KindView<ReleasePolicy> = {
  kind: releasePolicy,

  async details(policy, kube) {
    const { stableRevision, currentRevision, rejectedRevision, history = [] } = policy.status ?? {};
    const revisions = { Stable: stableRevision, Current: currentRevision, Rejected: rejectedRevision };
    const notes: Details['notes'] = Object.entries(revisions).flatMap(([label, text]) =>
      text ? { label, text } : [],
    );
    const release = await activeRelease(policy, kube);
    if (release && !needsRetry(policy)) {
      const open = await releaseView.details(release, kube);
      return { ...open, notes: [...notes, ...open.notes] };
    }
    if (needsRetry(policy))
      notes.push({ label: 'Remedy', text: `sandglass retry policy/${policy.metadata.name}` });
    const rows = history.slice(0, OUTCOMES_SHOWN).map(({ release: name, outcome }): Row => ({
      state: outcome === 'Promoted' ? 'done' : 'failed',
      label: `release/${name}`,
      note: outcome,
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
        write: () => kube.patch(releasePolicies, policy, { metadata: { annotations } }),
      };
    },
  },
};

function needsRetry(policy: ReleasePolicy): boolean {
  return ['Rejected', 'FieldConflict'].includes(currentCondition(policy)?.reason ?? '');
}

async function activeRelease(
  { metadata: { namespace }, status }: ReleasePolicy,
  kube: KubeClient,
): Promise<BatchRelease | undefined> {
  const name = status?.activeRelease;
  return name === undefined ? undefined : kube.find(batchReleases, { namespace, name });
}
