import { type WorkflowHandle, WorkflowNotFoundError } from '@temporalio/client';
import type { TestWorkflowEnvironment } from '@temporalio/testing';
import { DefaultLogger, Runtime } from '@temporalio/worker';
import type { KubeObject } from '../../src/api/core/meta.js';
import { CHANGED_SIGNAL, type RequestKind, requestRefOf, workflowIdOf } from '../../src/api/request.js';
import { eventually } from './eventually.js';

export const TASK_QUEUE = 'time-skipping';

/** How near "just before" and "just after" are. The clock also runs by itself, so a busy machine needs some room. */
export const MARGIN_MS = 5000;
/** Before a timer of minutes, which leaves a slow step time to end. */
const WIDEST_MARGIN_MS = 20_000;

let isRuntimeInstalled = false;

/** Call before making a worker in the tests' own process. It keeps the SDK quiet, and leaves Ctrl-C to mocha. */
export function installTestRuntime(): void {
  if (isRuntimeInstalled) return;
  const telemetryOptions = { logging: { filter: { core: 'ERROR', other: 'ERROR' } } } as const;
  Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [], telemetryOptions });
  isRuntimeInstalled = true;
}

/** Temporal's clock, and the workflows on it. Whatever sets them going resolves when they are idle again. */
export class Clock {
  readonly #environment: TestWorkflowEnvironment;
  readonly #runs: RequestRun[] = [];

  constructor(environment: TestWorkflowEnvironment) {
    this.#environment = environment;
  }

  now(): Promise<number> {
    return this.#environment.currentTimeMs();
  }

  async start<T extends KubeObject>(kind: RequestKind<T>, request: T): Promise<RequestRun> {
    const ref = requestRefOf(kind, request);
    const options = { workflowId: workflowIdOf(ref), taskQueue: TASK_QUEUE, args: [ref] };
    const run = new RequestRun(await this.#environment.client.workflow.start(kind.workflowType, options));
    this.#runs.push(run);
    await run.idle();
    return run;
  }

  async advanceTo(epochMs: number): Promise<void> {
    const ms = Math.ceil(epochMs - (await this.now()));
    if (ms > 0) await this.#environment.sleep(ms);
    await Promise.all(this.#runs.map((run) => run.idle()));
  }

  /** Also wakes every open workflow, to show that looking early does not make it act early. */
  async justBefore(epochMs: number): Promise<void> {
    const quarter = (epochMs - (await this.now())) / 4;
    await this.advanceTo(epochMs - Math.max(MARGIN_MS, Math.min(quarter, WIDEST_MARGIN_MS)));
    for (const run of this.#runs) if ((await run.status()) === 'RUNNING') await run.wake();
  }

  /** Sends no signal, so whatever has happened is a timer's doing. */
  justAfter(epochMs: number): Promise<void> {
    return this.advanceTo(epochMs + MARGIN_MS);
  }
}

/** The workflow of one request. It follows continue-as-new. */
export class RequestRun {
  constructor(readonly handle: WorkflowHandle) {}

  /** Does what a watcher does when something has changed. */
  async wake(): Promise<void> {
    await this.signal();
    await this.idle();
  }

  /** Unlike a real server, the time-skipping one refuses a signal that meets a continue-as-new. */
  async signal(): Promise<void> {
    try {
      await this.handle.signal(CHANGED_SIGNAL, ['test']);
    } catch (error) {
      const isOpen = error instanceof WorkflowNotFoundError && (await this.#isOpen());
      if (!isOpen) throw error;
      await this.signal();
    }
  }

  async status(): Promise<string> {
    return (await this.handle.describe()).status.name;
  }

  /** The summaries of the timers that are running. */
  async timers(): Promise<string[]> {
    const running = new Map<unknown, string>();
    for (const event of await this.#events()) {
      const started = event.timerStartedEventAttributes;
      const summary = Buffer.from(event.userMetadata?.summary?.data ?? []).toString();
      if (started) running.set(started.timerId, JSON.parse(summary || '""') as string);
      running.delete((event.timerFiredEventAttributes ?? event.timerCanceledEventAttributes)?.timerId);
    }
    return [...running.values()];
  }

  /** Resolves when no workflow task or activity is outstanding. */
  async idle(): Promise<void> {
    await eventually(`workflow ${this.handle.workflowId} to be idle`, async () => {
      let [hasTask, activities] = [true, 0];
      for (const event of await this.#events()) {
        if (
          event.workflowTaskScheduledEventAttributes ??
          event.workflowExecutionContinuedAsNewEventAttributes
        )
          hasTask = true;
        if (event.workflowTaskCompletedEventAttributes) hasTask = false;
        if (event.activityTaskScheduledEventAttributes) activities++;
        const ended =
          event.activityTaskCompletedEventAttributes ??
          event.activityTaskFailedEventAttributes ??
          event.activityTaskTimedOutEventAttributes;
        if (ended) activities--;
      }
      return !hasTask && activities === 0;
    });
  }

  async #isOpen(): Promise<boolean> {
    return ['RUNNING', 'CONTINUED_AS_NEW'].includes(await this.status());
  }

  async #events() {
    return (await this.handle.fetchHistory()).events ?? [];
  }
}
