import type { RequestRef } from '../request.js';
import type { EventName } from './message.js';

// What the operator, its workflows and the command line agree on for delivery.

export const RECEIVER_TYPES = ['slack', 'teams', 'pagerduty', 'webhook'] as const;
export type ReceiverType = (typeof RECEIVER_TYPES)[number];

/** One entry of `--notifications-file`, with its defaults filled in. It holds paths, and no secret. */
export interface Receiver {
  name: string;
  type: ReceiverType;
  /** PagerDuty has a default address. */
  urlFile?: string;
  secretFile?: string;
  /** Whose requests may use it. Default: all. */
  namespaces?: string[];
  subscribe: 'all' | 'annotated';
  events: EventName[];
  /** How long a stall must last before it is told. */
  forMs: number;
}

/** What a receiver's workflow needs to know of it. */
export type Terms = Pick<Receiver, 'type' | 'events' | 'forMs'>;

/** For a message that was sent, was not needed, or was given up. */
export interface Receipt {
  request: RequestRef;
  number: number;
  isDropped?: boolean;
}

/** One that is open in PagerDuty, with the request that it is about. */
export interface Page {
  request: RequestRef;
  target: string;
  /** A failure outlasts its request. A stall, or a wait for approval, does not. */
  hasFailed?: boolean;
  /** It only waits to be resolved. */
  isOver?: boolean;
}

/** Each receiver has one. It takes no argument from users. */
export const DELIVERY_WORKFLOW = 'notifications';
/** Takes a receiver's name and the `test` parcel, and resolves to the `Answer`. */
export const TEST_WORKFLOW = 'notificationTest';
export const OFFER_SIGNAL = 'offer';
export const HEALTH_QUERY = 'health';

/** The answer to `HEALTH_QUERY`. */
export interface Health {
  queued: number;
  dropped: number;
  /** Set from a call that has failed until one succeeds. */
  failing?: { since: number; problem: string };
}

export function deliveryIdOf(taskQueue: string, receiver: string): string {
  return `notifications/${taskQueue}/${receiver}`;
}

export function isDelivery(workflowId: string): boolean {
  return workflowId.startsWith('notifications/');
}
