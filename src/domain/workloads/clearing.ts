import { Annotation, Label } from '../../api/batch-release/wire.js';
import { deployments } from '../../api/core/apps.js';
import type { Change, Reader } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import type { WorkloadType } from '../../api/workloads.js';
import type { Claimant } from './claim.js';
import { removeCanaries } from './deployment-canary.js';
import { loadWorkload } from './index.js';
import { leftovers } from './leftovers.js';
import type { Setting, Workload } from './workload.js';

/** The next changes that take a vanished release's marks off a workload or a canary. The workload stays held. */
export async function clearing(
  reader: Reader,
  type: WorkloadType,
  object: KubeObject,
  claimant: Claimant,
  now: number,
): Promise<Change[]> {
  if (type.resource === deployments && object.metadata.labels?.[Label.canaryOf] !== undefined) {
    const canary = await reader.find(deployments, object.metadata);
    return removeCanaries(canary ? [canary] : []);
  }
  const workload = await loadAsMarked(type, object, { reader, claimant, now });
  // The claim goes last, because it is what brings us here.
  const beside = await leftovers(reader, {
    workload: { ...object.metadata, kind: type.resource.kind },
    style: styleOf(object),
    claimant,
  });
  return [...beside, ...workload.letGo()];
}

/** For when there is no release to say the style. */
export function loadAsMarked(type: WorkloadType, object: KubeObject, setting: Setting): Promise<Workload> {
  return loadWorkload(type, styleOf(object), object, setting);
}

function styleOf({ metadata }: KubeObject): 'Partition' | 'BlueGreen' {
  return metadata.annotations?.[Annotation.originalStrategy] === undefined ? 'Partition' : 'BlueGreen';
}
