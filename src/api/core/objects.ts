import type {
  CoreV1Event,
  V1Container,
  V1ContainerStatus,
  V1EnvVar,
  V1JobSpec,
  V1JobStatus,
  V1LifecycleHandler,
  V1NodeSpec,
  V1NodeStatus,
  V1PodCondition,
  V1PodSpec,
  V1PodStatus,
  V1ServiceSpec,
  V1ServiceStatus,
} from '@kubernetes/client-node';
import type { ApiResource, KubeObject, Wire } from './meta.js';

export type Container = Wire<V1Container>;
export type ContainerStatus = Wire<V1ContainerStatus>;
export type EnvVar = Wire<V1EnvVar>;
export type LifecycleHandler = Wire<V1LifecycleHandler>;
export type PodCondition = Wire<V1PodCondition>;

export interface Pod extends KubeObject {
  spec: Wire<V1PodSpec>;
  status?: Wire<V1PodStatus>;
}

export interface Job extends KubeObject {
  spec: Wire<V1JobSpec>;
  status?: Wire<V1JobStatus>;
}

export interface Node extends KubeObject {
  spec?: Wire<V1NodeSpec>;
  status?: Wire<V1NodeStatus>;
}

export interface Service extends KubeObject {
  spec: Wire<V1ServiceSpec>;
  status?: Wire<V1ServiceStatus>;
}

export type Event = KubeObject & Omit<Wire<CoreV1Event>, 'metadata'>;

export const pods: ApiResource<Pod> = { apiVersion: 'v1', kind: 'Pod', plural: 'pods', namespaced: true };

export const jobs: ApiResource<Job> = {
  apiVersion: 'batch/v1',
  kind: 'Job',
  plural: 'jobs',
  namespaced: true,
};

export const nodes: ApiResource<Node> = {
  apiVersion: 'v1',
  kind: 'Node',
  plural: 'nodes',
  namespaced: false,
};

export const events: ApiResource<Event> = {
  apiVersion: 'v1',
  kind: 'Event',
  plural: 'events',
  namespaced: true,
};

export const services: ApiResource<Service> = {
  apiVersion: 'v1',
  kind: 'Service',
  plural: 'services',
  namespaced: true,
};

/** A ConfigMap, or a Secret, whose values are in base64. */
export interface KeyValues extends KubeObject {
  data?: Record<string, string>;
}

export const secrets: ApiResource<KeyValues> = {
  apiVersion: 'v1',
  kind: 'Secret',
  plural: 'secrets',
  namespaced: true,
};

export const serviceAccounts: ApiResource = {
  apiVersion: 'v1',
  kind: 'ServiceAccount',
  plural: 'serviceaccounts',
  namespaced: true,
};

export const configMaps: ApiResource<KeyValues> = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  plural: 'configmaps',
  namespaced: true,
};

export const namespaces: ApiResource = {
  apiVersion: 'v1',
  kind: 'Namespace',
  plural: 'namespaces',
  namespaced: false,
};

export const mutatingWebhooks: ApiResource = {
  apiVersion: 'admissionregistration.k8s.io/v1',
  kind: 'MutatingWebhookConfiguration',
  plural: 'mutatingwebhookconfigurations',
  namespaced: false,
};

/** An Event to record. */
export interface EventSpec {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  /** Tells apart Events that read the same but are about different occasions. */
  occasion?: string;
  /** The number of the transition that it tells of. That has one such Event, however the message changes later. */
  transition?: number;
  /** Default: the request. */
  on?: { resource: ApiResource; object: KubeObject };
}
