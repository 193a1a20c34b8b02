import type { Client } from '@temporalio/client';
import { Runs, type RunsOptions } from '../../src/temporal/runs.js';

/** The operator's own way to a receiver's workflow, which needs none of what a request's run does. */
export function offersTo(client: Client, taskQueue: string): Pick<Runs, 'offer'> {
  return new Runs({ temporal: { client }, taskQueue } as RunsOptions);
}
