import { metricChecks } from '../api/metric-check/wire.js';
import { allow } from './access.js';
import { defineKind } from './descriptor.js';

export default defineKind({
  resource: metricChecks,
  shortNames: ['check', 'checks'],
  hasHealth: true,
  rights: [
    allow('get list watch patch', 'metricchecks', 'sandglass.dev'),
    allow('patch', 'metricchecks/status', 'sandglass.dev'),
  ],
  workflow: 'metric-check',
  crds: async () => [(await import('../api/metric-check/crd.js')).metricCheckCrd],
  operator: async () => ({
    routes: (await import('../watchers/metric-check.js')).metricCheckRoutes,
    steps: (await import('../activities/metric-check/index.js')).metricCheckSteps,
  }),
  view: async () => (await import('../cli/views/metric-check.js')).checkView,
});
