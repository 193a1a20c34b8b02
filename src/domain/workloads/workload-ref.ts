import { z } from 'zod';
import type { ApiResource } from '../../api/core/meta.js';
import { MAX_NAME_LENGTH } from '../../api/core/names.js';
import { invalid, type Situation } from '../batch-release/condition.js';
import type { WorkloadRef } from '../../api/batch-release/wire.js';
import { findWorkloadType, groupOf, WATCHED_TYPES, type WorkloadType } from './index.js';

// `spec.workloadRef`, for every kind that has one.

export const workloadRefSchema = z
  .object({ apiVersion: z.string().max(253), kind: z.string().max(63), name: z.string().min(1).max(253) })
  .describe('A workload in the same namespace.');

export function workloadTypeOf({ apiVersion, kind, name }: WorkloadRef): WorkloadType | Situation {
  // Upstream's CRD has no limits, and many messages quote these.
  for (const [field, text] of Object.entries({ apiVersion, kind, name })) {
    if (text.length > MAX_NAME_LENGTH)
      return invalid(`spec.workloadRef.${field}`, text, `at most ${MAX_NAME_LENGTH} characters`);
  }
  const type = findWorkloadType(apiVersion, kind);
  if (type) return type;
  const supported = WATCHED_TYPES.map(
    ({ resource }) => `${resource.kind} of ${groupOf(resource.apiVersion)}`,
  );
  const message = `spec.workloadRef.kind is ${kind} of ${apiVersion}; expected ${supported.join(', ')}`;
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
