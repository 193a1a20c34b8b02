import { createHash, createHmac } from 'node:crypto';
import { SECOND } from '../../api/core/time.js';
import type { Receiver, ReceiverType } from '../../api/notifications/delivery.js';
import type { Answer, Parcel } from '../../api/notifications/message.js';
import { answerOf } from '../../domain/notifications/formats/answers.js';
import { noticeOf, type Place } from '../../domain/notifications/formats/notice.js';
import { pagerDutyEvent } from '../../domain/notifications/formats/pagerduty.js';
import { slackMessage } from '../../domain/notifications/formats/slack.js';
import { teamsMessage } from '../../domain/notifications/formats/teams.js';
import { cloudEvent } from '../../domain/notifications/formats/webhook.js';
import { type Call, post } from './post.js';
import { keysOf, SecretError, urlOf } from './secrets.js';

const DEADLINE_MS = 10 * SECOND;

/** One try. It never rejects, since an error might name the address. */
export async function send(
  receiver: Receiver,
  parcel: Parcel,
  place: Place,
  deadlineMs = DEADLINE_MS,
): Promise<Answer> {
  const { type } = receiver;
  try {
    const call = callOf(type, parcel, place, await urlOf(receiver), await keysOf(receiver));
    // An edit has changed the receiver's type while this waited.
    if (!call) return { result: 'refused', problem: `a ${type} receiver takes no ${parcel.is}` };
    const reply = await post(call, deadlineMs);
    return 'problem' in reply ? { result: 'failed', ...reply } : answerOf(type, reply, Date.now());
  } catch (error) {
    if (error instanceof SecretError) return { result: 'failed', problem: error.message };
    const { code, name } = error as NodeJS.ErrnoException;
    // With no code it comes of the parcel, which must not hold up those behind it.
    return { result: code ? 'failed' : 'refused', problem: `the call could not be made (${code ?? name})` };
  }
}

/** Changes when the receiver's URL does, and tells nothing of it. A URL that cannot be read has one too. */
export async function addressOf(receiver: Receiver): Promise<string> {
  const url = await urlOf(receiver).catch(() => undefined);
  return createHash('sha256')
    .update(url?.href ?? '')
    .digest('hex')
    .slice(0, 12);
}

function callOf(
  type: ReceiverType,
  parcel: Parcel,
  place: Place,
  url: URL,
  keys: string[],
): Call | undefined {
  const json = (to: URL, body: object): Call => ({
    url: to,
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
  });
  switch (type) {
    case 'slack':
    case 'teams':
      if (parcel.is === 'resolution') return undefined;
      return json(url, (type === 'slack' ? slackMessage : teamsMessage)(noticeOf(parcel, place)));
    case 'pagerduty': {
      if (parcel.is === 'summary') return undefined;
      const event = pagerDutyEvent(parcel, place, { url, routingKey: keys[0] ?? '' });
      return json(event.url, event.body);
    }
    case 'webhook': {
      if (parcel.is === 'resolution' || parcel.is === 'summary') return undefined;
      const event = cloudEvent(parcel, place);
      const body = JSON.stringify(event);
      const headers = {
        'content-type': 'application/cloudevents+json; charset=utf-8',
        ...signed(event.id, body, keys),
      };
      return { url, headers, body };
    }
  }
}

/** The headers of Standard Webhooks. The time is that of the try, as a receiver refuses an old one. */
function signed(id: string, body: string, keys: string[]): Record<string, string> {
  const time = String(Math.floor(Date.now() / SECOND));
  const signatures = keys.map(
    (key) =>
      `v1,${createHmac('sha256', Buffer.from(key, 'base64')).update(`${id}.${time}.${body}`).digest('base64')}`,
  );
  return {
    'webhook-id': id,
    'webhook-timestamp': time,
    ...(keys.length > 0 && { 'webhook-signature': signatures.join(' ') }),
  };
}
