import { Context } from '@temporalio/activity';
import { ApplicationFailure } from '@temporalio/common';
import type { Logger } from 'pino';
import { unknownAnnotations } from '../../api/core/annotations.js';
import type { KubeObject } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import type { EventSpec } from '../../api/core/objects.js';
import { withArticle } from '../../api/core/words.js';
import type { Inbox, StepEnding } from '../../api/inbox.js';
import {
  type Activities,
  activityTypeOf,
  HEARTBEAT_EVERY_MS,
  HEARTBEAT_TIMEOUT_MS,
  NOT_SERVED,
  OUTAGE_MS,
  REQUEST_FAILED,
  type RequestKind,
  type RequestRef,
  type StepInput,
  type StepResult,
  timelineUrl,
  workflowIdOf,
} from '../../api/request.js';
import { DEFAULT_SETTINGS, type Settings } from '../../api/settings.js';
import { whyKept } from '../../domain/core/expiry.js';
import { needsRun } from '../../domain/core/work.js';
import type { KubeClient } from '../../kube/client.js';
import {
  classify,
  type ErrorClass,
  hasReason,
  KubeError,
  messageOf,
  retryOnConflict,
} from '../../kube/errors.js';
import { EventRecorder } from '../../kube/events.js';
import { Announcer, type Notifying } from './announcer.js';
import type { ActivityContext, CommonSteps, Steps } from './context.js';
import { plainFailure } from './failure.js';
import { remarksOn } from './remarks.js';

/** About ten seconds of an error that should have passed. */
const ATTEMPTS_BEFORE_TELLING = 5;

export interface ActivityDependencies {
  kube: KubeClient;
  log: Logger;
  settings?: Settings;
  /** Why this installation leaves the request alone, if it does. Its run then ends without a write. */
  whyNotServed?: (request: RequestRef) => string | undefined;
  /** The end of the last outage, or `undefined` during one. Default: there has been none. */
  watchingSince?: () => Promise<number | undefined>;
  /** Gives none unless this replica leads. */
  openInbox?: (request: RequestRef) => Inbox | undefined;
  isStandingBy?: () => boolean;
  /** Heartbeats, and resolves to whether Temporal still waits for this attempt. */
  isCurrent?: (taskToken: Uint8Array, details: unknown) => Promise<boolean>;
  /** The address of the Temporal UI, for links to timelines. */
  uiUrl?: string;
  notifying?: Notifying;
  onFailure?: (kind: string, errorClass: ErrorClass) => void;
}

type Step<T extends KubeObject> = (context: ActivityContext<T>, ...args: never[]) => Promise<unknown>;

/** Turns a kind's steps into Temporal activities, which all handle errors and announcements alike. */
export function createActivities<T extends KubeObject>(
  kind: RequestKind<T>,
  steps: Steps<T>,
  dependencies: ActivityDependencies,
): Activities {
  const all: Record<string, Step<T>> = { ...commonSteps(kind), ...steps };
  const activities = Object.entries(all).map(([name, step]): [string, Activities[string]] => [
    activityTypeOf(kind, name),
    (input, ...args) => new Attempt(kind, input, dependencies).run((context) => step(context, ...args)),
  ]);
  return Object.fromEntries(activities);
}

function commonSteps<T extends KubeObject>(kind: RequestKind<T>): Record<keyof CommonSteps, Step<T>> {
  return {
    cancel: (context) =>
      context.recordEvent({
        type: 'Warning',
        reason: 'CancelIgnored',
        message: `The workflow was cancelled, but ${withArticle(kind.resource.kind)} cannot be. Delete it to end it early`,
      }),
    async hasWork(context): Promise<boolean> {
      const request = await context.read();
      return request !== undefined && needsRun(kind, request);
    },
  };
}

/** One attempt of one activity. */
class Attempt<T extends KubeObject> {
  readonly #kind: RequestKind<T>;
  readonly #input: StepInput;
  readonly #dependencies: ActivityDependencies;
  readonly #activity = Context.current();
  readonly #kube: KubeClient;
  readonly #log: Logger;
  readonly #startedAt = performance.now();
  /** How long earlier attempts kept reading the request, or waited for a change. A step that follows is not late by that time. */
  readonly #earlierMs = Number(this.#activity.info.heartbeatDetails ?? 0);
  #readingMs = 0;
  #inbox?: Inbox;
  /** As last read or written. */
  #request?: T;
  #announcing?: Promise<unknown>;
  #toldUnknown = '';
  readonly #announcer?: Announcer<T>;

