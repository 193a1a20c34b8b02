import type { WorkloadRef } from '../../api/batch-release/wire.js';
import type { ApiResource } from '../../api/core/meta.js';
import { MAX_NAME_LENGTH } from '../../api/core/names.js';
import { findWorkloadType, groupOf, kindsOf, WATCHED_TYPES, type WorkloadType } from '../../api/workloads.js';
import { invalid, type ReleaseCondition } from '../batch-release/condition.js';

// `spec.workloadRef`, for every kind that has one.

export function workloadTypeOf({ apiVersion, kind, name }: WorkloadRef): WorkloadType | ReleaseCondition {
  // Upstream's CRD has no limits, and many messages quote these.
  for (const [field, text] of Object.entries({ apiVersion, kind, name })) {
    if (text.length > MAX_NAME_LENGTH)
      return invalid(`spec.workloadRef.${field}`, text, `at most ${MAX_NAME_LENGTH} characters`);
  }
  const type = findWorkloadType(apiVersion, kind);
  if (type) return type;
  const message = `spec.workloadRef.kind is ${kind} of ${apiVersion}; expected ${kindsOf(WATCHED_TYPES)}`;
  return { reason: 'UnsupportedWorkload', message };
}

/** `Kind/name`, with the kind as Kubernetes spells it. */
export function targetNameOf({ apiVersion = '', kind = '', name = '' }: Partial<WorkloadRef> = {}): string {
  return `${findWorkloadType(apiVersion, kind)?.resource.kind ?? kind}/${name}`;
}

/** Kruise has a StatefulSet and a DaemonSet of its own, so the group counts. */
export function refersTo(
  ref: WorkloadRef | undefined,
  { apiVersion, kind }: ApiResource,
  name: string,
): boolean {
  const named = ref && findWorkloadType(ref.apiVersion, ref.kind)?.resource;
  return ref?.name === name && named?.kind === kind && groupOf(named.apiVersion) === groupOf(apiVersion);
}
