import type { V1Condition } from '@kubernetes/client-node';
import type { z } from 'zod';
import { type KubeObject, namespaced, type Wire } from '../core/meta.js';
import type { Quantity } from '../core/quantity.js';
import type { frozenSpecSchema, instanceTemplateSchema } from './schema.js';

/** What a request asks for, under the field of its type. */
export type FrozenSpec = z.infer<typeof frozenSpecSchema>;
export type InstanceTemplate = z.infer<typeof instanceTemplateSchema>;

export interface Spec extends FrozenSpec {
  clusterName?: string;
  /** The legacy names of `clusterName` and `preConditionDeadlineSeconds`. */
  clusterRef?: string;
  ttlSecondsBeforeAbort?: number;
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

export interface Condition extends Wire<V1Condition> {
  status: 'True' | 'False' | 'Unknown';
}

/** One Job or Pod of a Custom request's action. */
export interface ActionTask {
  objectKey: string;
  namespace: string;
  status: 'Processing' | 'Succeed' | 'Failed';
  targetPodName?: string;
  retries?: number;
}

export interface ProgressDetail {
  group?: string;
  /** It has either this or `actionName`. */
  objectKey?: string;
  actionName?: string;
  actionTasks?: ActionTask[];
  status: 'Pending' | 'Processing' | 'Succeed' | 'Failed';
  message?: string;
  startTime?: string;
  endTime?: string;
}

export interface ComponentProgress {
  phase?: string;
  lastFailedTime?: string;
  reason?: string;
  message?: string;
  preCheck?: { pass: boolean; message?: string };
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
  services?: { name: string; serviceType?: string; annotations?: Record<string, string> }[];
  // Legacy only.
  classDefRef?: { class: string; name?: string };
  targetResources?: { pods?: string[] };
}

/** Legacy only: how one configuration of a Reconfiguring stands. */
export interface ConfigurationProgress {
  name: string;
  status?: string;
  updatePolicy?: string;
  lastStatus?: string;
  message?: string;
  succeedCount?: number;
  expectedCount?: number;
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
  lastConfiguration?: { components?: Record<string, LastConfiguration>; clusterVersionRef?: string };
  reconfiguringStatus?: { configurationStatus: ConfigurationProgress[] };
  components?: Record<string, ComponentProgress>;
}

export interface OpsRequest extends KubeObject {
  spec?: Spec;
  status?: Status;
}

export const opsRequests = namespaced<OpsRequest>('operations.kubeblocks.io/v1alpha1', 'OpsRequest');

export const OPS_FINALIZER = 'opsrequest.kubeblocks.io/finalizer';
export const EVENT_SOURCE = 'ops-request-controller';

export const Label = {
  taskOf: 'sandglass.dev/task-of',
  haSwitch: 'sandglass.dev/ha-switch',
  opsType: 'operations.kubeblocks.io/ops-type',
  opsName: 'operations.kubeblocks.io/ops-name',
  opsNamespace: 'operations.kubeblocks.io/ops-namespace',
  actionName: 'opsrequest.kubeblocks.io/action-name',
  backupType: 'dataprotection.kubeblocks.io/backup-type',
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
  ignoreRoles: 'operations.kubeblocks.io/ignore-role-check',
  lenientScaling: 'apps.kubeblocks.io/ignore-strict-horizontal-scale-validation',
  record: 'sandglass.dev/record',
  replicas: 'sandglass.dev/replicas',
  onlyResources: 'sandglass.dev/only-resources',
  fromRole: 'sandglass.dev/from-role',
  /** `NAME/UID` of the request whose former configuration it restores. */
  undoes: 'sandglass.dev/undoes',
  // On the Cluster, and on its components and pods.
  queue: 'kubeblocks.io/ops-request',
  restart: 'kubeblocks.io/restart',
  restoreFrom: 'kubeblocks.io/restore-from-backup',
  // On a BackupPolicy.
  defaultPolicy: 'dataprotection.kubeblocks.io/is-default-policy',
  /** On what a request makes and does not own: the UID of the request that made it. */
  madeBy: 'sandglass.dev/request-uid',
} as const;

/** The admission policy that lets only those who may create pods create a request that runs one. */
export const GUARD = 'sandglass-tasks-need-pod-rights';
