import { defineSearchAttributeKey } from '@temporalio/common';
import {
  ActivityCancellationType,
  ActivityFailure,
  type ActivityOptions,
  ApplicationFailure,
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  patched,
  rootCause,
  scheduleActivity,
  setCurrentDetails,
  setHandler,
  sleep,
  TimeoutFailure,
  upsertSearchAttributes,
  workflowInfo,
} from '@temporalio/workflow';
import type { CommonSteps, StepArguments, Steps } from '../activities/engine/context.js';
import { someOf } from '../api/core/names.js';
import { DAY, MINUTE, SECOND, timestamp } from '../api/core/time.js';
import { type Description, detailsOf, linksTo } from '../api/description.js';
import {
  activityTypeOf,
  AFTER_OUTAGE,
  CHANGED_SIGNAL,
  HEARTBEAT_TIMEOUT_MS,
  isFailure,
  leaderQueueOf,
  NOT_SERVED,
  oneLine,
  OUTAGE_MS,
  type Outcome,
  PROGRESS_QUERY,
  REQUEST_FAILED,
  type RequestRef,
  SearchAttribute,
  type StepInput,
  type StepResult,
} from '../api/request.js';

const changedSignal = defineSignal<[kinds: string[]]>(CHANGED_SIGNAL);
const progressQuery = defineQuery<{ doing: string; saw?: StepResult }>(PROGRESS_QUERY);

const ACTIVITY_OPTIONS: ActivityOptions = {
  startToCloseTimeout: '2m',
  heartbeatTimeout: HEARTBEAT_TIMEOUT_MS,
  cancellationType: ActivityCancellationType.WAIT_CANCELLATION_COMPLETED,
  retry: { initialInterval: '1s', maximumInterval: '4s', maximumAttempts: 10 },
};
const UNREPEATABLE_HEARTBEAT_TIMEOUT = '10s';
/** A leader that takes longer is dead or busy, and any replica may then take the step. */
const LEADER_TIMEOUT_MS = 5 * SECOND;

/** A wait with no end of its own still gets a timer, which draws it on the timeline. */
const OPEN_WAIT_MS = DAY;
const LONGEST_TIMER_MS = 365 * DAY;
const LONG_LIVED_EVENTS = 500;
const FIRST_RETRY_PAUSE_MS = 2 * SECOND;
const LONGEST_RETRY_PAUSE_MS = MINUTE;

/**
 * The patch for all that the first release would not replay. Most runs have its marker from their first step,
 * and another would cost two events.
 */
const SINCE_FIRST_RELEASE = 'continues';

/** A workflow's argument. The rest is in the object. `outage` is how the first release said `dueAt`. */
type Start = Description & RequestRef & { dueAt?: number; outage?: { endedAt: number; ms: number } };

/** A workflow's result, for people. */
export interface Ending {
  /** For a kind whose objects have no outcome: where the last step left it. */
  outcome: string;
  message?: string;
  change?: string;
  lastAction?: string;
}

interface Timer {
  summary: string;
  dueAt: number;
  scope: CancellationScope;
  fired: boolean;
}

/** One of several waits that go on side by side. */
export interface Span {
  summary: string;
  until?: number;
  /** Of the request that it waits for. */
  workflowId?: string;
}

/** What a procedure works with: steps, which read and write the cluster, and waits between them. */
export class Run<S extends Steps> {
  /** Steps whose request fails if they are cut short, so that a busy replica must not be taken for dead. */
  readonly unrepeatable = new Set<keyof S>();
  readonly #request: RequestRef;
  readonly #description: Description;
  #lastAction?: string;
  /** When the next step became due. It stays until one succeeds. */
  #dueAt?: number;
  #changed = false;
  #cancelRequested = false;
  #timer?: Timer;
  #spanTimers: Timer[] = [];
  /** The first summary of each span that has had a request, by that request's workflow. */
  readonly #requests = new Map<string, string>();
  #continues = false;
  /** Its steps may stay for long, so a cancellation dismisses them. */
  #stepsFollow = false;
  /** Of the step under way, if that may be following. */
  #following?: CancellationScope;
  /** `wanted` once a step has shown that there are several replicas. It is not tried again after a timeout. */
  #leaderQueue?: 'wanted' | 'failed';
  #doing = 'Starting';
  #saw?: StepResult;
  #end?: { outcome: Outcome; message?: string };

