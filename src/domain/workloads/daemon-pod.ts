import type { DaemonSet, PodTemplate } from '../../api/core/apps.js';
import type { Change } from '../../api/core/change.js';
import { type ApiResource, ownedBy } from '../../api/core/meta.js';
import { shortHash } from '../../api/core/names.js';
import { type Pod, pods } from '../../api/core/objects.js';
import { REVISION_HASH } from './revisioned.js';

/** The tolerations that a DaemonSet's controller adds have keys of this domain. */
const NODE_CONDITION = 'node.kubernetes.io/';

/**
 * A pod of an earlier revision, to take the place of one that has just been deleted. A DaemonSet's controller
 * makes pods only from its current template, but it makes none for a node that has one, and keeps any that it finds.
 */
export function successorOf(
  outgoing: Pod,
  owner: { resource: ApiResource; object: DaemonSet },
  revision: string,
  { metadata, spec }: PodTemplate,
): Change {
  const { name, namespace, uid } = owner.object.metadata;
  const { affinity, tolerations = [] } = spec ?? {};
  const added = (outgoing.spec.tolerations ?? []).filter(
    ({ key }) => key?.startsWith(NODE_CONDITION) && !tolerations.some((own) => own.key === key),
  );
  // Two instances of a daemon must not share a node, so the scheduler holds this one back until the other has gone.
  const apart = {
    topologyKey: 'kubernetes.io/hostname',
    labelSelector: { matchLabels: { [REVISION_HASH]: outgoing.metadata.labels?.[REVISION_HASH] ?? '' } },
  };
  const manifest = {
    metadata: {
      namespace,
      name: `${name.slice(0, 57)}-${shortHash(outgoing.metadata.uid).slice(-5)}`,
      labels: { ...metadata?.labels, [REVISION_HASH]: revision },
      annotations: metadata?.annotations,
      ownerReferences: [{ ...ownedBy(owner.resource, { name, uid }), blockOwnerDeletion: false }],
    },
    spec: {
      ...spec,
      tolerations: [...tolerations, ...added],
      affinity: {
        ...affinity,
        // It names the node.
        nodeAffinity: outgoing.spec.affinity?.nodeAffinity,
        podAntiAffinity: {
          ...affinity?.podAntiAffinity,
          requiredDuringSchedulingIgnoredDuringExecution: [
            ...(affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
            apart,
          ],
        },
      },
      nodeName: outgoing.spec.affinity?.nodeAffinity ? undefined : outgoing.spec.nodeName,
    },
  };
  return { do: 'create', resource: pods, manifest };
}
