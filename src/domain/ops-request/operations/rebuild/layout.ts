import type { ObjectMeta } from '../../../../api/core/meta.js';
import type { ClaimTemplate, Scheduling } from '../../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../../api/ops-request/wire.js';
import type { Placed } from '../../instances.js';
import type { ObservedState } from '../../observed.js';
import { cut } from '../created.js';
import { claimTemplatesOf } from '../new-claims.js';
import type { RebuildTarget } from './rebuild-target.js';

// What an in-place rebuild makes for one pod, and where.

export interface NewClaim {
  template: ClaimTemplate;
  temporaryName: string;
}

export interface InPlace extends RebuildTarget {
  instance: Placed;
  claims: NewClaim[];
  scheduling: Scheduling;
}

export async function withLayout(rebuild: RebuildTarget): Promise<InPlace | undefined> {
  const { observed, name, target, index, targetNodeName } = rebuild;
  const instance = (await observed.instances(target)).find((each) => each.name === name);
  if (!instance) return undefined;
  const claims = claimTemplatesOf(target, instance).map((template) => ({
    template,
    temporaryName: `rebuild-${observed.shortUid}-${cut(`${target.name}-${template.name}`, 30)}-${index}`,
  }));
  const { affinity, nodeSelector, schedulerName, tolerations, topologySpreadConstraints } =
    (await observed.pod(name))?.spec ?? observed.scheduling(target) ?? {};
  const scheduling = targetNodeName
    ? { schedulerName, tolerations, nodeSelector: { 'kubernetes.io/hostname': targetNodeName } }
    : { schedulerName, tolerations, nodeSelector, affinity, topologySpreadConstraints };
  return { ...rebuild, instance, claims, scheduling };
}

/** With no component label, so that KubeBlocks takes none of it for its own. */
export function metadataFor(
  { namespace, clusterName, request, ownerReferences }: ObservedState,
  name: string,
): Partial<ObjectMeta> {
  const labels = {
    [Label.cluster]: clusterName,
    [Label.opsName]: request.metadata.name,
    [Label.opsNamespace]: namespace,
  };
  return { namespace, name, labels, ownerReferences };
}
