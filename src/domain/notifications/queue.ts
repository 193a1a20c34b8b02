import { HOUR, MINUTE, SECOND } from '../../api/core/time.js';
import type { Health, Page, Receipt, ReceiverType, Terms } from '../../api/notifications/delivery.js';
import {
  type Answer,
  type EventName,
  idOf,
  type Message,
  type Parcel,
} from '../../api/notifications/message.js';

/** With these, the whole state fits the argument of a workflow. */
export const QUEUED_AT_MOST = 500;
const QUEUED_BYTES_AT_MOST = 750_000;
const FATES_KEPT = 2000;
const PAGES_KEPT = 500;
/** An hour more than the outage that we promise to outlast. */
const KEPT_MS = 25 * HOUR;
const LONGEST_BACKOFF_MS = 5 * MINUTE;
/** Between two calls, within each maker's stated limit. */
export const SPACING_MS: Record<ReceiverType, number> = {
  slack: SECOND,
  teams: SECOND,
  pagerduty: SECOND / 2,
  webhook: 50,
};
/** A chat's backlog is so many messages, or two of which one is so late. */
const BACKLOG = { messages: 5, lateMs: MINUTE, shown: 15 };

interface Queued extends Message {
  /** Its target's page has been closed, and it is still to be sent itself. */
  hasResolved?: boolean;
  /** For a stall: it has ended. */
  isPast?: boolean;
}

export interface QueueState {
  terms: Terms;
  queued: Queued[];
  /** Of the latest messages, by ID: whether each was sent. */
  fates: [id: string, wasSent: boolean][];
  /** For the messages that their objects still list as unsent. */
  receipts: Receipt[];
  pages: Page[];
  dropped: number;
  failing?: Health['failing'];
  notBefore: number;
}

/** One call, and the messages that it is for. */
export interface Task {
  parcel: Parcel;
  messages: Queued[];
}

/** All that one receiver has yet to be told, and what to send it next. */
export class Queue {
  readonly #state: QueueState;
  readonly #fates: Map<string, boolean>;
  readonly #sizes = new WeakMap<Message, number>();

