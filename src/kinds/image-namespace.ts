import { FINALIZER, imageNamespaces, REGISTRY_GROUP } from '../api/image-namespace/wire.js';
import { allow, allowClusterWide } from './access.js';
import { defineKind } from './descriptor.js';

export default defineKind({
  resource: imageNamespaces,
  shortNames: ['imn'],
  finalizers: [FINALIZER],
  rights: [
    allow('get list watch patch delete', 'imagenamespaces', 'business.tkestack.io'),
    allow('patch', 'imagenamespaces/status', 'business.tkestack.io'),
    allow('update', 'imagenamespaces/finalize', 'business.tkestack.io'),
    allowClusterWide('get list watch create patch delete', 'namespaces registrynamespaces', REGISTRY_GROUP),
  ],
  // To create or delete one reaches the registry, which belongs to no namespace. These are enough for `retry`.
  editVerbs: 'patch',
  userRights: { edit: [allow('patch', 'imagenamespaces/status', 'business.tkestack.io')] },
  workflow: 'image-namespace',
  crds: async () => (await import('../api/image-namespace/crd.js')).imageNamespaceCrds,
  operator: async () => ({
    routes: (await import('../watchers/image-namespace.js')).imageNamespaceRoutes,
    steps: (await import('../activities/image-namespace/index.js')).imageNamespaceSteps,
  }),
  view: async () => (await import('../cli/views/image-namespace.js')).imageNamespaceView,
  doctor: async () => (await import('../cli/doctor/image-namespace.js')).imageNamespaceChecks,
  demo: async () => (await import('../cli/demo/image-namespace.js')).imageNamespaceExamples,
});
