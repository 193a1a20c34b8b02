import { OPENSHIFT_KINDS, staticPodMonitors, staticPodOperators } from '../api/static-pods/wire.js';
import { allow, allowClusterWide } from './access.js';
import { defineKind } from './descriptor.js';

const monitor = defineKind({
  resource: staticPodMonitors,
  shortNames: ['spm'],
  rights: [
    allowClusterWide('get list watch patch', 'staticpodmonitors', 'sandglass.dev'),
    allowClusterWide('patch', 'staticpodmonitors/status', 'sandglass.dev'),
    allowClusterWide('list watch', 'nodes'),
    allow('get list watch', 'pods'),
  ],
  workflow: 'static-pods',
  crds: async () => [(await import('../api/static-pods/crd.js')).staticPodMonitorCrd],
  operator: async () => ({
    routes: (await import('../watchers/static-pods.js')).staticPodMonitorRoutes,
    steps: (await import('../activities/static-pods/index.js')).staticPodMonitorSteps,
  }),
  view: async () => (await import('../cli/views/static-pods.js')).monitorView,
  demo: async () => (await import('../cli/demo/static-pods.js')).staticPodExamples,
});

const openShift = OPENSHIFT_KINDS.map(staticPodOperators).map((resource) =>
  defineKind({
    resource,
    optIn: `--openshift ${resource.kind}`,
    rights: [
      allowClusterWide('get list watch patch', resource.plural, 'operator.openshift.io'),
      allowClusterWide('patch', `${resource.plural}/status`, 'operator.openshift.io'),
      allowClusterWide('get list watch create', 'clusteroperators', 'config.openshift.io'),
      allowClusterWide('patch', 'clusteroperators/status', 'config.openshift.io'),
      allow('get list watch', 'pods'),
    ],
    workflow: 'static-pods',
    async operator() {
      const { OPENSHIFT_TARGETS } = await import('../domain/static-pods/kinds.js');
      const target = OPENSHIFT_TARGETS.find(({ kind }) => kind.resource.kind === resource.kind);
      if (!target) throw new Error(`${resource.kind} has no static pods`);
      return {
        routes: (await import('../watchers/static-pods.js')).openShiftRoutes(target),
        steps: (await import('../activities/static-pods/index.js')).openShiftSteps(target),
      };
    },
  }),
);

export default [monitor, ...openShift];