  constructor(terms: Terms, state?: QueueState) {
    this.#state = state ?? {
      terms,
      queued: [],
      fates: [],
      receipts: [],
      pages: [],
      dropped: 0,
      notBefore: 0,
    };
    this.#fates = new Map(this.#state.fates);
  }

  get state(): QueueState {
    return { ...this.#state, fates: [...this.#fates].slice(-FATES_KEPT) };
  }

  get health(): Health {
    const { queued, dropped, failing } = this.#state;
    return { queued: queued.length, dropped, failing };
  }

  get pages(): readonly Page[] {
    return this.#state.pages;
  }

  get receipts(): Receipt[] {
    return this.#state.receipts;
  }

  /** When `next` will have something. */
  get dueAt(): number {
    const { queued, pages, notBefore } = this.#state;
    const times = pages.some(({ isOver }) => isOver)
      ? [0]
      : queued.map((message) => this.#heldUntil(message));
    return Math.max(notBefore, Math.min(...times));
  }

  /** A message may be offered any number of times. */
  add(terms: Terms, messages: Message[]): void {
    this.#state.terms = terms;
    for (const message of messages) {
      const { queued } = this.#state;
      const id = idOf(message);
      if (this.#fates.has(id)) this.#acknowledge(message, false);
      if (this.#fates.has(id) || queued.some((each) => idOf(each) === id)) continue;
      const later = queued.findIndex((each) => isOfOne(each, message) && each.number > message.number);
      queued.splice(later < 0 ? queued.length : later, 0, message);
      this.#callOffStall(message);
      while (this.#isOverfull()) this.#drop(queued.find(isGoodNews) ?? queued[0] ?? message);
    }
  }

  next(now: number): Task | undefined {
    for (const message of [...this.#state.queued]) {
      if (now - message.at > KEPT_MS) this.#drop(message);
      else if (!this.#isShown(message) && !this.#closesPage(message)) this.#settle(message, 'skipped');
    }
    const { terms, queued, pages, notBefore } = this.#state;
    if (now < notBefore) return undefined;
    const over = pages.find(({ isOver }) => isOver);
    if (over) return { parcel: resolutionOf(over), messages: [] };

    const due = queued.filter((message) => this.#heldUntil(message) <= now);
    const [first] = due;
    if (!first) return undefined;
    if (this.#closesPage(first)) return { parcel: resolutionOf(first), messages: [first] };
    const isLate = due.length > 1 && now - Math.max(first.at, this.#heldUntil(first)) > BACKLOG.lateMs;
    const isChat = terms.type === 'slack' || terms.type === 'teams';
    if (isChat && (isLate || due.length >= BACKLOG.messages))
      return { parcel: summaryOf(due), messages: due };
    return { parcel: { is: 'message', message: first, isPast: first.isPast }, messages: [first] };
  }

  /** With no answer, the message turned out to need no sending. */
  note({ parcel, messages }: Task, answer: Answer | undefined, now: number): void {
    const state = this.#state;
    if (answer) {
      const since = state.failing?.since ?? now;
      state.failing = answer.result === 'sent' ? undefined : { since, problem: answer.problem };
      state.notBefore = now + SPACING_MS[state.terms.type];
      if (answer.result === 'failed') {
        // A tenth of the outage so far: a short one ends soon, and a long one takes few tries.
        const backoffMs = Math.min(Math.max((now - since) / 10, SECOND), LONGEST_BACKOFF_MS);
        state.notBefore = now + Math.ceil(Math.max(backoffMs, answer.retryAfterMs ?? 0));
        return;
      }
    }
    if (parcel.is === 'resolution') {
      state.pages = state.pages.filter((page) => !isFor(page, parcel));
      for (const message of messages) message.hasResolved = true;
      return;
    }
    for (const message of messages) {
      const isSent = answer?.result === 'sent';
      this.#settle(message, isSent ? 'sent' : answer ? 'dropped' : 'skipped');
      if (isSent && message.event === 'stalled') this.#fates.set(stallIdOf(message), true);
      if (isSent && state.terms.type === 'pagerduty' && !isGoodNews(message)) this.#openPage(message);
    }
  }

  /** Their resolutions go before all else. */
  endPages(gone: Page[]): void {
    for (const page of this.#state.pages)
      page.isOver ||= gone.some(({ request, target }) => isFor(page, { ...request, target }));
  }

  #isOverfull(): boolean {
    const { queued } = this.#state;
    const bytes = queued.reduce((sum, message) => sum + this.#sizeOf(message), 0);
    return queued.length > QUEUED_AT_MOST || bytes > QUEUED_BYTES_AT_MOST;
  }

  #sizeOf(message: Message): number {
    const size = this.#sizes.get(message) ?? new TextEncoder().encode(JSON.stringify(message)).length;
    this.#sizes.set(message, size);
    return size;
  }

  /** A stall counts from its start until it has been told. From then on each new reason must last by itself. */
  #heldUntil(message: Queued): number {
    const { event, at, stall, isPast } = message;
    if (event !== 'stalled' || isPast) return 0;
    return (stall && !this.#fates.get(stallIdOf(message)) ? stall.at : at) + this.#state.terms.forMs;
  }

  #callOffStall(message: Message): void {
    for (const held of this.#stallsBefore(message)) {
      if (message.at < this.#heldUntil(held)) this.#settle(held, 'skipped');
      held.isPast = true;
    }
  }

  /** What is still queued of the stall that it ends or goes on with. */
  #stallsBefore(message: Message): Queued[] {
    return this.#state.queued.filter(
      (each) =>
        each.event === 'stalled' && each.number < message.number && stallIdOf(each) === stallIdOf(message),
    );
  }

  #isShown(message: Message): boolean {
    const { type, events } = this.#state.terms;
    if (message.event !== 'recovered') return events.includes(message.event);
    return events.includes('recovered') && type !== 'pagerduty' && this.#followsStall(message);
  }

  /** One that was sent, or that will be before it. Where that is forgotten, its length tells. */
  #followsStall(message: Message): boolean {
    const { events, forMs } = this.#state.terms;
    const { stall, at } = message;
    if (!stall || !events.includes('stalled')) return false;
    return (
      this.#stallsBefore(message).length > 0 ||
      (this.#fates.get(stallIdOf(message)) ?? at - stall.at >= forMs)
    );
  }

  /** PagerDuty ignores the end of a page that it does not have, so one that we may have forgotten is ended too. */
  #closesPage(message: Queued): boolean {
    const { terms, pages, queued } = this.#state;
    const { event, request, target, hasResolved, mendsTarget = false } = message;
    if (terms.type !== 'pagerduty' || hasResolved || (event !== 'recovered' && event !== 'succeeded'))
      return false;
    // A message that is ahead of it in the queue is about to open one.
    const ahead = queued
      .slice(0, queued.indexOf(message))
      .filter((each) => !isGoodNews(each) && this.#heldUntil(each) <= message.at);
    const page = pageFor({ ...request, target }, [...pages, ...ahead.map(pageOf)]);
    if (event === 'succeeded') return mendsTarget || page?.request.kind === request.kind;
    return this.#followsStall(message) && !page?.hasFailed && (page ?? message).request.uid === request.uid;
  }

  #openPage(message: Message): void {
    const [{ pages }, place] = [this.#state, { ...message.request, target: message.target }];
    const page = pageFor(place, [...pages, pageOf(message)]) ?? [];
    this.#state.pages = pages
      .filter((each) => !isFor(each, place))
      .concat(page)
      .slice(-PAGES_KEPT);
  }

  /** A page must not stay open for want of room. */
  #drop(message: Queued): void {
    if (this.#closesPage(message)) this.endPages([message]);
    this.#settle(message, 'dropped');
  }

  #settle(message: Message, fate: 'sent' | 'skipped' | 'dropped'): void {
    const state = this.#state;
    const index = state.queued.indexOf(message);
    // It may have been settled while it was being sent.
    if (index < 0 && fate !== 'sent') return;
    if (index >= 0) state.queued.splice(index, 1);
    this.#fates.set(idOf(message), fate === 'sent');
    state.dropped += Number(fate === 'dropped');
    this.#acknowledge(message, fate === 'dropped');
  }

  #acknowledge({ request, number }: Message, isDropped: boolean): void {
    this.#state.receipts.push({ request, number, ...(isDropped && { isDropped }) });
  }
}

function isOfOne(a: Message, b: Message): boolean {
  return a.request.uid === b.request.uid;
}

function isGoodNews({ event }: Message): boolean {
  return event === 'started' || event === 'succeeded' || event === 'recovered';
}

function isFor({ request, target }: Page, other: { namespace?: string; target: string }): boolean {
  return request.namespace === other.namespace && target === other.target;
}

/** That of a stall's first message. */
function stallIdOf({ request, number, stall }: Message): string {
  return idOf({ request, number: stall?.number ?? number });
}

function pageOf({ request, target, event }: Message): Page {
  return { request, target, hasFailed: event === 'failed' || event === 'rolled-back' };
}

/** A target has one page. It is that of its last failure, which lesser trouble does not take over. */
function pageFor(place: { namespace?: string; target: string }, pages: Page[]): Page | undefined {
  const own = pages.filter((page) => isFor(page, place));
  return own.findLast(({ hasFailed }) => hasFailed) ?? own.at(-1);
}

function resolutionOf({ request, target }: Page): Parcel {
  return { is: 'resolution', namespace: request.namespace, target };
}

function summaryOf(messages: Message[]): Parcel {
  const counts: Partial<Record<EventName, number>> = {};
  for (const { event } of messages) counts[event] = (counts[event] ?? 0) + 1;
  return { is: 'summary', counts, latest: messages.slice(-BACKLOG.shown) };
}
