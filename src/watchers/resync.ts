import type { Logger } from 'pino';
import { backoffMs } from '../kube/backoff.js';
import { HOUR } from '../resources/core/time.js';
import { workflowIdOf } from '../resources/request.js';
import type { Dispatcher } from './dispatcher.js';
import type { Runs, WatchedRequest } from './runs.js';

export interface ResyncOptions {
  runs: Runs;
  dispatcher: Dispatcher;
  intervalMs: number;
  log: Logger;
  onReplaced: (kind: string) => void;
}

/** The safety net under signals: it makes the open runs match the requests that have work. */
export class Resync {
  readonly #options: ResyncOptions;
  readonly #replaced = new Map<string, { times: number; notBefore: number }>();
  #sweptOrphans = false;

  constructor(options: ResyncOptions) {
    this.#options = options;
  }

  async run(withWork: WatchedRequest[], signal: AbortSignal): Promise<void> {
    const { runs, dispatcher } = this.#options;
    const requests = new Map(withWork.map((request) => [workflowIdOf(request.ref), request]));
    dispatcher.retainStarted(new Set(requests.keys()));
    for (const workflowId of this.#replaced.keys()) {
      if (!requests.has(workflowId)) this.#replaced.delete(workflowId);
    }

    for (const [workflowId, request] of requests) {
      if (signal.aborted) return;
      const health = await runs.health(workflowId);
      if (health === 'stuck') await this.#replace(workflowId, request);
      if (health === 'closed') dispatcher.wake(request, 'Resync');
    }

    // A request that was deleted while nobody watched has left a run that would wait for its next timer.
    if (this.#sweptOrphans) return;
    for (const workflowId of await runs.open()) {
      if (!signal.aborted && !requests.has(workflowId)) await runs.signal(workflowId, ['Resync']);
    }
    this.#sweptOrphans = true;
  }

  async #replace(workflowId: string, request: WatchedRequest): Promise<void> {
    const { runs, dispatcher, intervalMs, log, onReplaced } = this.#options;
    const { times, notBefore } = this.#replaced.get(workflowId) ?? { times: 0, notBefore: 0 };
    if (Date.now() < notBefore) return;
    const waitMs = backoffMs({ initialMs: 2 * intervalMs, maxMs: HOUR }, times + 1);
    this.#replaced.set(workflowId, { times: times + 1, notBefore: Date.now() + waitMs });

    log.warn({ ...request.ref, workflowId }, 'replacing a run whose workflow tasks keep failing');
    await runs.terminate(workflowId, 'replaced: its workflow tasks keep failing');
    dispatcher.wake(request, 'Resync');
    onReplaced(request.ref.kind);
  }
}
