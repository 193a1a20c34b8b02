import { type MaintenanceWindow, maintenanceWindows } from '../api/maintenance-window/wire.js';
import { maintenanceWindow } from '../domain/maintenance-window/lifecycle.js';
import { AT_ONCE, objectKey, route, type Routes } from './routes.js';

export const maintenanceWindowRoutes: Routes<MaintenanceWindow> = {
  kind: maintenanceWindow,
  project: ({ metadata }) => ({ keys: [], fields: metadata.generation }),
  related: [],
};

/** For the kinds that name windows: it wakes the requests that have `windowKeys`. */
export const windowRoute = route(
  maintenanceWindows,
  AT_ONCE,
  ({ metadata: { namespace, name, generation } }) => ({
    keys: windowKeys(namespace, [name]),
    fields: generation,
  }),
);

export function windowKeys(namespace: string | undefined, names: (string | undefined)[]): string[] {
  return names.flatMap((name) => (name ? objectKey(maintenanceWindows.kind, namespace, name) : []));
}