  private constructor({ kind, variant, namespace, name, uid, dueAt, outage, ...description }: Start) {
    this.#request = { kind, variant, namespace, name, uid };
    this.#description = description;
    this.#dueAt = outage ? outage.endedAt - outage.ms : dueAt;
    setHandler(changedSignal, (changes?: string[]) => {
      this.#changed = true;
      if (Array.isArray(changes) && changes.includes(AFTER_OUTAGE)) this.markOverdue();
    });
    setHandler(progressQuery, () => ({ doing: this.#doing, saw: this.#saw }));
    CancellationScope.current().cancelRequested.catch(() => {
      this.#cancelRequested = true;
      this.#following?.cancel();
    });
  }

  get #change(): string | undefined {
    return this.#saw?.change ?? this.#description.change;
  }

  /** Runs a kind's procedure, and ends the workflow as the request ended. */
  static async of<S extends Steps>(
    request: Start,
    procedure: (run: Run<S>) => Promise<void>,
  ): Promise<Ending> {
    const run = new Run<S>(request);
    try {
      // Cancelling must not cut a procedure short: it becomes the kind's own `cancel` step instead.
      await CancellationScope.nonCancellable(async () => {
        await procedure(run);
        await run.#handOverIfWorkRemains();
      });
    } catch (error) {
      const notServed = failureOfType(error, NOT_SERVED);
      if (notServed) return { outcome: NOT_SERVED, message: notServed.message };
      throw error;
    }
    const { phase, stage = 'Gone', message: lastMessage } = run.#saw ?? {};
    const { outcome, message } = run.#end ?? { outcome: phase ?? stage, message: lastMessage };
    run.#describe(`Ended as ${outcome}. ${message ?? ''}`);
    if (isFailure(outcome))
      throw Object.assign(ApplicationFailure.nonRetryable(message ?? outcome, REQUEST_FAILED), { stack: '' });
    return { outcome, message, change: run.#change, lastAction: run.#lastAction };
  }

  /** Runs one activity until it succeeds. Every step reads afresh, so it answers all signals so far. */
  async step<K extends keyof S & string>(
    name: K,
    summary: string,
    ...args: StepArguments<S[K]>
  ): Promise<Awaited<ReturnType<S[K]>>> {
    if (this.#saw && workflowInfo().continueAsNewSuggested) await this.startAfresh();
    await this.#passOnCancellation();
    const dueAt = (this.#dueAt ??= Date.now());
    // The input cannot have a change that is learnt later, so the next row of the timeline names it.
    const news = this.#saw?.change;
    const label = news && news !== this.#description.change ? `${summary} · ${news}` : summary;
    this.#description.change = news ?? this.#description.change;
    const saw = await this.#activity<Awaited<ReturnType<S[K]>>>(name, label, args);
    if (this.#dueAt === dueAt) this.#dueAt = undefined;
    if (saw.stage !== this.#saw?.stage) this.#stopTimer();
    this.#note(saw);
    return saw;
  }

  /**
   * Waits until something changes, or until the earliest of the given times.
   * Repeating a wait keeps its timer, so that it shows as one bar however often it is woken.
   */
  async wait(summary: string, ...times: (number | undefined)[]): Promise<void> {
    if (workflowInfo().continueAsNewSuggested) await this.startAfresh();
    const dueAt = Math.min(...times.map((time) => time ?? Infinity));
    if (this.#timer?.summary !== summary || this.#timer.dueAt !== dueAt || this.#timer.fired)
      this.#stopTimer();
    if (this.#changed || this.#continues || dueAt <= Date.now()) return;

    this.#describe(summary, dueAt);
    const timer = (this.#timer ??= startTimer(summary, dueAt));
    await condition(() => this.#changed || this.#cancelRequested || timer.fired);
    if (dueAt <= Date.now()) this.#dueAt ??= dueAt;
  }

  /** The wait of a workflow that lives for years. It also keeps the history short enough to replay at once. */
  async waitLong(summary: string, until?: number): Promise<void> {
    if (workflowInfo().historyLength > LONG_LIVED_EVENTS) await this.startAfresh();
    await this.wait(summary, until);
  }

  /** Gives each span a timer, which lasts through steps until it is left out. */
  draw(spans: Span[]): void {
    const before = this.#spanTimers.filter(({ fired }) => !fired);
    this.#spanTimers = spans.map(
      ({ summary, until = Infinity }) =>
        before.find((timer) => timer.summary === summary && timer.dueAt === until) ??
        startTimer(summary, until),
    );
    for (const timer of before) if (!this.#spanTimers.includes(timer)) timer.scope.cancel();
    for (const { summary, workflowId } of spans)
      if (workflowId && !this.#requests.has(workflowId)) this.#requests.set(workflowId, summary);
  }

  /** Waits until something changes, or until the first of the spans that are drawn is over. */
  async waitOnSpans(): Promise<void> {
    const timers = this.#spanTimers;
    const dueAt = Math.min(...timers.map((timer) => timer.dueAt));
    this.#describe(someOf(timers.map(({ summary }) => summary)), dueAt);
    await condition(() => this.#changed || this.#cancelRequested || timers.some(({ fired }) => fired));
    if (dueAt <= Date.now()) this.#dueAt ??= dueAt;
  }

  /** For time in which this run could not act, though others could: the next step takes it for an outage. */
  markOverdue(): void {
    this.#dueAt = Date.now() - OUTAGE_MS;
  }

  /** Hands over to a new run, which resumes from the object as any fresh run does. */
  async startAfresh(): Promise<never> {
    await this.#passOnCancellation();
    return continueAsNew({ ...this.#description, ...this.#request, dueAt: this.#dueAt } satisfies Start);
  }

  async #activity<R>(name: string, summary: string, args: unknown[]): Promise<R> {
    const first = !this.#saw && !workflowInfo().continuedFromExecutionRunId;
    // A run that was continued cannot tell a new failure from one that an earlier run has shown.
    const isSound = this.#saw ? !this.#saw.failure && !isFailure(this.#saw.outcome) : first;
    const mayFail = isSound && name !== 'cancel';
    let excusedMs = 0;
    for (let pauseMs = FIRST_RETRY_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_RETRY_PAUSE_MS)) {
      this.#changed = false;
      this.#describe(summary);
      const input: StepInput = {
        request: this.#request,
        now: Date.now(),
        dueAt: this.#dueAt && this.#dueAt + excusedMs,
        ...(this.#leaderQueue !== 'failed' && { mayMove: true }),
        ...(first && { first }),
        ...(mayFail && { mayFail }),
        ...(pauseMs > FIRST_RETRY_PAUSE_MS && { isRetry: true }),
      };
      try {
        return await this.#schedule<R>(name, summary, [input, ...args]);
      } catch (error) {
        if (!(error instanceof ActivityFailure) || failureOfType(error, NOT_SERVED)) throw error;
        // During an upgrade a replica of the first release may get this. It asks again, and has a plain result.
        const [result] = failureOfType(error, REQUEST_FAILED)?.details ?? [];
        if (result && patched(SINCE_FIRST_RELEASE)) return result as R;
        if (error.cause instanceof TimeoutFailure) {
          if (this.#leaderQueue) this.#leaderQueue = 'failed';
          excusedMs += excusedBy(error.cause);
        }
        // Each step checks the request's deadlines first, so retrying one can never outlast them.
        this.#describe(`Retry after: ${rootCause(error) ?? 'a failure'}`, Date.now() + pauseMs);
        // In the first release's histories, a cancellation waits until the step succeeds.
        const heedsCancel = name !== 'cancel' && patched('cancel-while-failing');
        const isWoken = (): boolean => this.#changed || (heedsCancel && this.#cancelRequested);
        await condition(isWoken, pauseMs, { summary: brief(this.#doing) });
        if (heedsCancel) await this.#passOnCancellation();
        if (workflowInfo().continueAsNewSuggested && name !== 'cancel') await this.startAfresh();
      }
    }
  }

  async #schedule<R>(name: string, summary: string, args: unknown[]): Promise<R> {
    const isUnrepeatable = this.unrepeatable.has(name);
    const isForLeader = this.#leaderQueue === 'wanted' && this.#continues && !isUnrepeatable;
    const schedule = (): Promise<R> =>
      scheduleActivity<R>(activityTypeOf(this.#request, name), args, {
        ...ACTIVITY_OPTIONS,
        ...(isUnrepeatable && { heartbeatTimeout: UNREPEATABLE_HEARTBEAT_TIMEOUT }),
        ...(isForLeader && {
          taskQueue: leaderQueueOf(workflowInfo().taskQueue),
          scheduleToStartTimeout: LEADER_TIMEOUT_MS,
        }),
        summary: brief(summary),
      });
    if (!this.#stepsFollow || isUnrepeatable || name === 'cancel') return schedule();
    this.#following = new CancellationScope();
    return this.#following.run(schedule).finally(() => (this.#following = undefined));
  }

  async #passOnCancellation(): Promise<void> {
    if (!this.#cancelRequested) return;
    this.#cancelRequested = false;
    await this.#activity('cancel' satisfies keyof CommonSteps, 'Pass on the cancellation', []);
  }

  /** A signal that arrived during the last step would otherwise be accepted and never acted on. */
  async #handOverIfWorkRemains(): Promise<void> {
    while (this.#changed && this.#saw?.stage !== 'Gone') {
      const step = 'hasWork' satisfies keyof CommonSteps;
      if (await this.#activity<boolean>(step, 'Check that nothing is left to do', []))
        await this.startAfresh();
    }
  }

  #note(saw: StepResult): void {
    const before = { phase: this.#saw?.phase, outcome: this.#end?.outcome };
    this.#saw = saw;
    this.#lastAction = saw.lastAction ?? this.#lastAction;
    // During an upgrade, a replica of the first release may have had such a result, and waited all the same.
    this.#continues = saw.continues === true && patched(SINCE_FIRST_RELEASE);
    this.#stepsFollow ||= this.#continues;
    if (saw.needsLeader) this.#leaderQueue ??= 'wanted';
    // An object that is gone has no outcome any more, so the last one seen stands.
    if (saw.stage === 'Gone') this.#end ??= { outcome: 'Deleted' };
    else this.#end = saw.outcome && { outcome: saw.outcome, message: saw.message };

    const after = { phase: saw.phase ?? before.phase, outcome: this.#end?.outcome };
    const changes = (['phase', 'outcome'] as const)
      .filter((field) => after[field] !== before[field])
      .map((field) => ({ key: keyword(SearchAttribute[field]), value: after[field] ?? null }));
    // A run is started without search attributes where they could not be registered.
    const isSearchable =
      workflowInfo().typedSearchAttributes.get(keyword(SearchAttribute.kind)) !== undefined;
    if (isSearchable && changes.length > 0) upsertSearchAttributes(changes);
  }

  /** For the `progress` query, and for the Temporal UI's current details. */
  #describe(doing: string, dueAt = Infinity): void {
    this.#doing = doing;
    const timer = dueAt < Date.now() + LONGEST_TIMER_MS ? timestamp(dueAt) : 'none';
    setCurrentDetails(
      detailsOf({
        Now: doing,
        'Next timer': timer,
        Failure: this.#saw?.failure,
        Change: this.#change,
        'Last action': this.#lastAction,
      }) + linksTo(this.#requests, workflowInfo().namespace),
    );
  }

  #stopTimer(): void {
    if (this.#timer && !this.#timer.fired) this.#timer.scope.cancel();
    this.#timer = undefined;
  }
}

function startTimer(summary: string, dueAt: number): Timer {
  const timer: Timer = { summary, dueAt, scope: new CancellationScope(), fired: false };
  const ms = dueAt === Infinity ? OPEN_WAIT_MS : Math.min(Math.max(dueAt - Date.now(), 1), LONGEST_TIMER_MS);
  timer.scope
    .run(() => sleep(ms, { summary: brief(summary) }))
    .then(
      () => (timer.fired = true),
      () => undefined, // Cancelled, because the wait is over.
    );
  return timer;
}

/** Temporal refuses a summary of over 400 bytes, and summaries quote names that users choose. */
function brief(summary: string): string {
  const characters = Array.from(oneLine(summary));
  return (characters.length > 90 ? [...characters.slice(0, 89), '…'] : characters).join('');
}

function keyword(name: string): ReturnType<typeof defineSearchAttributeKey<'KEYWORD'>> {
  return defineSearchAttributeKey(name, 'KEYWORD');
}

/** A step is not late by the time for which it has followed, which its heartbeats tell, or waited for the leader. */
function excusedBy({ timeoutType, lastHeartbeatDetails }: TimeoutFailure): number {
  return Number(lastHeartbeatDetails ?? 0) + (timeoutType === 'SCHEDULE_TO_START' ? LEADER_TIMEOUT_MS : 0);
}

function failureOfType(error: unknown, type: string): ApplicationFailure | undefined {
  const cause = error instanceof ActivityFailure ? error.cause : undefined;
  return cause instanceof ApplicationFailure && cause.type === type ? cause : undefined;
}
