import type { CloneSet, DaemonSet, StatefulSet } from '../../../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../../../src/api/core/meta.js';

// Kruise's names, written here and not taken from the operator's code, so that a wrong one there fails a test.

export const GROUP = 'apps.kruise.io';

export const Label = {
  revision: 'controller-revision-hash',
  /** On a CloneSet's pods. */
  templateHash: 'pod-template-hash',
  /** On a StatefulSet's pods. */
  podName: 'statefulset.kubernetes.io/pod-name',
  /** On the ControllerRevisions of a CloneSet or a StatefulSet. */
  hash: 'controller.kubernetes.io/hash',
} as const;

function resource<T extends KubeObject>(version: string, kind: string, plural: string): ApiResource<T> {
  return { apiVersion: `${GROUP}/${version}`, kind, plural, namespaced: true };
}

export const cloneSets = resource<CloneSet>('v1alpha1', 'CloneSet', 'clonesets');
export const statefulSets = resource<StatefulSet>('v1beta1', 'StatefulSet', 'statefulsets');
export const daemonSets = resource<DaemonSet>('v1beta1', 'DaemonSet', 'daemonsets');
