import { maintenanceWindows, WINDOW_GUARD } from '../api/maintenance-window/wire.js';
import { allow, type Policy, READ, WRITE } from './access.js';
import { defineKind } from './descriptor.js';

/** It comes with each kind that waits for a window. */
export const WINDOW_POLICY: Policy = {
  name: WINDOW_GUARD,
  type: 'validating',
  file: 'window-override',
  value: 'runbookRights',
  isRequired: true,
  loss: 'runs with a window are refused, and whoever may edit a release can override its window',
};

export default defineKind({
  resource: maintenanceWindows,
  shortNames: ['window', 'windows'],
  hasHealth: true,
  rights: [
    allow('get list watch patch', 'maintenancewindows', 'sandglass.dev'),
    allow('patch', 'maintenancewindows/status', 'sandglass.dev'),
  ],
  // Whoever may edit a window needs no override.
  editVerbs: '',
  userRights: {
    admin: [allow(`${WRITE} override`, 'maintenancewindows', 'sandglass.dev')],
    overrider: [allow(`${READ} override`, 'maintenancewindows', 'sandglass.dev')],
    runner: [allow(READ, 'maintenancewindows', 'sandglass.dev')],
  },
  workflow: 'maintenance-window',
  crds: async () => [(await import('../api/maintenance-window/crd.js')).maintenanceWindowCrd],
  operator: async () => ({
    routes: (await import('../watchers/maintenance-window.js')).maintenanceWindowRoutes,
    steps: (await import('../activities/maintenance-window/index.js')).maintenanceWindowSteps,
  }),
  view: async () => (await import('../cli/views/maintenance-window.js')).windowView,
});
