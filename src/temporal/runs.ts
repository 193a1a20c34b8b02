import { status as grpc } from '@grpc/grpc-js';
import { type Client, isGrpcServiceError, WorkflowNotFoundError } from '@temporalio/client';
import proto from '@temporalio/proto';
import { clipped, descriptionOf, detailsOf, summaryOf } from '../api/description.js';
import {
  DELIVERY_WORKFLOW,
  deliveryIdOf,
  OFFER_SIGNAL,
  type Receiver,
  type Terms,
} from '../api/notifications/delivery.js';
import type { Message } from '../api/notifications/message.js';
import { CHANGED_SIGNAL, type Memo, type RequestRef, workflowIdOf } from '../api/request.js';
import type { SearchAttributes } from './search-attributes.js';

const CALL_TIMEOUT_MS = 10_000;
/** How long a task that a crashed replica had in hand waits. It must cover the replay of the longest history. */
const WORKFLOW_TASK_TIMEOUT_MS = 4000;
/** A workflow task that has failed this often will not succeed, as when a history no longer replays. */
const HOPELESS_TASK_ATTEMPTS = 4;
/** For a task that only times out. From the fourth on, each attempt gets longer: these take about ten minutes. */
const HOPELESS_TIMEOUT_ATTEMPTS = 11;
/** Starting the attempts again also takes their longer time away, so it is done only a few times. */
const TELLING_TIMEOUTS = 3;
const LATEST_EVENTS = 50;

const { WorkflowTaskFailedCause: Cause } = proto.temporal.api.enums.v1;
/** Temporal fails a task for these, through no fault of the run. */
const PASSING_CAUSES = new Set([
  Cause.WORKFLOW_TASK_FAILED_CAUSE_UNHANDLED_COMMAND,
  Cause.WORKFLOW_TASK_FAILED_CAUSE_FORCE_CLOSE_COMMAND,
  Cause.WORKFLOW_TASK_FAILED_CAUSE_FAILOVER_CLOSE_COMMAND,
  Cause.WORKFLOW_TASK_FAILED_CAUSE_RESET_STICKY_TASK_QUEUE,
  Cause.WORKFLOW_TASK_FAILED_CAUSE_RESET_WORKFLOW,
]);

type HistoryEvent = proto.temporal.api.history.v1.IHistoryEvent;

export interface WatchedRequest extends Omit<Memo, 'isVerified' | 'uiUrl'> {
  ref: RequestRef;
  workflowType: string;
  target: string;
  hasWork: boolean;
  createdAt?: string;
}

/**
 * `unproven`: it has a workflow task that may yet turn out hopeless.
 * `silent`: its task keeps timing out, which may hide a failure. A signal makes the next attempt a first one.
 */
export type Health = 'closed' | 'open' | 'unproven' | 'silent' | 'stuck';

export interface RunsOptions {
  /** Read at each call, since both are replaced when credentials rotate. */
  temporal: { readonly client: Client; readonly searchAttributes: SearchAttributes };
  taskQueue: string;
  clusterId: string;
  uiUrl?: string;
  isStamped: (createdAt: string) => Promise<boolean>;
}

export class SignalLimitError extends Error {}

/** Everything that the watchers ask of Temporal. */
export class Runs {
  readonly #options: RunsOptions;

  constructor(options: RunsOptions) {
    this.#options = options;
  }

