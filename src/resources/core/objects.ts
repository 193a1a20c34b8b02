import type {
  CoreV1Event,
  V1Container,
  V1ContainerStatus,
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
export type LifecycleHandler = Wire<V1LifecycleHandler>;
export type PodCondition = Wire<V1PodCondition>;

export interface Pod extends KubeObject {
  spec: Wire<V1PodSpec>;
  status?: Wire<V1PodStatus>;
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

export const configMaps: ApiResource = {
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
