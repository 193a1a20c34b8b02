import { TOY_FINALIZER, toys } from '../api/toy/wire.js';
import { allow } from './access.js';
import { defineKind } from './descriptor.js';

export default defineKind({
  resource: toys,
  shortNames: ['ty'],
  finalizers: [TOY_FINALIZER],
  hasAuthor: true,
  rights: [
    allow('get list watch patch', 'toys', 'sandglass.dev'),
    allow('patch', 'toys/status', 'sandglass.dev'),
  ],
  workflow: 'toy',
  crds: async () => [(await import('../api/toy/crd.js')).toyCrd],
  operator: async () => ({
    routes: (await import('../watchers/toy.js')).toyRoutes,
    steps: (await import('../activities/toy/index.js')).toySteps,
  }),
  view: async () => (await import('../cli/views/toy.js')).toyView,
  doctor: async () => (await import('../cli/doctor/toy.js')).toyChecks,
});
