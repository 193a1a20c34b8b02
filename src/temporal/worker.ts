import { fileURLToPath } from 'node:url';
import { NativeConnection, Worker } from '@temporalio/worker';
import type { Logger } from 'pino';
import { HEARTBEAT_EVERY_MS, STEPS_AT_MOST } from '../api/request.js';
import { backoffMs, pause, stopped } from '../kube/backoff.js';
import { messageOf } from '../kube/errors.js';
import type { TemporalConfig } from './config.js';
import type { TemporalRotation } from './rotation.js';

/** Made by `npm run build`. The path holds from `src` and from `dist`. */
export const WORKFLOW_BUNDLE = fileURLToPath(new URL('../../dist/workflow-bundle.js', import.meta.url));

const CHECK_TIMEOUT_MS = 5000;
const ROTATION_CHECK_MS = 1000;

export interface WorkerOptions {
  settings: Pick<TemporalRotation, 'current'>;
  taskQueue: string;
  activities: object;
  /** For a queue that has no workflows. */
  isForSteps?: boolean;
  log: Logger;
}

/** Keeps a Temporal worker polling, whatever happens to the connection or its credentials. */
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
        failures = 1;
      } catch (error) {
        const problem = `the Temporal worker is not polling: ${messageOf(error)}`;
        if (problem !== this.problem && !stopped(signal)) this.#options.log.warn(problem);
        this.problem = problem;
      }
      await pause(backoffMs({ initialMs: 250, maxMs: 3000 }, failures), signal);
    }
  }

  async #poll(signal: AbortSignal): Promise<void> {
    const { settings, taskQueue, activities, isForSteps, log } = this.#options;
    const temporal = settings.current;
    const first = await connect(temporal);
    const ended = new AbortController();
    let latest = Promise.resolve(first);
    try {
      const worker = await Worker.create({
        connection: first,
        namespace: temporal.namespace,
        taskQueue,
        activities,
        workflowBundle: isForSteps ? undefined : { codePath: WORKFLOW_BUNDLE },
        // The default is sized from the heap, not from the container. One costs about a quarter of a megabyte.
        maxCachedWorkflows: 400,
        maxConcurrentActivityTaskExecutions: STEPS_AT_MOST,
        // How long a crashed replica's workflows wait before another takes them.
        stickyQueueScheduleToStartTimeout: '2s',
        // The default holds a heartbeat back until its timeout is nearly up.
        maxHeartbeatThrottleInterval: HEARTBEAT_EVERY_MS,
        shutdownGraceTime: '10s',
        shutdownForceTime: '15s',
      });
      const shutDown = (): void => {
        if (worker.getState() === 'RUNNING') worker.shutdown();
      };
      const running = worker.run();
      this.problem = undefined;
      log.info({ taskQueue }, 'polling');
      latest = this.#followRotation(worker, first, temporal, ended.signal);
      signal.addEventListener('abort', shutDown, { signal: ended.signal });
      if (signal.aborted) shutDown();
      await running;
    } finally {
      ended.abort();
      await (await latest).close();
    }
  }

  /** Swaps the connection in place, since a shutdown would cut the steps under way short. Resolves to the last one. */
  async #followRotation(
    worker: Worker,
    first: NativeConnection,
    firstConfig: TemporalConfig,
    ended: AbortSignal,
  ): Promise<NativeConnection> {
    const { settings, log } = this.#options;
    let [connection, config] = [first, firstConfig];
    let told: string | undefined;
    while (!ended.aborted) {
      await pause(ROTATION_CHECK_MS, ended);
      const { current } = settings;
      if (current === config || stopped(ended)) continue;
      try {
        const [old, fresh] = [connection, await connect(current)];
        if (worker.getState() !== 'RUNNING') {
          await fresh.close();
          break;
        }
        worker.connection = fresh;
        [connection, config, told] = [fresh, current, undefined];
        await old.close();
        log.info('the worker has the new credentials');
      } catch (error) {
        if (messageOf(error) !== told) log.warn(`the worker keeps its old credentials: ${messageOf(error)}`);
        told = messageOf(error);
      }
    }
    return connection;
  }
}

/** `Worker.create` checks the namespace too, but leaks a thread each time that it fails. */
async function connect({ connection: options, namespace }: TemporalConfig): Promise<NativeConnection> {
  const connection = await NativeConnection.connect(options);
  try {
    await connection.withDeadline(Date.now() + CHECK_TIMEOUT_MS, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
    return connection;
  } catch (error) {
    await connection.close();
    throw error;
  }
}
