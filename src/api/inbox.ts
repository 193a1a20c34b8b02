/**
 * How a step on the leader hears of changes. While its inbox is open its run gets no signal, which would cost
 * ten history events. What the step leaves unanswered is signalled once it has closed the inbox.
 */
export interface Inbox {
  /** False once it is closed, as at the end of the leader's term. */
  readonly isOpen: boolean;
  readonly isWaiting: boolean;
  /** For the start of a pass, which reads afresh and so answers every change so far. Returns their kinds. */
  take(): string[];
  /** The pass has decided on this version of the request, or has written it. Its echo is no change. */
  saw(resourceVersion: string, hasWork: boolean): void;
  /** Resolves to whether something has changed since `take`, as soon as it has. */
  wait(timeoutMs: number, signal: AbortSignal): Promise<boolean>;
  close(ending: StepEnding): void;
}

/**
 * - `waits`: the workflow needs a signal to go on.
 * - `continues`: it takes another step at once.
 * - `lost`: it may never get the result, so nothing that the step took counts as answered.
 */
export type StepEnding = 'waits' | 'continues' | 'lost';

/** In place of a kind: anything may have changed. */
export const ANYTHING = 'Resync';

/** The reason of an Event which says that a change cannot reach its run. */
export const UNDELIVERED = 'TemporalUnreachable';
