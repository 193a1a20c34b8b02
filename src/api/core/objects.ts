import type * as k8s from '@kubernetes/client-node';
import {
  type ApiResource,
  clusterScoped,
  type KubeObject,
  namespaced,
  type Stored,
  type Wire,
} from './meta.js';

export type Container = Wire<k8s.V1Container>;
export type ContainerStatus = Wire<k8s.V1ContainerStatus>;
export type EnvVar = Wire<k8s.V1EnvVar>;
export type LifecycleHandler = Wire<k8s.V1LifecycleHandler>;
export type PodCondition = Wire<k8s.V1PodCondition>;

export type Pod = Stored<k8s.V1Pod, 'spec'>;
export type Job = Stored<k8s.V1Job, 'spec'>;
export type Node = Stored<k8s.V1Node>;
export type Service = Stored<k8s.V1Service, 'spec'>;
export type CronJob = Stored<k8s.V1CronJob, 'spec'>;
/** An empty list is `null` on the wire. */
export type EndpointSlice = KubeObject & {
  endpoints?: Wire<k8s.V1Endpoint>[] | null;
  ports?: Wire<k8s.DiscoveryV1EndpointPort>[] | null;
};
export type Event = Stored<k8s.CoreV1Event>;
/** A ConfigMap, or a Secret, whose values are in base64. */
export type KeyValues = Stored<Pick<k8s.V1ConfigMap, 'data'>>;

export const pods = namespaced<Pod>('v1', 'Pod');
export const jobs = namespaced<Job>('batch/v1', 'Job');
export const cronJobs = namespaced<CronJob>('batch/v1', 'CronJob');
export const endpointSlices = namespaced<EndpointSlice>('discovery.k8s.io/v1', 'EndpointSlice');
export const nodes = clusterScoped<Node>('v1', 'Node');
export const events = namespaced<Event>('v1', 'Event');
export const services = namespaced<Service>('v1', 'Service');
export const secrets = namespaced<KeyValues>('v1', 'Secret');
export const configMaps = namespaced<KeyValues>('v1', 'ConfigMap');
export const serviceAccounts = namespaced('v1', 'ServiceAccount');
export const namespaces = clusterScoped('v1', 'Namespace');
export const mutatingWebhooks = clusterScoped(
  'admissionregistration.k8s.io/v1',
  'MutatingWebhookConfiguration',
);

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
