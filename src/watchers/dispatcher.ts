import type { Logger } from 'pino';
import { ANYTHING, type Inbox } from '../api/inbox.js';
import { type RequestRef, workflowIdOf } from '../api/request.js';
import { WorkQueue } from '../kube/work-queue.js';
import { describeTemporalError, type Runs, SignalLimitError, type WatchedRequest } from '../temporal/runs.js';
import { type Change, type Changes, changesOf, merged } from './changes.js';
import { StepInbox } from './step-inbox.js';

const CONCURRENCY = 8;
/** A pace that even Temporal's development server keeps up with. */
const IN_TURN = { atOnce: 100, everyMs: 50 };
/** How long a signal waits for a step that is on its way, which may be to another replica. */
const HOLD_MS = { least: 300, most: 5000 };
/** Echoes come well within this. One that is later only costs a step. */
const REMEMBERED_MS = 15_000;

export interface DispatcherOptions {
  runs: Pick<Runs, 'wake' | 'terminate'>;
  /** The request as it is known now, or `undefined` once it is gone. */
  current: (ref: RequestRef) => WatchedRequest | undefined;
  log: Logger;
  onDelivery: (kind: string, result: 'delivered' | 'failed') => void;
  /** Once for changes that Temporal does not take, and again at each edit of the request meanwhile. */
  onUndelivered?: (request: RequestRef, problem: string, occasion: string) => void;
}

/** What a run has done lately. */
interface Lately {
  /** Of its last step, if that ran here. */
  inbox?: StepInbox;
  /** Since when it is certain to take another step. */
  dueSince?: number;
  expiry?: NodeJS.Timeout;
}

/**
 * Tells each run of its changes: through the inbox of a step that runs here, or else by a "look again" signal.
 * Those go one at a time for each workflow, and again until Temporal has taken them.
 */
export class Dispatcher {
  readonly #options: DispatcherOptions;
  readonly #pending = new Map<string, Changes>();
  readonly #inFlight = new Set<Changes>();
  readonly #lately = new Map<string, Lately>();
  readonly #started = new Set<string>();
  #signalled = new Set<string>();
  /** How long the last step took to get here. It grows with the backlog. */
  #stepLagMs = 0;
  #isStopped = false;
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

  /** Every change that came before this time has reached its run. */
  get deliveredUntil(): number {
    const open = [...this.#pending.values(), ...this.#inFlight];
    return open.reduce((earliest, { since }) => Math.min(earliest, since), Date.now());
  }

  wake(request: WatchedRequest, change: Change): void {
    this.#add(workflowIdOf(request.ref), changesOf(request, change, Date.now()));
  }

  /** For many requests of which few have changed, if any. The newest go first, and new work gets past the rest. */
  wakeInTurn(requests: WatchedRequest[]): void {
    requests
      .toSorted((a, b) => (b.createdAt ?? '').localeCompare(a.createdAt ?? ''))
      .forEach((request, index) => {
        const limitedMs = Math.max(index - IN_TURN.atOnce, 0) * IN_TURN.everyMs;
        this.wake(request, { kind: ANYTHING, limitedMs });
      });
  }

  openInbox(ref: RequestRef): Inbox | undefined {
    if (this.#isStopped) return undefined;
    const workflowId = workflowIdOf(ref);
    const { inbox: earlier, dueSince } = this.#lately.get(workflowId) ?? {};
    if (dueSince !== undefined) this.#stepLagMs = Date.now() - dueSince;
    // An attempt that Temporal has given up on may still be running.
    earlier?.close('lost');
    const inbox: StepInbox = new StepInbox({
      get: () => this.#pending.get(workflowId),
      clear: () => this.#pending.delete(workflowId),
      onClose: (ending, taken) => {
        this.#note(workflowId, { inbox, dueSince: ending === 'continues' ? Date.now() : undefined });
        const left = ending === 'lost' && taken ? taken : this.#pending.get(workflowId);
        if (left) this.#add(workflowId, left);
      },
    });
    this.#note(workflowId, { inbox });
    return inbox;
  }

  stop(): Promise<void> {
    this.#isStopped = true;
    const stopping = this.#queue.stop();
    for (const { inbox } of [...this.#lately.values()]) inbox?.close('lost');
    return stopping;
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

  #add(workflowId: string, changes: Changes): void {
    const all = merged(this.#pending.get(workflowId), changes);
    this.#pending.set(workflowId, all);
    const inbox = this.#lately.get(workflowId)?.inbox;
    if (inbox?.isOpen) inbox.notify();
    else this.#queue.add(workflowId, all.signalAt - Date.now());
  }

  #note(workflowId: string, lately: Lately): void {
    clearTimeout(this.#lately.get(workflowId)?.expiry);
    if (!lately.inbox?.isOpen)
      lately.expiry = setTimeout(() => this.#lately.delete(workflowId), REMEMBERED_MS).unref();
    this.#lately.set(workflowId, lately);
  }

  async #deliver(workflowId: string): Promise<void> {
    const changes = this.#pending.get(workflowId);
    const { inbox, dueSince = -Infinity } = this.#lately.get(workflowId) ?? {};
    if (!changes || inbox?.isOpen) return;
    const holdMs = dueSince + Math.min(HOLD_MS.least + 2 * this.#stepLagMs, HOLD_MS.most) - Date.now();
    if (holdMs > 0) {
      this.#queue.add(workflowId, holdMs);
      return;
    }
    this.#pending.delete(workflowId);
    if (!inbox?.hasAnswered(changes)) await this.#signal(workflowId, changes);
  }

  async #signal(workflowId: string, changes: Changes): Promise<void> {
    const { runs, current, onDelivery, onUndelivered } = this.#options;
    // The work may have been done, or the request deleted, while the signal waited.
    const request = current(changes.request.ref) ?? { ...changes.request, hasWork: false };
    const lately: Lately = { dueSince: request.hasWork ? Date.now() : undefined };
    this.#note(workflowId, lately);
    this.#inFlight.add(changes);
    try {
      await runs.wake(request, [...changes.kinds]);
    } catch (error) {
      lately.dueSince = undefined;
      const { since, resourceVersion, kinds, toldAt } = changes;
      const isNews = toldAt !== resourceVersion && [...kinds].some((kind) => kind !== ANYTHING);
      if (isNews && request.hasWork)
        onUndelivered?.(request.ref, describeTemporalError(error), `${since}/${resourceVersion}`);
      const kept = { ...changes, request, toldAt: isNews ? resourceVersion : toldAt };
      this.#pending.set(workflowId, merged(this.#pending.get(workflowId), kept));
      onDelivery(request.ref.kind, 'failed');
      if (error instanceof SignalLimitError)
        await runs.terminate(workflowId, 'replaced: it can take no more signals');
      throw error;
    } finally {
      this.#inFlight.delete(changes);
    }
    onDelivery(request.ref.kind, 'delivered');
    this.#signalled.add(workflowId);
    if (request.hasWork) this.#started.add(workflowId);
    else this.#started.delete(workflowId);
  }
}
