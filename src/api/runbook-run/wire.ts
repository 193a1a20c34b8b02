import type { z } from 'zod';
import { type KubeObject, namespaced } from '../core/meta.js';
import type { specSchema, statusSchema } from './schema.js';

export type Status = z.infer<typeof statusSchema>;

export interface RunbookRun extends KubeObject {
  spec: z.infer<typeof specSchema>;
  status?: Status;
}

export const runbookRuns = namespaced<RunbookRun>('sandglass.dev/v1alpha1', 'RunbookRun');

/** On each request and Job that a run makes, with the run's UID. It is also the run's finalizer. */
export const RUN_LABEL = 'sandglass.dev/runbook-run';

/** Runs can be selected by it. */
export const RUNBOOK_FIELD = 'spec.runbook';

/** On a run. `abort` acts when it is "true", and the others whenever their value changes. */
export const Steer = {
  abort: 'sandglass.dev/abort',
  retry: 'sandglass.dev/retry',
  skip: 'sandglass.dev/skip',
  undo: 'sandglass.dev/undo',
} as const;

/** On a run that a schedule has started, with the time that was due. Only the operator may set it. */
export const SCHEDULED_FOR = 'sandglass.dev/scheduled-for';
