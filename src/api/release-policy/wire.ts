import type { z } from 'zod';
import { type ApiResource, clusterScoped, type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;
export type Status = z.infer<typeof statusSchema>;

export interface ReleasePolicy extends KubeObject {
  spec: Spec;
  status?: Status;
}

export const releasePolicies = namespaced<ReleasePolicy>(
  'sandglass.dev/v1alpha1',
  'ReleasePolicy',
  'releasepolicies',
);

/** Both its versions: it is beta up to Kubernetes 1.35. */
function admissionResource(kind: string, plural: string): ApiResource[] {
  const group = 'admissionregistration.k8s.io';
  return ['v1', 'v1beta1'].map((version) => clusterScoped(`${group}/${version}`, kind, plural));
}

/** Holding a workload in the write that changes its template takes one of each, named `HOLD_NAME`. */
export const HOLD_PARTS = [
  admissionResource('MutatingAdmissionPolicy', 'mutatingadmissionpolicies'),
  admissionResource('MutatingAdmissionPolicyBinding', 'mutatingadmissionpolicybindings'),
];

export const HOLD_NAME = 'sandglass-hold-new-templates';

/** On a workload and its releases, with the policy's name. It is also the policy's finalizer. */
export const POLICY_LABEL = 'sandglass.dev/release-policy';

/** On its releases. Unlike the name, it is not shared with an earlier policy. */
export const POLICY_UID_LABEL = 'sandglass.dev/release-policy-uid';
