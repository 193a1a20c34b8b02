import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import { OVERRIDE_WINDOW } from '../maintenance-window/wire.js';
import type { specSchema, statusSchema } from './schema.js';

type Spec = z.infer<typeof specSchema>;
export type ReleasePlan = Spec['releasePlan'];
export type WorkloadRef = NonNullable<Spec['workloadRef']>;
export type Status = z.infer<typeof statusSchema>;
export type StatusCondition = NonNullable<Status['conditions']>[number];

export interface BatchRelease extends KubeObject {
  spec?: Spec;
  status?: Status;
}

export const batchReleases = namespaced<BatchRelease>('rollouts.kruise.io/v1beta1', 'BatchRelease');

export const PHASES = ['Preparing', 'Progressing', 'Finalizing', 'Completed'] as const;
export const BATCH_STATES = ['Upgrading', 'Verifying', 'Ready'] as const;
export const STYLES = ['Partition', 'Canary', 'BlueGreen'] as const;

export type Phase = (typeof PHASES)[number];
export type BatchState = (typeof BATCH_STATES)[number];
export type Style = (typeof STYLES)[number];

export const RELEASE_FINALIZER = 'rollouts.kruise.io/batch-release-finalizer';
export const CANARY_FINALIZER = 'finalizer.rollouts.kruise.io/batch-release';
/** On the stable ReplicaSet, so that its deletion waits until it has a successor. */
export const STABLE_FINALIZER = 'sandglass.dev/stable-replica-set';

/** On a standalone release. They can be edited while it runs. */
export const Control = {
  soak: 'sandglass.dev/soak',
  batchDeadline: 'sandglass.dev/batch-deadline',
  onFailure: 'sandglass.dev/on-failure',
  paused: 'sandglass.dev/paused',
  abort: 'sandglass.dev/abort',
  retry: 'sandglass.dev/retry',
  approveAfter: 'sandglass.dev/approve-after',
  approved: 'sandglass.dev/approved',
  /** Skips the soaks, checks and approvals of the attempt that it names. */
  promoteNow: 'sandglass.dev/promote-now',
  /** On a policy, which passes it on to its release: `<from>:<to>:<any text>`, in revisions. */
  undo: 'sandglass.dev/undo',
  checks: 'sandglass.dev/checks',
  traffic: 'sandglass.dev/traffic',
  smokeTests: 'sandglass.dev/smoke-tests',
  /** A MaintenanceWindow that must be open for each batch to start. */
  window: 'sandglass.dev/window',
  overrideWindow: OVERRIDE_WINDOW,
  /** Who may approve or override it, from its policy's `access`. */
  access: 'sandglass.dev/access',
  /** Its images, for a person to read, until its record has them. */
  change: 'sandglass.dev/change',
  /** A ReleasePolicy's release serves this one revision, and leaves the workload held for the next. */
  revision: 'sandglass.dev/revision',
  /** What such a release rolls back to, where the pods still run a revision that was rejected. */
  stableRevision: 'sandglass.dev/stable-revision',
  /** For a Deployment in Partition style whose manifest states its strategy. */
  keepStrategy: 'sandglass.dev/keep-strategy',
} as const;

export const Annotation = {
  // On the release.
  rollbackInBatch: 'rollouts.kruise.io/rollback-in-batch',
  rollingStyle: 'rollouts.kruise.io/rolling-style',
  // On the workload.
  claim: 'batchrelease.rollouts.kruise.io/control-info',
  deploymentStrategy: 'rollouts.kruise.io/deployment-strategy',
  deploymentExtraStatus: 'rollouts.kruise.io/deployment-extra-status',
  originalStrategy: 'rollouts.kruise.io/original-deployment-strategy',
  daemonSetControl: 'rollouts.kruise.io/daemonset-advanced-control',
  daemonSetRevision: 'rollouts.kruise.io/daemonset-revision',
  daemonSetStrategy: 'rollouts.kruise.io/daemonset-original-update-strategy',
  /** Tells a Deployment's own `Recreate` from the one that holds it. Upstream's annotations cannot. */
  ownStrategy: 'sandglass.dev/own-strategy',
  /** The revision that a release rolled back. It outlasts the release, and its policy. */
  rejected: 'sandglass.dev/rejected-revision',
  // On an autoscaler.
  ownTargets: 'sandglass.dev/own-targets',
} as const;

export const Label = {
  // On pods.
  rolloutId: 'rollouts.kruise.io/rollout-id',
  batchId: 'rollouts.kruise.io/rollout-batch-id',
  noNeedUpdate: 'rollouts.kruise.io/no-need-update',
  // On Deployments.
  canaryOf: 'rollouts.kruise.io/canary-deployment',
  controlled: 'rollouts.kruise.io/controlled-by-advanced-deployment-controller',
  stableRevision: 'rollouts.kruise.io/stable-revision',
  // On an empty ReplicaSet with the stable template.
  standby: 'sandglass.dev/standby',
  // On a ControllerRevision, with its Deployment's UID.
  stableTemplateOf: 'sandglass.dev/stable-template-of',
} as const;

export const HPA_SUFFIX = '-DisableByRollout';

/** Where it exists, Kruise Rollouts is installed, and its own controller serves BatchReleases. */
export const ROLLOUTS_WEBHOOK = 'kruise-rollout-mutating-webhook-configuration';
