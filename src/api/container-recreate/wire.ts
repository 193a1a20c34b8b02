import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;
export type Strategy = NonNullable<Spec['strategy']>;
export type RequestedContainer = Spec['containers'][number];
export type Baseline = NonNullable<RequestedContainer['statusContext']>;

export interface ContainerState {
  name: string;
  phase: 'Pending' | 'Recreating' | 'Succeeded' | 'Failed';
  message?: string;
  isKilled?: boolean;
}

export interface Status extends z.infer<typeof statusSchema> {
  phase: 'Pending' | 'Recreating' | 'Completed';
  containerRecreateStates?: ContainerState[];
}

export interface ContainerRecreateRequest extends KubeObject {
  spec?: Spec;
  status?: Status;
}

export const containerRecreateRequests = namespaced<ContainerRecreateRequest>(
  'apps.kruise.io/v1alpha1',
  'ContainerRecreateRequest',
);

export const Label = {
  podUid: 'crr.apps.kruise.io/pod-uid',
  nodeName: 'crr.apps.kruise.io/node-name',
  active: 'crr.apps.kruise.io/active',
} as const;

/** Copied from the Node to the request. */
export const VIRTUAL_KUBELET = { key: 'type', value: 'virtual-kubelet' } as const;

export const Annotation = {
  snapshot: 'crr.apps.kruise.io/sync-container-statuses',
  drainStamp: 'crr.apps.kruise.io/unready-acquired',
  /** Our record of what was admitted. */
  record: 'sandglass.dev/admitted',
  /** Changed to make kruise-daemon look at a waiting request again. */
  nudge: 'sandglass.dev/nudged',
  /** On the Pod, where a change makes the kubelet sync its volumes, and on a request that waits for that. */
  volumeSync: 'sandglass.dev/volumes-synced',
} as const;

export const DRAIN_FINALIZER = 'crr.apps.kruise.io/unready-acquired';
/** From admission until the Pod's status shows every stop, so that other restarts know of a pod that is going down. */
export const STOP_FINALIZER = 'sandglass.dev/stop-in-flight';
export const READINESS_GATE = 'KruisePodReady';

/** Upstream's messages for a request that ends early. Clients match on them. */
export const FailureMessage = {
  podGone: 'pod has gone',
  noResponse: 'daemon has not responded for a long time',
  deadline: 'recreating has exceeded the activeDeadlineSeconds',
} as const;
