import { hasFinalizer, keyOf } from '../../api/core/meta.js';
import { DESCRIPTORS } from '../../kinds/index.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { type CheckResult, failed, ok, type Stranded } from './check.js';

/** Every hold and finalizer that nothing would take off once Sandglass is gone. */
export async function checkStranded(kube: KubeClient): Promise<CheckResult[]> {
  const results: CheckResult[] = [];
  const seen = new Set<string>();
  const list: Stranded['list'] = async (resource) =>
    (await ignoring(kube.list(resource), 'ResourceAbsent')) ?? [];
  const add: Stranded['add'] = ({ kind }, { metadata }, what, fix = byUnsticking) => {
    const reference = `${metadata.namespace ? `-n ${metadata.namespace} ` : ''}${kind.toLowerCase()}/${metadata.name}`;
    // A Cluster may be served in two versions.
    if (!seen.has(metadata.uid + what))
      results.push(failed(`${kind} ${keyOf(metadata)} ${what}`, fix(reference)));
    seen.add(metadata.uid + what);
  };

  for (const { doctor } of DESCRIPTORS) await (await doctor?.())?.stranded?.({ kube, list, add, results });
  for (const { resource, finalizers } of DESCRIPTORS) {
    if (!finalizers) continue;
    for (const object of await list(resource)) {
      const finalizer = finalizers.find((each) => hasFinalizer(object, each));
      if (finalizer) add(resource, object, `has the finalizer ${finalizer}`, byDeleting);
    }
  }
  return results.length > 0 ? results : [ok('nothing would be stranded')];
}

function byUnsticking(reference: string): string {
  return `Let it end, or run: sandglass unstick ${reference}`;
}

function byDeleting(reference: string): string {
  return `Hand it to upstream's controller, or while the operator still runs: kubectl delete ${reference}`;
}
