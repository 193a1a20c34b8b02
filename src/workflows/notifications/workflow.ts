import {
  type ActivityOptions,
  ActivityFailure,
  ApplicationFailure,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  isCancellation,
  proxyActivities,
  setCurrentDetails,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import type { DeliveryActivities } from '../../activities/notifications/index.js';
import { DAY, MINUTE } from '../../api/core/time.js';
import { counted } from '../../api/core/words.js';
import { detailsOf } from '../../api/description.js';
import { type Health, HEALTH_QUERY, OFFER_SIGNAL, type Terms } from '../../api/notifications/delivery.js';
import type { Answer, Message, Parcel } from '../../api/notifications/message.js';
import { Queue, type QueueState } from '../../domain/notifications/queue.js';

const offerSignal = defineSignal<[terms: Terms, messages: Message[]]>(OFFER_SIGNAL);
const healthQuery = defineQuery<Health>(HEALTH_QUERY);

/** The workflow does the retrying, so that each try is a row of the timeline, and a backlog can fold. */
const ONCE: ActivityOptions = { startToCloseTimeout: '15s', retry: { maximumAttempts: 1 } };
const RECEIPTS_AT_ONCE = 50;
const PAGES_CHECKED_EVERY_MS = MINUTE;
/** A signal that crosses the hand-over makes Temporal replay the run, which must fit in one workflow task. */
const EVENTS_AT_MOST = 400;

interface Carried {
  queue: QueueState;
  /** The digest of an address that has said that it is gone for good. */
  goneAt?: string;
  checkedAt: number;
}

/** Delivers one receiver's messages, one call at a time. It ends after a day with nothing to do. */
export async function notifications(receiver: string, terms: Terms, carried?: Carried): Promise<Health> {
  const queue = new Queue(terms, carried?.queue);
  let { goneAt, checkedAt = Date.now() } = carried ?? {};
  setHandler(offerSignal, (latest, messages) => queue.add(latest, messages));
  setHandler(healthQuery, () => queue.health);

  for (;;) {
    // Nothing else bounds the receipts that a flood leaves.
    if (isLong() && queue.receipts.length < RECEIPTS_AT_ONCE)
      return continueAsNew<typeof notifications>(receiver, terms, { queue: queue.state, goneAt, checkedAt });
    const { queued, failing } = queue.health;
    setCurrentDetails(detailsOf({ Queued: String(queued), Failing: failing?.problem }));

    const task = queue.next(Date.now());
    const checkAt = queue.pages.length > 0 ? checkedAt + PAGES_CHECKED_EVERY_MS : Infinity;
    if (queue.receipts.length >= (task ? RECEIPTS_AT_ONCE : 1)) {
      const receipts = queue.receipts.splice(0, RECEIPTS_AT_ONCE);
      // What stays on an object is offered again, and then has another receipt.
      await orNothing(
        activities(`Note ${counted(receipts.length, 'message')} as done`).acknowledgeNotifications(
          receiver,
          receipts,
        ),
      );
    } else if (task) {
      const answer = await send(receiver, task.parcel, goneAt);
      goneAt = answer?.goneAt ?? goneAt;
      queue.note(task, answer, Date.now());
    } else if (checkAt <= Date.now()) {
      queue.endPages(
        (await orNothing(
          activities('See whether paged targets still exist').findGoneTargets([...queue.pages]),
        )) ?? [],
      );
      checkedAt = Date.now();
    } else {
      const dueAt = Math.min(queue.dueAt, checkAt);
      const isSooner = (): boolean => queue.dueAt < dueAt || queue.receipts.length > 0;
      const summary = failing ? 'Wait to try again' : queued > 0 ? 'Hold back' : 'Wait for news';
      await condition(() => isSooner() || isLong(), Math.max(Math.min(dueAt - Date.now(), DAY), 1), {
        summary,
      });
      if (dueAt === Infinity && !isSooner() && !isLong()) return queue.health;
    }
  }
}

export async function notificationTest(receiver: string, parcel: Parcel): Promise<Answer | undefined> {
  return send(receiver, parcel);
}

function isLong(): boolean {
  const { historyLength, continueAsNewSuggested } = workflowInfo();
  return historyLength > EVENTS_AT_MOST || continueAsNewSuggested;
}

async function send(
  receiver: string,
  parcel: Parcel,
  goneAt?: string,
): Promise<(Answer & { goneAt?: string }) | undefined> {
  try {
    return await activities(labelOf(parcel)).sendNotification(receiver, parcel, goneAt);
  } catch (error) {
    if (isCancellation(error) || !(error instanceof ActivityFailure)) throw error;
    const [answer] = error.cause instanceof ApplicationFailure ? (error.cause.details ?? []) : [];
    return (
      (answer as Answer | undefined) ?? { result: 'failed', problem: 'the operator did not finish the call' }
    );
  }
}

function activities(summary: string): DeliveryActivities {
  return proxyActivities<DeliveryActivities>({ ...ONCE, summary });
}

function orNothing<T>(work: Promise<T>): Promise<T | undefined> {
  return work.catch((error: unknown) => {
    if (isCancellation(error)) throw error;
    return undefined;
  });
}

/** Names are safe in a summary, and short enough once they are cut. */
function labelOf(parcel: Parcel): string {
  if (parcel.is === 'message')
    return `Send ${parcel.message.event} of ${parcel.message.request.name.slice(0, 63)}`;
  return { summary: 'Send a summary', resolution: 'Resolve a page', test: 'Send a test' }[parcel.is];
}
