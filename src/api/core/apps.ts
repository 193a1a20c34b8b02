import type {
  V1DaemonSetSpec,
  V1DaemonSetStatus,
  V1DeploymentSpec,
  V1DeploymentStatus,
  V1PodTemplateSpec,
  V1ReplicaSetSpec,
  V1ReplicaSetStatus,
  V1StatefulSetSpec,
  V1StatefulSetStatus,
  V2MetricSpec,
} from '@kubernetes/client-node';
import type { ApiResource, IntOrString, KubeObject, Wire } from './meta.js';

// Workloads: Kubernetes' own, and the fields that we use of Kruise's.

export type PodTemplate = Wire<V1PodTemplateSpec>;

export interface Deployment extends KubeObject {
  spec: Wire<V1DeploymentSpec>;
  status?: Wire<V1DeploymentStatus>;
}

export interface ReplicaSet extends KubeObject {
  spec: Wire<V1ReplicaSetSpec> & { template: PodTemplate };
  status?: Wire<V1ReplicaSetStatus>;
}

export interface RollingUpdate {
  maxUnavailable?: IntOrString;
  maxSurge?: IntOrString;
  partition?: IntOrString;
  /** Kruise only. */
  paused?: boolean;
  /** Advanced StatefulSet only. */
  unorderedUpdate?: object;
}

/** Native or Advanced. */
export interface StatefulSet extends KubeObject {
  spec: Omit<Wire<V1StatefulSetSpec>, 'updateStrategy'> & {
    updateStrategy?: { type?: string; rollingUpdate?: RollingUpdate };
    /** Advanced only. */
    reserveOrdinals?: IntOrString[];
  };
  status?: Wire<V1StatefulSetStatus>;
}

/** Native or Advanced. */
export interface DaemonSet extends KubeObject {
  spec: Omit<Wire<V1DaemonSetSpec>, 'updateStrategy'> & {
    updateStrategy?: { type?: string; rollingUpdate?: RollingUpdate };
  };
  status?: Wire<V1DaemonSetStatus>;
}

export interface CloneSet extends KubeObject {
  spec: Pick<Wire<V1DeploymentSpec>, 'replicas' | 'selector' | 'template' | 'minReadySeconds'> & {
    updateStrategy?: RollingUpdate & { type?: string };
  };
  status?: Wire<V1StatefulSetStatus> & { updatedReadyReplicas?: number };
}

export interface ControllerRevision extends KubeObject {
  revision: number;
  /** A strategic merge patch that restores the template. */
  data?: { spec?: { template?: PodTemplate & { $patch?: string } } };
}

export interface HorizontalPodAutoscaler extends KubeObject {
  spec: {
    scaleTargetRef: { apiVersion?: string; kind: string; name: string };
    metrics?: Wire<V2MetricSpec>[];
  };
}

function resource<T extends KubeObject>(apiVersion: string, kind: string): ApiResource<T> {
  return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true };
}

export const deployments = resource<Deployment>('apps/v1', 'Deployment');
export const replicaSets = resource<ReplicaSet>('apps/v1', 'ReplicaSet');
export const statefulSets = resource<StatefulSet>('apps/v1', 'StatefulSet');
export const daemonSets = resource<DaemonSet>('apps/v1', 'DaemonSet');
export const controllerRevisions = resource<ControllerRevision>('apps/v1', 'ControllerRevision');
export const autoscalers = resource<HorizontalPodAutoscaler>('autoscaling/v2', 'HorizontalPodAutoscaler');

export const cloneSets = resource<CloneSet>('apps.kruise.io/v1alpha1', 'CloneSet');
export const advancedStatefulSets = resource<StatefulSet>('apps.kruise.io/v1beta1', 'StatefulSet');
export const advancedDaemonSets = resource<DaemonSet>('apps.kruise.io/v1alpha1', 'DaemonSet');
/** The stored version from Kruise v1.9 on. */
export const advancedDaemonSetsV1beta1 = resource<DaemonSet>('apps.kruise.io/v1beta1', 'DaemonSet');
