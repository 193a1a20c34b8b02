import type { z } from 'zod';
import { type ApiResource, clusterScoped, type KubeObject } from '../core/meta.js';
import type { conditionSchema, specSchema, statusSchema, versionSchema } from './schema.js';

export type Condition = z.infer<typeof conditionSchema>;
type Version = z.infer<typeof versionSchema>;

export interface StaticPodMonitor extends KubeObject {
  spec: z.infer<typeof specSchema>;
  status?: z.infer<typeof statusSchema>;
}

/** One of OpenShift's four static pod operators. Its own controllers list the nodes. */
export interface StaticPodOperator extends KubeObject {
  spec?: { managementState?: string };
  status?: { conditions?: Condition[]; nodeStatuses?: { nodeName: string }[] };
}

export interface ClusterOperator extends KubeObject {
  spec: object;
  status?: { versions?: Version[] };
}

export const staticPodMonitors = clusterScoped<StaticPodMonitor>(
  'sandglass.dev/v1alpha1',
  'StaticPodMonitor',
);

export const OPENSHIFT_KINDS = ['KubeAPIServer', 'KubeControllerManager', 'KubeScheduler', 'Etcd'];

export function staticPodOperators(kind: string): ApiResource<StaticPodOperator> {
  return clusterScoped('operator.openshift.io/v1', kind);
}

export const clusterOperators = clusterScoped<ClusterOperator>('config.openshift.io/v1', 'ClusterOperator');

export const RECORD = 'sandglass.dev/record';

export const DEGRADED = 'StaticPodsDegraded';
