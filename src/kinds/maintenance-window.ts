import { maintenanceWindows } from '../api/maintenance-window/wire.js';
import { allow } from './access.js';
import { defineKind } from './descriptor.js';

export default defineKind({
  resource: maintenanceWindows,
  shortNames: ['window', 'windows'],
  hasHealth: true,
  rights: [
    allow('get list watch patch', 'maintenancewindows', 'sandglass.dev'),
    allow('patch', 'maintenancewindows/status', 'sandglass.dev'),
  ],
  workflow: 'maintenance-window',
  crds: async () => [(await import('../api/maintenance-window/crd.js')).maintenanceWindowCrd],
  operator: async () => ({
    routes: (await import('../watchers/maintenance-window.js')).maintenanceWindowRoutes,
    steps: (await import('../activities/maintenance-window/index.js')).maintenanceWindowSteps,
  }),
});
