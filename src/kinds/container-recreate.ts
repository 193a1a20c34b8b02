import {
  containerRecreateRequests,
  DRAIN_FINALIZER,
  STOP_FINALIZER,
} from '../api/container-recreate/wire.js';
import { pods } from '../api/core/objects.js';
import { allow, allowClusterWide } from './access.js';
import { defineKind } from './descriptor.js';

const GUARD = { type: 'validating', file: 'kruise-daemon-guard', value: 'kruiseDaemonGuard' } as const;

export default defineKind({
  resource: containerRecreateRequests,
  shortNames: ['crr'],
  targets: [pods],
  finalizers: [DRAIN_FINALIZER, STOP_FINALIZER],
  hasAuthor: true,
  rights: [
    allow('get list watch patch delete', 'containerrecreaterequests', 'apps.kruise.io'),
    allow('patch', 'containerrecreaterequests/status', 'apps.kruise.io'),
    allow('get list watch', 'pods'),
    allow('patch', 'pods/status'),
    // An annotation, which makes the kubelet sync a pod's volumes.
    allow('patch', 'pods'),
    allowClusterWide('get', 'nodes'),
  ],
  extraRights: {
    agent: [
      allow('get list watch', 'containerrecreaterequests', 'apps.kruise.io'),
      allow('patch', 'containerrecreaterequests/status', 'apps.kruise.io'),
      allow('get', 'pods'),
      allow('create', 'events'),
      // It watches its node's pods in every namespace, since kruise-daemon may run in any.
      allowClusterWide('list watch', 'pods'),
    ],
  },
  policies: [
    {
      ...GUARD,
      name: 'sandglass-crr-labels-come-from-admission',
      loss: "kruise-daemon would run the hooks that a request's author has written",
    },
    {
      ...GUARD,
      name: 'sandglass-crr-is-fixed-once-admitted',
      loss: 'kruise-daemon would act on later edits of a request',
    },
  ],
  workflow: 'container-recreate',
  crds: async () => [(await import('../api/container-recreate/crd.js')).containerRecreateCrd],
  operator: async () => ({
    routes: (await import('../watchers/container-recreate.js')).containerRecreateRoutes,
    steps: (await import('../activities/container-recreate/index.js')).containerRecreateSteps,
    janitor: (await import('../janitor/container-recreate.js')).containerRecreateJanitor,
  }),
  view: async () => (await import('../cli/views/container-recreate.js')).recreateView,
  doctor: async () => (await import('../cli/doctor/container-recreate.js')).recreateChecks,
  unstick: async () => (await import('../cli/unstick/container-recreate.js')).recreateRescue,
  demo: async () => (await import('../cli/demo/container-recreate.js')).containerRecreateExamples,
});
