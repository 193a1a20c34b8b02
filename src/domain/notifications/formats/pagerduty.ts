import { shortHash } from '../../../api/core/names.js';
import type { EventName, Parcel } from '../../../api/notifications/message.js';
import { cutToBytes } from '../../../api/request.js';
import { lineOf, noticeOf, type Place } from './notice.js';
import { fitted } from './text.js';

// Events API v2.

export const PAGERDUTY_URL = 'https://events.pagerduty.com/v2/enqueue';

const LIMITS = { summary: 1024, key: 255 };

/** What is not here is a change event, and pages nobody. */
const SEVERITIES: Partial<Record<EventName, string>> = {
  'needs-approval': 'warning',
  stalled: 'warning',
  failed: 'error',
  'rolled-back': 'error',
};

export function pageKeyOf(clusterId: string, namespace: string | undefined, target: string): string {
  const key = ['sandglass', clusterId, namespace ?? '', target].join('/');
  if (cutToBytes(key, LIMITS.key) === key) return key;
  const hash = `/${shortHash(key)}`;
  return cutToBytes(key, LIMITS.key - hash.length) + hash;
}

/** Change events have an address of their own, beside that of alerts. */
function changesAt(alerts: URL): URL {
  const url = new URL(alerts);
  url.pathname = url.pathname.replace(/\/enqueue\/?$/, '/change/enqueue');
  return url;
}

export function pagerDutyEvent(
  parcel: Exclude<Parcel, { is: 'summary' }>,
  place: Place,
  to: { url: URL; routingKey: string },
): { url: URL; body: object } {
  const { url, routingKey: routing_key } = to;
  if (parcel.is === 'resolution') {
    const dedup_key = pageKeyOf(place.clusterId, parcel.namespace, parcel.target);
    return { url, body: { routing_key, event_action: 'resolve', dedup_key } };
  }
  const notice = noticeOf(parcel, place);
  const message = parcel.is === 'message' ? parcel.message : undefined;
  const payload = {
    summary: fitted(lineOf(notice), LIMITS.summary),
    source: `sandglass/${place.clusterId}`,
    timestamp: new Date(parcel.is === 'message' ? parcel.message.at : parcel.at).toISOString(),
    custom_details: { ...Object.fromEntries(notice.facts), Message: notice.text, Next: notice.next },
  };
  const links = notice.timeline ? [{ href: notice.timeline, text: 'Timeline' }] : [];
  const severity = message && SEVERITIES[message.event];
  if (!severity) return { url: changesAt(url), body: { routing_key, payload, links } };

  const { request, target, event } = message;
  return {
    url,
    body: {
      routing_key,
      event_action: 'trigger',
      dedup_key: pageKeyOf(place.clusterId, request.namespace, target),
      client: 'Sandglass',
      payload: {
        ...payload,
        severity,
        component: fitted(target, LIMITS.key),
        group: request.namespace,
        class: event,
      },
      links,
    },
  };
}