  /** Tells the request's run to look again, starting one if the request has work and no run. */
  async wake(request: WatchedRequest, changed: string[]): Promise<void> {
    const { ref, workflowType, target, hasWork, title = ref.kind, createdAt = '', requestedBy } = request;
    const { temporal, taskQueue, clusterId, uiUrl, isStamped } = this.#options;
    const workflowId = workflowIdOf(ref);
    if (!hasWork) return this.signal(workflowId, changed);
    const author = requestedBy === undefined ? {} : { requestedBy, isVerified: await isStamped(createdAt) };
    const { change, reason, onBehalfOf } = request;
    const fields = { title, change, reason, onBehalfOf, ...author, uiUrl } satisfies Memo;
    const memo = Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
    const description = descriptionOf(fields, clipped(target));
    try {
      await this.#call(async (client) =>
        client.workflow.signalWithStart(workflowType, {
          workflowId,
          taskQueue,
          args: [{ ...description, ...ref }],
          workflowTaskTimeout: WORKFLOW_TASK_TIMEOUT_MS,
          memo,
          staticSummary: summaryOf(description),
          staticDetails: detailsOf({
            Target: description.target,
            Change: change,
            By: description.by,
            Reason: reason,
          }),
          signal: CHANGED_SIGNAL,
          signalArgs: [changed],
          typedSearchAttributes: await temporal.searchAttributes.pairs({
            ...ref,
            cluster: clusterId,
            target,
          }),
        }),
      );
    } catch (error) {
      if (!isInvalidArgument(error)) throw error;
      // Too many signals and unknown search attributes have the same code. A bare signal tells them apart.
      await this.signal(workflowId, changed);
      temporal.searchAttributes.forget();
      throw error;
    }
  }

  /** Does nothing if the run has closed. */
  async signal(workflowId: string, changed: string[]): Promise<void> {
    try {
      await this.#call((client) => client.workflow.getHandle(workflowId).signal(CHANGED_SIGNAL, changed));
    } catch (cause) {
      // Nothing else about so small a signal can be invalid.
      throw isInvalidArgument(cause)
        ? new SignalLimitError('the run takes no more signals', { cause })
        : cause;
    }
  }

  /** Gives messages to the receiver's workflow, starting one if need be. */
  async offer({ name, type, events, forMs }: Receiver, messages: Message[]): Promise<void> {
    const { taskQueue } = this.#options;
    const terms: Terms = { type, events, forMs };
    await this.#call((client) =>
      client.workflow.signalWithStart(DELIVERY_WORKFLOW, {
        workflowId: deliveryIdOf(taskQueue, name),
        taskQueue,
        args: [name, terms],
        // A replay with a full queue must fit, or it is tried for ever.
        workflowTaskTimeout: '15s',
        staticSummary: `Notify ${name}`,
        signal: OFFER_SIGNAL,
        signalArgs: [terms, messages],
      }),
    );
  }

  /** The first run of the receiver's workflow, if that is open. Its later runs have all that it was given. */
  async deliveryOf(receiver: string): Promise<string | undefined> {
    const workflowId = deliveryIdOf(this.#options.taskQueue, receiver);
    const run = await this.#call((client) => client.workflow.getHandle(workflowId).describe());
    const isOpen = run?.status.name === 'RUNNING' || run?.status.name === 'CONTINUED_AS_NEW';
    return isOpen ? (run.raw.workflowExecutionInfo?.firstRunId ?? run.runId) : undefined;
  }

  /** Whether Temporal still waits for an attempt of a step. It then does so for another heartbeat timeout. */
  isCurrent(taskToken: Uint8Array, details: unknown): Promise<boolean> {
    return this.#call((client) => client.activity.heartbeat(taskToken, details)).then(
      () => true,
      () => false,
    );
  }

  async health(workflowId: string): Promise<Health> {
    const run = await this.#call((client) => client.workflow.getHandle(workflowId).describe());
    if (run?.status.name !== 'RUNNING') return 'closed';
    const attempt = run.raw.pendingWorkflowTask?.attempt ?? 0;
    if (attempt < HOPELESS_TASK_ATTEMPTS) return attempt > 0 ? 'unproven' : 'open';
    if (attempt >= HOPELESS_TIMEOUT_ATTEMPTS) return 'stuck';

    // A busy worker's timeouts count as attempts too. Only a first attempt tells the two apart: later ones
    // leave no event, and the SDK lets them time out instead of reporting their failure.
    const setbacks = await this.#setbacks(workflowId, run.runId);
    if (setbacks.length === 0) return 'unproven';
    const cause = setbacks[0]?.workflowTaskFailedEventAttributes?.cause;
    if (cause != null && !PASSING_CAUSES.has(cause)) return 'stuck';
    return setbacks.length < TELLING_TIMEOUTS ? 'silent' : 'unproven';
  }

  async terminate(workflowId: string, reason: string): Promise<void> {
    await this.#call((client) => client.workflow.getHandle(workflowId).terminate(reason));
  }

  /** The IDs of this installation's open runs. */
  open(): Promise<string[]> {
    return this.#list('ExecutionStatus = "Running"');
  }

  terminatedSince(epochMs: number): Promise<string[]> {
    return this.#list(`ExecutionStatus = "Terminated" AND CloseTime > "${new Date(epochMs).toISOString()}"`);
  }

  /** The failures and timeouts of workflow tasks since one last completed, the latest first. */
  async #setbacks(workflowId: string, runId: string): Promise<HistoryEvent[]> {
    const page = await this.#call(({ workflowService, options: { namespace } }) =>
      workflowService.getWorkflowExecutionHistoryReverse({
        namespace,
        execution: { workflowId, runId },
        maximumPageSize: LATEST_EVENTS,
      }),
    );
    const setbacks: HistoryEvent[] = [];
    for (const event of page?.history?.events ?? []) {
      if (event.workflowTaskCompletedEventAttributes) break;
      if (event.workflowTaskFailedEventAttributes ?? event.workflowTaskTimedOutEventAttributes)
        setbacks.push(event);
    }
    return setbacks;
  }

  async #list(condition: string): Promise<string[]> {
    const query = `TaskQueue = ${JSON.stringify(this.#options.taskQueue)} AND ${condition}`;
    const ids: string[] = [];
    await this.#call(async (client) => {
      for await (const { workflowId } of client.workflow.list({ query })) ids.push(workflowId);
    });
    return ids;
  }

  async #call<R>(call: (client: Client) => Promise<R>): Promise<R | undefined> {
    const { client } = this.#options.temporal;
    try {
      return await client.withDeadline(Date.now() + CALL_TIMEOUT_MS, () => call(client));
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw error;
    }
  }
}

/** The server's own words, which the SDK wraps in "Failed to signal Workflow" and the like. */
export function describeTemporalError(error: unknown): string {
  // gRPC appends the time to some errors, which would make each one look new.
  if (isGrpcServiceError(error))
    return error.details.replace(/ \(\d{4}-[\d:.T-]+Z\)|\. Resolution note:.*/g, '');
  if (!(error instanceof Error)) return String(error);
  return error.cause ? describeTemporalError(error.cause) : error.message;
}

/** As for a search attribute that is not registered. gRPC's error may be wrapped more than once. */
export function isInvalidArgument(error: unknown): boolean {
  if (isGrpcServiceError(error)) return error.code === grpc.INVALID_ARGUMENT;
  return error instanceof Error && isInvalidArgument(error.cause);
}
