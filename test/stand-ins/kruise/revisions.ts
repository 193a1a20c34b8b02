import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { type ControllerRevision, controllerRevisions } from '../../../src/api/core/apps.js';
import type { ApiResource } from '../../../src/api/core/meta.js';
import type { KubeClient } from '../../../src/kube/client.js';
import { Label } from './wire.js';
import { listOwned, ownerReference, type Revision, type Workload } from './workload.js';

/** Records the template as the newest ControllerRevision. One that was used before is renumbered. */
export async function syncRevisions(
  kube: KubeClient,
  resource: ApiResource,
  workload: Workload,
): Promise<{ update: Revision; current: Revision }> {
  const { metadata, spec, status = {} } = workload;
  const history = await listOwned(kube, controllerRevisions, workload);
  const highest = Math.max(0, ...history.map(({ revision }) => revision));
  const data = { spec: { template: { ...spec.template, $patch: 'replace' } } };

  let newest = history.find((revision) => isDeepStrictEqual(revision.data, data));
  if (!newest) {
    const hash = createHash('sha256').update(JSON.stringify(data)).digest('hex').slice(0, 10);
    const hashLabel = resource.kind === 'DaemonSet' ? Label.revision : Label.hash;
    newest = await kube.create(controllerRevisions, {
      metadata: {
        namespace: metadata.namespace,
        name: `${metadata.name}-${hash}`,
        labels: { ...spec.template.metadata?.labels, [hashLabel]: hash },
        ownerReferences: [ownerReference(resource, workload)],
      },
      revision: highest + 1,
      data,
    });
  } else if (newest.revision < highest) {
    await kube.patch(controllerRevisions, newest, { revision: highest + 1 });
  }
  const currentName = 'currentRevision' in status ? status.currentRevision : undefined;
  const current = history.find((revision) => revision.metadata.name === currentName) ?? newest;
  return { update: revisionOf(newest), current: revisionOf(current) };
}

function revisionOf({ metadata: { name }, data }: ControllerRevision): Revision {
  const { metadata, spec } = data?.spec?.template ?? {};
  return { name, hash: name.slice(name.lastIndexOf('-') + 1), template: { metadata, spec } };
}
