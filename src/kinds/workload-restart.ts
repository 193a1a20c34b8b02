import { workloadRestarts } from '../api/workload-restart/wire.js';
import { WORKLOADS } from '../api/workloads.js';
import { allow } from './access.js';
import { defineKind } from './descriptor.js';

export default defineKind({
  resource: workloadRestarts,
  shortNames: ['restart', 'restarts', 'wr'],
  needs: 'ContainerRecreateRequest',
  targets: WORKLOADS,
  hasAuthor: true,
  hasHealth: true,
  rights: [
    allow('get list watch patch delete', 'workloadrestarts', 'sandglass.dev'),
    allow('patch', 'workloadrestarts/status', 'sandglass.dev'),
    allow('update', 'workloadrestarts/finalizers', 'sandglass.dev'),
    allow('create', 'containerrecreaterequests', 'apps.kruise.io'),
    allow('get list watch', 'deployments statefulsets daemonsets', 'apps'),
    allow('list watch', 'replicasets', 'apps'),
    allow('list', 'controllerrevisions', 'apps'),
    allow('get list watch', 'clonesets statefulsets daemonsets', 'apps.kruise.io'),
    allow('list', 'horizontalpodautoscalers', 'autoscaling'),
    allow('list watch', 'poddisruptionbudgets', 'policy'),
    allow('get list watch', 'batchreleases', 'rollouts.kruise.io'),
    allow('get list watch', 'metricchecks', 'sandglass.dev'),
  ],
  workflow: 'workload-restart',
  crds: async () => [(await import('../api/workload-restart/crd.js')).workloadRestartCrd],
  operator: async () => ({
    routes: (await import('../watchers/workload-restart.js')).workloadRestartRoutes,
    steps: (await import('../activities/workload-restart/index.js')).workloadRestartSteps,
  }),
  view: async () => (await import('../cli/views/workload-restart.js')).restartView,
  unstick: async () => (await import('../cli/unstick/workload-restart.js')).restartRescue,
  demo: async () => (await import('../cli/demo/workload-restart.js')).workloadRestartExamples,
});
