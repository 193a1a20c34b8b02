import type { z } from 'zod';
import type { ApiResource, KubeObject } from '../core/meta.js';
import type { Quantity } from '../core/quantity.js';
import type { instanceTemplateSchema, ordersSchema } from './schema.js';

/** What a request asks for, under the field of its type. */
export type Orders = z.infer<typeof ordersSchema>;
export type InstanceTemplate = z.infer<typeof instanceTemplateSchema>;

export interface Spec extends Orders {
  clusterName?: string;
  type: string;
  cancel?: boolean;
  force?: boolean;
  enqueueOnForce?: boolean;
  preConditionDeadlineSeconds?: number;
  timeoutSeconds?: number;
  ttlSecondsAfterSucceed?: number;
  ttlSecondsAfterUnsuccessfulCompletion?: number;
}

export type FinalPhase = 'Succeed' | 'Failed' | 'Cancelled' | 'Aborted';
export type Phase = 'Pending' | 'Creating' | 'Running' | 'Cancelling' | FinalPhase;

export interface Condition {
  type: string;
  status: 'True' | 'False' | 'Unknown';
  reason: string;
  message: string;
  lastTransitionTime: string;
}

export interface ProgressDetail {
  group?: string;
  objectKey?: string;
  status: 'Pending' | 'Processing' | 'Succeed' | 'Failed';
  message?: string;
  startTime?: string;
  endTime?: string;
}

export interface ComponentProgress {
  phase?: string;
  lastFailedTime?: string;
  message?: string;
  progressDetails?: ProgressDetail[];
}

export interface Resources {
  requests?: Record<string, Quantity>;
  limits?: Record<string, Quantity>;
}

/** A component before the request wrote to it. */
export interface LastConfiguration extends Resources {
  replicas?: number;
  shards?: number;
  instances?: InstanceTemplate[];
  offlineInstances?: string[];
  volumeClaimTemplates?: { name: string; storage: Quantity }[];
  componentDefinitionName?: string;
  serviceVersion?: string;
  services?: object[];
}

export interface Status {
  phase?: Phase;
  /** `done/total` */
  progress: string;
  conditions?: Condition[];
  clusterGeneration?: number;
  startTimestamp?: string;
  cancelTimestamp?: string;
  completionTimestamp?: string;
  lastConfiguration?: { components?: Record<string, LastConfiguration> };
  components?: Record<string, ComponentProgress>;
}

export interface OpsRequest extends KubeObject {
  spec?: Spec;
  status?: Status;
}

export const opsRequests: ApiResource<OpsRequest> = {
  apiVersion: 'operations.kubeblocks.io/v1alpha1',
  kind: 'OpsRequest',
  plural: 'opsrequests',
  namespaced: true,
};

export const OPS_FINALIZER = 'opsrequest.kubeblocks.io/finalizer';
export const EVENT_SOURCE = 'ops-request-controller';

export const Label = {
  opsType: 'operations.kubeblocks.io/ops-type',
  opsName: 'operations.kubeblocks.io/ops-name',
  managedBy: 'app.kubernetes.io/managed-by',
  cluster: 'app.kubernetes.io/instance',
  component: 'apps.kubeblocks.io/component-name',
  sharding: 'apps.kubeblocks.io/sharding-name',
  instanceTemplate: 'apps.kubeblocks.io/instance-template',
  claimTemplate: 'apps.kubeblocks.io/vct-name',
  role: 'kubeblocks.io/role',
} as const;

export const Annotation = {
  // On the request.
  dependsOn: 'operations.kubeblocks.io/dependent-on-successful-ops',
  dependents: 'operations.kubeblocks.io/related-ops',
  queueEndTime: 'operations.kubeblocks.io/queue-end-time',
  disableHa: 'operations.kubeblocks.io/disable-ha',
  lenientScaling: 'apps.kubeblocks.io/ignore-strict-horizontal-scale-validation',
  record: 'sandglass.dev/record',
  // On the Cluster, and on its components and pods.
  queue: 'kubeblocks.io/ops-request',
  restart: 'kubeblocks.io/restart',
  // On a BackupPolicy.
  defaultPolicy: 'dataprotection.kubeblocks.io/is-default-policy',
  /** On a Backup, which has no owner: the UID of the request that made it. */
  madeBy: 'sandglass.dev/request-uid',
} as const;
