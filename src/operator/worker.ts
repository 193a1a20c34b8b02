import { fileURLToPath } from 'node:url';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import type { Level, Logger } from 'pino';
import type { Activities } from '../activities/create-activities.js';
import { backoffMs, pause, stopped } from '../kube/backoff.js';
import { messageOf } from '../kube/errors.js';
import type { TemporalConfig } from './config.js';

/** Made by `npm run build`. The path holds from `src` and from `dist`. */
export const WORKFLOW_BUNDLE = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));

const CHECK_TIMEOUT_MS = 5000;

export interface WorkerOptions {
  temporal: TemporalConfig;
  taskQueue: string;
  activities: Activities;
  log: Logger;
}

/** Sends the SDK's logs through ours, and leaves signals to us, so that we can shut down in order. */
export function installRuntime(log: Logger): void {
  const sdkLog = log.child({ component: 'temporal' });
  const logger = new DefaultLogger(
    log.isLevelEnabled('debug') ? 'DEBUG' : 'WARN',
    ({ level, message, meta }) => {
      // Failed requests and steps are reported by us, with their cause and without a stack trace.
      const isRoutine = message === 'Workflow failed' || message === 'Activity failed';
      sdkLog[isRoutine ? 'debug' : (level.toLowerCase() as Level)](meta ?? {}, message);
    },
  );
  Runtime.install({
    logger,
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'WARN', other: 'ERROR' }, forward: {} } },
  });
}

/** Keeps a Temporal worker polling, whatever happens to the connection. */
export class WorkerLoop {
  problem: string | undefined = 'the Temporal worker is not polling yet';
  readonly #options: WorkerOptions;

  constructor(options: WorkerOptions) {
    this.#options = options;
  }

  /** After `signal` aborts, it resolves once the steps under way have ended. */
  async run(signal: AbortSignal): Promise<void> {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        await this.#poll(signal);
      } catch (error) {
        const problem = `the Temporal worker is not polling: ${messageOf(error)}`;
        if (problem !== this.problem && !stopped(signal)) this.#options.log.warn(problem);
        this.problem = problem;
      }
      await pause(backoffMs({ initialMs: 250, maxMs: 3000 }, failures), signal);
    }
  }

  async #poll(signal: AbortSignal): Promise<void> {
    const { temporal, taskQueue, activities, log } = this.#options;
    const connection = await NativeConnection.connect(temporal.connection);
    try {
      // `Worker.create` checks this too, but leaks a thread each time that it fails.
      await connection.withDeadline(Date.now() + CHECK_TIMEOUT_MS, () =>
        connection.workflowService.describeNamespace({ namespace: temporal.namespace }),
      );
      const worker = await Worker.create({
        connection,
        namespace: temporal.namespace,
        taskQueue,
        activities,
        workflowBundle: { codePath: WORKFLOW_BUNDLE },
        // The default is sized from the heap, not from the container. One costs about a quarter of a megabyte.
        maxCachedWorkflows: 400,
        // How long a crashed replica's workflows wait before another takes them.
        stickyQueueScheduleToStartTimeout: '2s',
        shutdownGraceTime: '10s',
        shutdownForceTime: '15s',
      });
      const shutDown = (): void => {
        if (worker.getState() === 'RUNNING') worker.shutdown();
      };
      const running = worker.run();
      this.problem = undefined;
      log.info({ taskQueue }, 'polling');
      signal.addEventListener('abort', shutDown);
      if (signal.aborted) shutDown();
      await running.finally(() => signal.removeEventListener('abort', shutDown));
    } finally {
      await connection.close();
    }
  }
}