  constructor(kind: RequestKind<T>, input: StepInput, dependencies: ActivityDependencies) {
    this.#kind = kind;
    this.#input = input;
    this.#dependencies = dependencies;
    // Its own workflow asks a step only to stop following, never to break off between two writes.
    const abandoned = new AbortController();
    const { cancellationSignal } = this.#activity;
    cancellationSignal.addEventListener('abort', () => {
      if (!this.#activity.cancellationDetails?.cancelRequested) abandoned.abort(cancellationSignal.reason);
    });
    this.#kube = dependencies.kube.withSignal(abandoned.signal);
    this.#log = dependencies.log.child({ workflowId: workflowIdOf(input.request) });
    const { notifying } = dependencies;
    const runId = this.#activity.info.workflowExecution?.runId;
    const recordEvent = (event: EventSpec): Promise<void> => this.#recordEvent(event);
    const surroundings = {
      kube: this.#kube,
      log: this.#log,
      runId,
      isFirst: input.first === true,
      recordEvent,
    };
    this.#announcer = notifying && new Announcer(kind, notifying, surroundings);
  }

  async run(step: Step<T>): Promise<unknown> {
    const notServed = this.#dependencies.whyNotServed?.(this.#input.request);
    if (notServed) throw plainFailure({ message: notServed, type: NOT_SERVED });

    const returned = await this.#perform(step);
    if (!this.#request || !isStepResult(returned)) return returned;
    const result = { ...returned, ...remarksOn(this.#kind, this.#request, returned) };
    if (!this.#input.mayFail || result.failure === undefined) return result;
    // The step has done its work, and fails only to show so on the timeline. The SDK counts no benign failure.
    throw plainFailure({
      message: result.failure,
      type: REQUEST_FAILED,
      details: [result],
      category: 'BENIGN',
    });
  }

  async #perform(step: Step<T>): Promise<unknown> {
    // Heartbeats let Temporal hand a step to another replica within seconds of a crash.
    const heartbeat = setInterval(() => {
      if (this.#inbox?.isWaiting) this.#noteReading();
      this.#activity.heartbeat(this.#earlierMs + this.#readingMs);
    }, HEARTBEAT_EVERY_MS);
    this.#inbox = this.#dependencies.openInbox?.(this.#input.request);
    try {
      const result = await retryOnConflict(() => step(this.#context()));
      await Promise.all([this.#announcing, this.#announcer?.done]);
      this.#inbox?.close(await this.#endingOf(result as Partial<StepResult> | undefined));
      return result;
    } catch (error) {
      this.#inbox?.close('lost');
      throw await this.#toFailure(error);
    } finally {
      clearInterval(heartbeat);
    }
  }

  /** If Temporal has given the step to another attempt, that one may have read before the changes that we took. */
  async #endingOf(result: Partial<StepResult> | undefined): Promise<StepEnding> {
    const { taskToken, currentAttemptScheduledTimestampMs: scheduledAt } = this.#activity.info;
    const ageMs = Math.max(Date.now() - scheduledAt, performance.now() - this.#startedAt);
    const isCurrent =
      ageMs < HEARTBEAT_TIMEOUT_MS ||
      (await this.#dependencies.isCurrent?.(taskToken, this.#earlierMs + this.#readingMs));
    if (!isCurrent) return 'lost';
    return result?.continues ? 'continues' : 'waits';
  }

  #context(): ActivityContext<T> {
    // The workflow's clock fired the timer, and ours has moved on if the step had to wait for a worker.
    const now = Math.max(this.#input.now, this.#kube.now());
    return {
      kube: this.#kube,
      resource: this.#kind.resource,
      ref: this.#input.request,
      now,
      watchingSince: async (toleranceMs) => (await this.#watchingSince(toleranceMs)) ?? now,
      isFirst: this.#input.first === true,
      settings: this.#dependencies.settings ?? DEFAULT_SETTINGS,
      inbox: this.#inbox,
      mayMove: this.#input.mayMove === true && this.#dependencies.isStandingBy?.(),
      dismissed: this.#activity.cancellationSignal,
      mayHaveChanged: () => true,
      saw: (request) => {
        this.#request = request;
        this.#inbox?.saw(request.metadata.resourceVersion, this.#kind.hasWork(request));
      },
      read: () => this.#read(),
      announce: this.#announcer?.announce.bind(this.#announcer),
      handOver: (request) => this.#announcer?.handOver(request) ?? Promise.resolve(),
      isRetry: this.#activity.info.attempt > 1 || this.#input.isRetry === true,
      recordEvent: (event) => this.#recordEvent(event),
    };
  }

  async #watchingSince(toleranceMs = OUTAGE_MS): Promise<number | undefined> {
    const { now, dueAt = now } = this.#input;
    // All on Temporal's clock, or skew would make every step look late.
    const lateMs = Math.max(now, this.#activity.info.currentAttemptScheduledTimestampMs) - dueAt;
    if (lateMs - this.#earlierMs >= toleranceMs) return undefined;
    return this.#dependencies.watchingSince ? await this.#dependencies.watchingSince() : 0;
  }

  async #read(): Promise<T | undefined> {
    try {
      const found = await this.#kube.find(this.#kind.resource, this.#input.request);
      const request = found && this.#announcer ? await this.#announcer.announce(found) : found;
      this.#request = request;
      this.#noteReading();
      // Beside the step, so that these Events never delay its work.
      if (request && this.#kind.hasWork(request))
        this.#announcing = (this.#announcing ?? this.#announce(request)).then(() =>
          this.#warnOfUnknown(request),
        );
      return request;
    } catch (error) {
      if (!hasReason(error, 'ResourceAbsent')) throw error;
      throw plainFailure({ message: messageOf(error), type: NOT_SERVED });
    }
  }

  #noteReading(): void {
    this.#readingMs = Math.round(performance.now() - this.#startedAt);
  }

  #recordEvent({ on, ...event }: EventSpec): Promise<void> {
    const recorder = new EventRecorder(
      this.#kube,
      { component: this.#kind.eventSource ?? 'sandglass' },
      this.#log,
    );
    return recorder.record(
      on?.resource ?? this.#kind.resource,
      on?.object.metadata ?? this.#input.request,
      event,
    );
  }

  async #announce(request: T): Promise<void> {
    if (this.#input.first)
      await this.#recordEvent({ type: 'Normal', reason: 'Started', message: this.#whereToLook() });
    const kept = this.#input.first && this.#kind.hasTtl?.(request) && whyKept(request);
    if (kept) await this.#recordEvent({ type: 'Warning', reason: 'TtlIgnored', message: kept });
  }

  async #warnOfUnknown(request: T): Promise<void> {
    const unknown = unknownAnnotations(request, this.#kind.annotations);
    if (unknown.length === 0 || unknown.join() === this.#toldUnknown) return;
    this.#toldUnknown = unknown.join();
    const subject =
      unknown.length > 1 ? `Annotations ${someOf(unknown)} mean` : `Annotation ${someOf(unknown)} means`;
    const message = `${subject} nothing on ${withArticle(this.#kind.resource.kind)}`;
    await this.#recordEvent({ type: 'Warning', reason: 'UnknownAnnotation', message });
  }

  #whereToLook(): string {
    const { uiUrl } = this.#dependencies;
    const { namespace, workflowExecution } = this.#activity.info;
    const workflowId = workflowIdOf(this.#input.request);
    if (!uiUrl) return `Running as workflow ${workflowId}`;
    return `Running as workflow ${workflowId}. Timeline: ${timelineUrl(uiUrl, namespace, workflowId, workflowExecution?.runId ?? '')}`;
  }

  async #toFailure(error: unknown): Promise<ApplicationFailure> {
    if (error instanceof ApplicationFailure) return error;
    const { kind, namespace, name } = this.#input.request;
    const [errorClass, message] = [classify(error), messageOf(error)];
    const err = error instanceof KubeError ? undefined : error;
    this.#dependencies.onFailure?.(kind, errorClass);
    this.#log.warn({ kind, namespace, name, step: this.#activity.info.activityType, err }, message);
    if (errorClass === 'lasting') await this.#recordEvent({ type: 'Warning', reason: 'Blocked', message });
    else if (this.#activity.info.attempt === ATTEMPTS_BEFORE_TELLING)
      await this.#recordEvent({ type: 'Warning', reason: 'Retrying', message });
    return plainFailure({
      message,
      type: error instanceof KubeError ? error.reason : 'Unexpected',
      // Back to the workflow, which retries more slowly.
      nonRetryable: errorClass === 'lasting',
      nextRetryDelay: error instanceof KubeError ? error.retryAfterMs : undefined,
    });
  }
}

function isStepResult(value: unknown): value is StepResult {
  return typeof value === 'object' && value !== null && 'stage' in value;
}
