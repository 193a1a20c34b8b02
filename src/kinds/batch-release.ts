import { batchReleases, RELEASE_FINALIZER } from '../api/batch-release/wire.js';
import { GATEWAY_GROUP } from '../api/gateway.js';
import { ACCESS_GUARDS } from '../api/release-policy/access.js';
import { WORKLOADS } from '../api/workloads.js';
import { ADMISSION, allow, allowClusterWide, type Policy, type Rule, TEMPLATE_STAMP } from './access.js';
import { defineKind } from './descriptor.js';
import { WINDOW_POLICY } from './maintenance-window.js';

const ACCESS = { type: 'validating', file: 'release-access', value: 'requestedBy' } as const;

/** They enforce a ReleasePolicy's `access`. */
const ACCESS_POLICIES: Policy[] = [
  { ...ACCESS, name: ACCESS_GUARDS.release, loss: 'whoever may edit a release can approve it' },
  { ...ACCESS, name: ACCESS_GUARDS.policy, loss: 'whoever may edit a policy can remove its `access`' },
  {
    ...ACCESS,
    name: ACCESS_GUARDS.workload,
    loss: "a standalone release can pass a policy's `access` by",
  },
];

const TRAFFIC_POLICIES: Policy[] = [
  // Also without traffic, or a field that is set meanwhile would act once that is enabled.
  {
    name: 'sandglass-traffic-needs-rights',
    type: 'validating',
    file: 'traffic-needs-rights',
    value: 'trafficNeedsRights',
    loss: 'whoever may make a release can ask the operator to edit routes and run Jobs',
  },
  {
    name: 'sandglass-keep-routes',
    type: 'mutating',
    file: 'keep-routes',
    value: 'keepRoutes',
    needsTraffic: true,
    loss: "applying a route's manifest takes a release's weights off, until the operator has seen it",
  },
];

const steering = (verb: string): Rule[] => [
  allow(`get list watch ${verb}`, 'releasepolicies', 'sandglass.dev'),
  allow('get list watch patch', 'batchreleases', 'rollouts.kruise.io'),
];

export default defineKind({
  resource: batchReleases,
  shortNames: ['release', 'releases', 'br'],
  targets: WORKLOADS,
  finalizers: [RELEASE_FINALIZER],
  hasAuthor: true,
  hasHealth: true,
  rights: [
    allow('get list watch patch', 'batchreleases', 'rollouts.kruise.io'),
    allow('patch', 'batchreleases/status', 'rollouts.kruise.io'),
    // To own a canary Deployment, and to give a ReplicaSet its Deployment as owner.
    allow('update', 'batchreleases/finalizers', 'rollouts.kruise.io'),
    allow('update', 'deployments/finalizers', 'apps'),
    allow('get list watch create patch delete', 'deployments', 'apps'),
    allow('get list watch create patch delete', 'replicasets', 'apps'),
    allow('get list watch patch', 'statefulsets daemonsets', 'apps'),
    allow('list', 'controllerrevisions', 'apps'),
    // To put a held workload's currentRevision back.
    allow('patch', 'statefulsets/status', 'apps apps.kruise.io'),
    allow('patch', 'clonesets/status', 'apps.kruise.io'),
    allow('get list watch patch', 'clonesets statefulsets daemonsets', 'apps.kruise.io'),
    allow('get list watch patch', 'horizontalpodautoscalers', 'autoscaling'),
    // It creates only a DaemonSet's stable pods.
    allow('get list watch create patch delete', 'pods'),
    // To notice Kruise Rollouts.
    allowClusterWide('get list watch', 'mutatingwebhookconfigurations', ADMISSION),
    allow('get list watch', 'metricchecks maintenancewindows', 'sandglass.dev'),
  ],
  extraRights: {
    traffic: [
      allow('get list watch patch', 'httproutes grpcroutes', GATEWAY_GROUP),
      allow('list watch', 'backendtlspolicies', GATEWAY_GROUP),
      allow('get list watch create patch delete', 'services'),
      allow('list watch', 'endpointslices', 'discovery.k8s.io'),
      allow('get list watch', 'cronjobs', 'batch'),
      allow('get list watch create delete', 'jobs', 'batch'),
    ],
  },
  userRights: {
    // `release` changes a template, as `edit` may for Kubernetes' own workloads.
    edit: [allow('patch', 'clonesets statefulsets daemonsets', 'apps.kruise.io')],
    // Only who has a right can bind it to others.
    admin: [allow('approve override', 'releasepolicies', 'sandglass.dev')],
    approver: steering('approve'),
    overrider: steering('approve override'),
  },
  policies: [
    {
      name: 'sandglass-no-resume-with-recreate',
      type: 'validating',
      file: 'no-resume-with-recreate',
      value: 'noResumeWithRecreate',
      loss: 'resuming a held Deployment can stop all of its old pods',
    },
    ...ACCESS_POLICIES,
    ...TRAFFIC_POLICIES,
    WINDOW_POLICY,
    TEMPLATE_STAMP,
  ],
  workflow: 'batch-release',
  crds: async () => [(await import('../api/batch-release/crd.js')).batchReleaseCrd],
  operator: async () => ({
    routes: (await import('../watchers/batch-release.js')).batchReleaseRoutes,
    steps: (await import('../activities/batch-release/index.js')).batchReleaseSteps,
    janitor: (await import('../janitor/batch-release.js')).batchReleaseJanitor,
  }),
  view: async () => (await import('../cli/views/batch-release.js')).releaseView,
  doctor: async () => (await import('../cli/doctor/batch-release.js')).releaseChecks,
  unstick: async () => (await import('../cli/unstick/batch-release.js')).releaseRescue,
  demo: async () => (await import('../cli/demo/batch-release.js')).batchReleaseExamples,
});
