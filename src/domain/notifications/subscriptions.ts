import { someOf } from '../../api/core/names.js';
import type { Receiver } from '../../api/notifications/delivery.js';
import { NOTIFY } from '../../api/notifications/wire.js';
import type { Transition } from './transitions.js';

/** `annotations`: the values of `NOTIFY` on the request, its parent and its Namespace. */
export function subscribersOf(
  receivers: Receiver[],
  namespace: string | undefined,
  annotations: (string | undefined)[],
): { subscribers: Receiver[]; problem?: string } {
  const named = [
    ...new Set(
      annotations.flatMap((text = '') =>
        text
          .toLowerCase()
          .split(/[\s,]+/)
          .filter(Boolean),
      ),
    ),
  ];
  const allowed = receivers.filter((receiver) => mayUse(receiver, namespace));
  // One that is for other namespaces is not told from one that does not exist.
  const unknown = named.filter((name) => !allowed.some((receiver) => receiver.name === name));
  const known =
    allowed.length > 0 ? `there are: ${someOf(allowed.map(({ name }) => name))}` : 'there is none';
  const quoted = someOf(unknown.map((name) => JSON.stringify(name.slice(0, 63))));
  return {
    subscribers: allowed.filter(({ name, subscribe }) => subscribe === 'all' || named.includes(name)),
    problem:
      unknown.length > 0
        ? `Annotation ${NOTIFY} names ${quoted}, which is no receiver for this request; ${known}`
        : undefined,
  };
}

/** What is in no namespace can use only a receiver that is for all. */
export function mayUse({ namespaces }: Receiver, namespace: string | undefined): boolean {
  return namespaces === undefined || (namespace !== undefined && namespaces.includes(namespace));
}

/** A receiver also needs what it does not show, where that calls a stall off or closes a page. */
export function needs({ type, events }: Receiver, { event, stall }: Transition): boolean {
  return (
    events.includes(event) ||
    (stall !== undefined && events.includes('stalled')) ||
    (type === 'pagerduty' && event === 'succeeded')
  );
}
