import type { Logger } from 'pino';
import { HOUR } from '../api/core/time.js';
import { ANYTHING } from '../api/inbox.js';
import { isDelivery } from '../api/notifications/delivery.js';
import { workflowIdOf } from '../api/request.js';
import { backoffMs } from '../kube/backoff.js';
import { describeTemporalError, type Health, type Runs, type WatchedRequest } from '../temporal/runs.js';
import type { Dispatcher } from './dispatcher.js';

/** How many runs each round asks after for no reason. */
const SAMPLE_SIZE = 50;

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
  /** Runs with a reason to be asked after in the next round. */
  readonly #suspects = new Set<string>();
  #cursor = 0;
  #sweptOrphans = false;
  #isListingDown = false;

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

    // Asking after thousands of idle runs would be most of what an idle operator does.
    const sample = this.#nextSample([...requests.keys()]);
    const terminated =
      requests.size > SAMPLE_SIZE
        ? ((await this.#listed(runs.terminatedSince(Date.now() - 3 * this.#options.intervalMs))) ?? [])
        : [];
    for (const workflowId of [...terminated, ...dispatcher.takeSignalled()]) this.#suspects.add(workflowId);
    let isLossUnexplained = false;
    for (const workflowId of new Set([...this.#suspects, ...sample])) {
      const isSuspect = this.#suspects.has(workflowId);
      if ((await this.#check(workflowId, requests.get(workflowId), signal)) === 'closed' && !isSuspect)
        isLossUnexplained = true;
    }
    // As after the loss of Temporal's database.
    if (isLossUnexplained)
      for (const [workflowId, request] of requests)
        if (!sample.includes(workflowId)) await this.#check(workflowId, request, signal);

    // A request that was deleted while nobody watched has left a run that would wait for its next timer.
    if (this.#sweptOrphans) return;
    const open = await this.#listed(runs.open());
    for (const workflowId of open ?? []) {
      if (!signal.aborted && !requests.has(workflowId) && !isDelivery(workflowId))
        await runs.signal(workflowId, [ANYTHING]);
    }
    this.#sweptOrphans = open !== undefined;
  }

  /** For when runs may have been lost while nobody was looking. Never rejects. */
  async startMissing(withWork: WatchedRequest[]): Promise<void> {
    const { runs, dispatcher } = this.#options;
    if (withWork.length === 0) return;
    const open = new Set(await this.#listed(runs.open()));
    dispatcher.wakeInTurn(withWork.filter(({ ref }) => !open.has(workflowIdOf(ref))));
  }

  /** Lists come from the visibility store, which can be down alone. The samples still reach every run. */
  async #listed(list: Promise<string[]>): Promise<string[] | undefined> {
    try {
      const workflowIds = await list;
      this.#isListingDown = false;
      return workflowIds;
    } catch (error) {
      if (!this.#isListingDown)
        this.#options.log.warn(
          `the resync goes on without Temporal's list of runs: ${describeTemporalError(error)}`,
        );
      this.#isListingDown = true;
      return undefined;
    }
  }

  #nextSample(all: string[]): string[] {
    if (this.#cursor >= all.length) this.#cursor = 0;
    return all.slice(this.#cursor, (this.#cursor += SAMPLE_SIZE));
  }

  async #check(
    workflowId: string,
    request: WatchedRequest | undefined,
    signal: AbortSignal,
  ): Promise<Health | undefined> {
    const health = request && !signal.aborted ? await this.#options.runs.health(workflowId) : undefined;
    if (request && health === 'stuck') await this.#replace(workflowId, request);
    if (health === 'silent') await this.#options.runs.signal(workflowId, [ANYTHING]);
    if (request && health === 'closed') this.#options.dispatcher.wake(request, { kind: ANYTHING });
    if (health && health !== 'closed' && health !== 'open') this.#suspects.add(workflowId);
    else this.#suspects.delete(workflowId);
    return health;
  }

  async #replace(workflowId: string, request: WatchedRequest): Promise<void> {
    const { runs, dispatcher, intervalMs, log, onReplaced } = this.#options;
    const { times, notBefore } = this.#replaced.get(workflowId) ?? { times: 0, notBefore: 0 };
    if (Date.now() < notBefore) return;
    const waitMs = backoffMs({ initialMs: 2 * intervalMs, maxMs: HOUR }, times + 1);
    this.#replaced.set(workflowId, { times: times + 1, notBefore: Date.now() + waitMs });

    log.warn({ ...request.ref, workflowId }, 'replacing a run whose workflow tasks keep failing');
    await runs.terminate(workflowId, 'replaced: its workflow tasks keep failing');
    dispatcher.wake(request, { kind: ANYTHING });
    onReplaced(request.ref.kind);
  }
}
