import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Spec = z.infer<typeof specSchema>;
export type Status = z.infer<typeof statusSchema>;

export interface MaintenanceWindow extends KubeObject {
  spec: Spec;
  status?: Status;
}

export const maintenanceWindows = namespaced<MaintenanceWindow>(
  'sandglass.dev/v1alpha1',
  'MaintenanceWindow',
);

/** On a run or a release: `<window>: <reason>`. */
export const OVERRIDE_WINDOW = 'sandglass.dev/override-window';

/** The admission policy that lets only those with the verb `override` set it. */
export const WINDOW_GUARD = 'sandglass-window-override';
