import type { Logger } from 'pino';
import { type RequestRef, workflowIdOf } from '../api/request.js';
import { WorkQueue } from '../kube/work-queue.js';
import { describeTemporalError, type Runs, SignalLimitError, type WatchedRequest } from '../temporal/runs.js';

const CONCURRENCY = 8;

export interface DispatcherOptions {
  runs: Pick<Runs, 'wake' | 'terminate'>;
  /** The request as it is known now, or `undefined` once it is gone. */
  current: (ref: RequestRef) => WatchedRequest | undefined;
  log: Logger;
  onDelivery: (kind: string, result: 'delivered' | 'failed') => void;
}

/** Delivers "look again" signals: one at a time for each workflow, and again until Temporal has taken it. */
export class Dispatcher {
  readonly #options: DispatcherOptions;
  readonly #pending = new Map<string, { request: WatchedRequest; changed: Set<string> }>();
  readonly #started = new Set<string>();
  #signalled = new Set<string>();
  readonly #queue: WorkQueue;

  constructor(options: DispatcherOptions) {
    this.#options = options;
    this.#queue = new WorkQueue({
      concurrency: CONCURRENCY,
      backoff: { initialMs: 250, maxMs: 5000 },
      // Under a burst, the requests that have begun get to finish before more begin.
      isUrgent: (workflowId) => this.#started.has(workflowId),
      work: (workflowId) => this.#deliver(workflowId),
      onError: (workflowId, error) =>
        options.log.warn({ workflowId }, `cannot signal the workflow yet: ${describeTemporalError(error)}`),
    });
  }

  get depth(): number {
    return this.#pending.size;
  }

  wake(request: WatchedRequest, changed: string, delayMs = 0): void {
    this.#queue.add(this.#remember(request, [changed]), delayMs);
  }

  stop(): Promise<void> {
    return this.#queue.stop();
  }

  #remember(request: WatchedRequest, changed: Iterable<string>): string {
    const workflowId = workflowIdOf(request.ref);
    const earlier = this.#pending.get(workflowId)?.changed ?? [];
    this.#pending.set(workflowId, { request, changed: new Set([...earlier, ...changed]) });
    return workflowId;
  }

  async #deliver(workflowId: string): Promise<void> {
    const { runs, current, onDelivery } = this.#options;
    const pending = this.#pending.get(workflowId);
    if (!pending) return;
    this.#pending.delete(workflowId);

    // The work may have been done, or the request deleted, while the signal waited.
    const request = current(pending.request.ref) ?? { ...pending.request, hasWork: false };
    try {
      await runs.wake(request, [...pending.changed]);
    } catch (error) {
      this.#remember(request, pending.changed);
      onDelivery(request.ref.kind, 'failed');
      if (error instanceof SignalLimitError)
        await runs.terminate(workflowId, 'replaced: it can take no more signals');
      throw error;
    }
    onDelivery(request.ref.kind, 'delivered');
    this.#signalled.add(workflowId);
    if (request.hasWork) this.#started.add(workflowId);
    else this.#started.delete(workflowId);
  }

  /** The runs that have had a signal since the last call. */
  takeSignalled(): Set<string> {
    const signalled = this.#signalled;
    this.#signalled = new Set();
    return signalled;
  }

  /** Forgets runs that ended without a last signal, so that the set of started ones stays small. */
  retainStarted(workflowIds: ReadonlySet<string>): void {
    for (const workflowId of this.#started)
      if (!workflowIds.has(workflowId)) this.#started.delete(workflowId);
  }
}
