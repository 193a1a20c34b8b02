import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { Worker } from '@temporalio/worker';
import { pino } from 'pino';
import { KINDS } from '../../../src/operator/kinds.js';
import { WORKFLOW_BUNDLE } from '../../../src/operator/worker.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import { startTimeSkipping } from '../../support/time-skipping-server.js';
import { Clock, installTestRuntime } from '../../support/time-skipping.js';
import { eventually } from '../fixture/eventually.js';

type TestService = Record<'lockTimeSkipping' | 'unlockTimeSkipping', (request: object) => Promise<unknown>>;

/**
 * A time-skipping server whose worker can be taken away. Tests use it one after another: a release takes all
 * of its times from the workflow's clock, so it does not matter that this one is ahead of the API server's.
 */
export class SkippingTemporal {
  #stopWorker?: () => Promise<void>;

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly environment: TestWorkflowEnvironment,
  ) {}

  static async start(sandbox: Sandbox): Promise<SkippingTemporal> {
    installTestRuntime();
    // The SDK gives the server 5 s to start, which a busy machine can miss.
    const temporal = new SkippingTemporal(sandbox, await eventually('a server', startTimeSkipping));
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
    const dependencies = { kube: this.sandbox.kube, log: pino({ level: 'silent' }) };
    const activities = KINDS.flatMap((kind) => Object.entries(kind.createActivities(dependencies)));
    const worker = await Worker.create({
      connection: this.environment.nativeConnection,
      taskQueue: 'time-skipping',
      workflowBundle: { codePath: WORKFLOW_BUNDLE },
      activities: Object.fromEntries(activities),
      // No task may wait on the sticky queue of a worker that has gone.
      maxCachedWorkflows: 0,
    });
    const running = worker.run();
    this.#stopWorker = () => {
      this.#stopWorker = undefined;
      worker.shutdown();
      return running;
    };
  }
}
