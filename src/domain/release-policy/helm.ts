import type { KubeObject } from '../../api/core/meta.js';
import { HELM_HOOK, HELM_RELEASE } from '../../api/release-policy/helm.js';
import type { ReleasePolicy, Status } from '../../api/release-policy/wire.js';
import { writersOf } from '../core/writers.js';

// Helm takes a held workload for ready. It waits only for a hook, or for a policy whose generation it has raised.

export const HELM_REMEDY = 'Add the hook of examples/helm to the chart';

export function helmReleaseOf({ metadata }: KubeObject): string | undefined {
  return metadata.annotations?.[HELM_RELEASE];
}

/** Says so if `helm upgrade --wait` of this workload could succeed whatever became of the new version. */
export function helmProblem(
  policy: ReleasePolicy,
  workload: KubeObject,
  heldBy: Status['heldBy'],
): string | undefined {
  const release = helmReleaseOf(workload);
  if (release === undefined || hasHook(policy)) return undefined;
  const cause = whyHookIsNeeded(policy, release, heldBy);
  return cause && `Helm release ${release} may not wait for a new version, because ${cause}`;
}

function hasHook({ metadata }: ReleasePolicy): boolean {
  return metadata.annotations?.[HELM_HOOK]?.trim().toLowerCase() === 'true';
}

function whyHookIsNeeded(
  policy: ReleasePolicy,
  release: string,
  heldBy: Status['heldBy'],
): string | undefined {
  if (helmReleaseOf(policy) !== release) return 'the policy is not in its chart';
  if (heldBy === 'Operator') return 'the admission policies of holdNewTemplates are not in force';
  const isApplied = writersOf(policy).some(
    ({ manager, operation }) => operation === 'Apply' && manager?.includes('helm'),
  );
  // Nothing else tells Helm 4 from Helm 3.
  return isApplied ? undefined : 'it is applied client-side, as by Helm 3, which reads no policy';
}
