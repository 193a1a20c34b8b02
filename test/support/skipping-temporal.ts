import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { Worker } from '@temporalio/worker';
import { pino } from 'pino';
import { HEARTBEAT_EVERY_MS } from '../../src/api/request.js';
import { DEFAULT_SETTINGS, type Settings } from '../../src/api/settings.js';
import { KubeClient } from '../../src/kube/client.js';
import { KINDS } from '../../src/operator/kinds.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { WORKFLOW_BUNDLE } from '../../src/temporal/worker.js';
import type { Fixture } from './fixture.js';
import { startTimeSkipping } from './time-skipping-server.js';
import { Clock, installTestRuntime, TASK_QUEUE } from './time-skipping.js';

type TestService = Record<'lockTimeSkipping' | 'unlockTimeSkipping', (request: object) => Promise<unknown>>;

/**
 * A fresh server for one test, for a kind whose timers count from times that the API server stamps:
 * the clock cannot go back to the real time.
 */
export async function withTimeSkipping(
  sandbox: Sandbox,
  body: (clock: Clock) => Promise<void>,
): Promise<void> {
  const temporal = await SkippingTemporal.start(sandbox);
  try {
    await body(temporal.clock());
  } finally {
    await temporal.stop();
  }
}

/**
 * Runs the built workflows and the real activities against the sandbox's API server, on a clock that tests
 * move. No watcher runs, so only a timer or `wake` makes a workflow act.
 */
export class SkippingTemporal {
  /** Stands in for the Lease: the end of the last outage, or `undefined` during one. */
  watchingSince: number | undefined = 0;
  #stopWorker?: () => Promise<void>;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly environment: TestWorkflowEnvironment,
    private readonly maxCachedWorkflows: number,
    private readonly settings: Settings,
  ) {}

  /** A cache spares a long history its replay at every task, but rules out `miss`. */
  static async start(
    sandbox: Sandbox,
    { maxCachedWorkflows = 0, settings = DEFAULT_SETTINGS } = {},
  ): Promise<SkippingTemporal> {
    installTestRuntime();
    const temporal = new SkippingTemporal(sandbox, await startTimeSkipping(), maxCachedWorkflows, settings);
    await temporal.#startWorker();
    return temporal;
  }

  clock(): Clock {
    return new Clock(this.environment);
  }

  /** Lets time pass with no worker: up to a timer that fires at `dueAt`, and then `lateMs` more. */
  async miss(dueAt: number, lateMs: number): Promise<void> {
    const { environment } = this;
    await this.#stopWorker?.();
    await environment.sleep(Math.ceil(dueAt + 1000 - (await environment.currentTimeMs())));
    // The server skips no time while a workflow task waits, so that task's lock is lifted.
    const { testService } = environment.connection as { testService?: TestService };
    await testService!.unlockTimeSkipping({});
    await environment.sleep(lateMs);
    await testService!.lockTimeSkipping({});
    await this.#startWorker();
  }

  async stop(): Promise<void> {
    await this.#stopWorker?.();
    await this.environment.teardown();
  }

  async #startWorker(): Promise<void> {
    const dependencies = {
      kube: this.sandbox.kube,
      log: pino({ level: 'silent' }),
      settings: this.settings,
      watchingSince: () => Promise.resolve(this.watchingSince),
    };
    const activities = KINDS.flatMap((kind) => Object.entries(kind.createActivities(dependencies)));
    const worker = await Worker.create({
      connection: this.environment.nativeConnection,
      taskQueue: TASK_QUEUE,
      workflowBundle: { codePath: WORKFLOW_BUNDLE },
      activities: Object.fromEntries(activities),
      // No task may wait on the sticky queue of a worker that has gone.
      maxCachedWorkflows: this.maxCachedWorkflows,
      maxHeartbeatThrottleInterval: HEARTBEAT_EVERY_MS,
    });
    const running = worker.run();
    this.#stopWorker = () => {
      this.#stopWorker = undefined;
      worker.shutdown();
      return running;
    };
  }
}

/** One whose activities reach the API server through a proxy, with the operator's rights. `fixture` stops both. */
export async function skippingBehindProxy(
  fixture: Fixture,
  options?: Parameters<typeof SkippingTemporal.start>[1],
) {
  const proxy = await fixture.startProxy();
  const kube = await KubeClient.connect({ kubeconfig: proxy.kubeconfig });
  fixture.defer(() => kube.close());
  const temporal = await SkippingTemporal.start({ ...fixture.sandbox, kube }, options);
  fixture.defer(() => temporal.stop());
  return { proxy, temporal };
}
