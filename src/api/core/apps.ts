import type * as k8s from '@kubernetes/client-node';
import { type IntOrString, type KubeObject, namespaced, type Stored, type Wire } from './meta.js';

// Workloads: Kubernetes' own, and the fields that we use of Kruise's.

export type PodTemplate = Wire<k8s.V1PodTemplateSpec>;
export type Deployment = Stored<k8s.V1Deployment, 'spec'>;
export type ReplicaSet = Stored<k8s.V1ReplicaSet, 'spec'> & { spec: { template: PodTemplate } };
export type HorizontalPodAutoscaler = Stored<k8s.V2HorizontalPodAutoscaler, 'spec'>;

export interface RollingUpdate extends Wire<k8s.V1RollingUpdateDaemonSet> {
  partition?: IntOrString;
  /** Kruise only. */
  paused?: boolean;
  /** Advanced StatefulSet only. */
  unorderedUpdate?: object;
  minReadySeconds?: number;
}

/** Native or Advanced. */
export interface StatefulSet extends KubeObject {
  spec: Omit<Wire<k8s.V1StatefulSetSpec>, 'updateStrategy'> & {
    updateStrategy?: { type?: string; rollingUpdate?: RollingUpdate };
    /** Advanced only. */
    reserveOrdinals?: IntOrString[];
  };
  status?: Wire<k8s.V1StatefulSetStatus>;
}

/** Native or Advanced. */
export interface DaemonSet extends KubeObject {
  spec: Omit<Wire<k8s.V1DaemonSetSpec>, 'updateStrategy'> & {
    updateStrategy?: { type?: string; rollingUpdate?: RollingUpdate };
  };
  status?: Wire<k8s.V1DaemonSetStatus>;
}

export interface CloneSet extends KubeObject {
  spec: Pick<Wire<k8s.V1DeploymentSpec>, 'replicas' | 'selector' | 'template' | 'minReadySeconds'> & {
    updateStrategy?: RollingUpdate & { type?: string };
    scaleStrategy?: { podsToDelete?: string[] };
  };
  status?: Wire<k8s.V1StatefulSetStatus> & { updatedReadyReplicas?: number };
}

export interface ControllerRevision extends Stored<Omit<k8s.V1ControllerRevision, 'data'>> {
  /** A strategic merge patch that restores the template. */
  data?: { spec?: { template?: PodTemplate & { $patch?: string } } };
}

export const deployments = namespaced<Deployment>('apps/v1', 'Deployment');
export const replicaSets = namespaced<ReplicaSet>('apps/v1', 'ReplicaSet');
export const statefulSets = namespaced<StatefulSet>('apps/v1', 'StatefulSet');
export const daemonSets = namespaced<DaemonSet>('apps/v1', 'DaemonSet');
export const controllerRevisions = namespaced<ControllerRevision>('apps/v1', 'ControllerRevision');
export const autoscalers = namespaced<HorizontalPodAutoscaler>('autoscaling/v2', 'HorizontalPodAutoscaler');

export const cloneSets = namespaced<CloneSet>('apps.kruise.io/v1alpha1', 'CloneSet');
export const advancedStatefulSets = namespaced<StatefulSet>('apps.kruise.io/v1beta1', 'StatefulSet');
export const advancedDaemonSets = namespaced<DaemonSet>('apps.kruise.io/v1alpha1', 'DaemonSet');
/** The stored version from Kruise v1.9 on. */
export const advancedDaemonSetsV1beta1 = namespaced<DaemonSet>('apps.kruise.io/v1beta1', 'DaemonSet');
