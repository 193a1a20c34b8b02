import type { PodTemplate } from '../../api/core/apps.js';
import { mark } from '../../api/core/change.js';
import type { ApiResource, KubeObject } from '../../api/core/meta.js';
import { HOLD_NAME, HOLD_PARTS } from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { OUR_FIELD_MANAGER, valueAt } from '../../domain/core/writers.js';
import type { Workload } from '../../domain/workloads/workload.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { diff } from '../../kube/merge-patch.js';

/** Whether the API server would hold this workload if its template changed. A binding alone does not prove that. */
export async function isHeldOnAdmission(
  kube: KubeClient,
  workload: Workload,
  { holdField }: WorkloadType,
): Promise<boolean> {
  // The API server goes on applying a policy for a moment after it has gone.
  const find = (resource: ApiResource): Promise<KubeObject | undefined> =>
    ignoring(kube.find(resource, { name: HOLD_NAME }), 'ResourceAbsent');
  const parts = await Promise.all(HOLD_PARTS.map((versions) => Promise.all(versions.map(find))));
  if (!parts.every((versions) => versions.some(Boolean))) return false;

  const { resource, object } = workload;
  const opening = workload.promote().at(-1);
  const opened = opening?.do === 'update' && opening.resource === resource ? opening.to : object;
  const trial = structuredClone(opened) as KubeObject & { spec: { template: PodTemplate } };
  mark({ metadata: (trial.spec.template.metadata ??= {}) }, 'annotations', {
    'sandglass.dev/dry-run': 'true',
  });
  const query = { dryRun: 'All', fieldManager: OUR_FIELD_MANAGER } as const;
  // Some other rule of admission may refuse the trial, which leaves the hold to us.
  const admitted = await ignoring(
    kube.patch(resource, object, diff(object, trial) ?? {}, undefined, query),
    'Forbidden',
    'Invalid',
    'BadRequest',
  );
  const hold = valueAt(admitted, holdField);
  return Boolean(hold) && hold !== valueAt(trial, holdField);
}
