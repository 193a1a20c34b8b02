import { counted } from '../../../api/core/words.js';
import { type EventName, EVENTS, type Message, type Parcel } from '../../../api/notifications/message.js';

// What people are told, in the same words for every format. Nothing here is escaped yet.

/** Where messages come from. */
export interface Place {
  clusterId: string;
  timelineOf(message: Message): string | undefined;
}

export interface Notice {
  headline: string;
  tone: 'good' | 'warning' | 'bad' | 'neutral';
  text?: string;
  facts: [label: string, value: string][];
  next?: string;
  timeline?: string;
  /** A summary's latest messages. */
  latest?: Notice[];
}

/** With these, the longest summary fits a card in Teams. */
const LATEST_SHOWN = 5;
const MAX_LINK_LENGTH = 1000;

const WORDS: Record<EventName, [string, Notice['tone']]> = {
  started: ['Started', 'neutral'],
  'needs-approval': ['Needs approval', 'warning'],
  stalled: ['Stalled', 'warning'],
  recovered: ['Recovered', 'good'],
  succeeded: ['Succeeded', 'good'],
  failed: ['Failed', 'bad'],
  'rolled-back': ['Rolled back', 'bad'],
};

export function noticeOf(parcel: Exclude<Parcel, { is: 'resolution' }>, place: Place): Notice {
  const cluster = place.clusterId;
  switch (parcel.is) {
    case 'message':
      return noticeOfMessage(parcel.message, place);
    case 'summary': {
      const counts = EVENTS.map((event) => [WORDS[event][0], parcel.counts[event] ?? 0] as const);
      const total = counts.reduce((sum, [, count]) => sum + count, 0);
      const parts = counts.flatMap(([words, count]) => (count > 0 ? `${words}: ${count}` : []));
      return {
        headline: `Summary of ${counted(total, 'notification')}`,
        tone: 'neutral',
        text: parts.join(' · '),
        facts: factsOf({ Cluster: cluster }),
        next: 'sandglass list -A',
        latest: parcel.latest.slice(-LATEST_SHOWN).map((message) => noticeOfMessage(message, place)),
      };
    }
    case 'test':
      return {
        headline: 'Test from Sandglass',
        tone: 'neutral',
        text: 'This receiver works. Nothing needs you.',
        facts: factsOf({ By: parcel.by, Cluster: cluster }),
      };
  }
}

function noticeOfMessage(message: Message, place: Place): Notice {
  const { event, request, target, title, change, reason, by, why, next } = message;
  const [words, tone] = WORDS[event];
  const timeline = URL.parse(place.timelineOf(message) ?? '')?.href;
  return {
    headline: `${words}: ${target}${request.namespace ? ` in ${request.namespace}` : ''}`,
    tone,
    text: [reason, message.message].filter(Boolean).join(': ') || undefined,
    facts: factsOf({
      What: title,
      Change: change,
      By: by,
      Why: why,
      Request: `${request.kind}/${request.name}`,
      Cluster: place.clusterId,
    }),
    next,
    // A chat refuses the whole message for a bad link.
    timeline: timeline?.startsWith('http') && timeline.length <= MAX_LINK_LENGTH ? timeline : undefined,
  };
}

function factsOf(values: Record<string, string | undefined>): Notice['facts'] {
  return Object.entries(values).filter((fact): fact is [string, string] => Boolean(fact[1]));
}

/** For where there is room for only one line. */
export function lineOf({ headline, facts, text }: Notice): string {
  return [headline, facts.find(([label]) => label === 'Change')?.[1], text].filter(Boolean).join(' · ');
}
