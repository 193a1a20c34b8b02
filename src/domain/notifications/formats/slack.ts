import { lineOf, type Notice } from './notice.js';
import { fitted } from './text.js';

// Block Kit, for an incoming webhook. Users' text goes only into `plain_text`, which has no markup or mentions.

const LIMITS = { header: 150, section: 3000, field: 2000, line: 400 };

const escaped = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

const plain = (text: string, length: number): object => ({
  type: 'plain_text',
  text: fitted(text, length, escaped),
  emoji: false,
});

function section(text: string | undefined, length = LIMITS.section): object[] {
  // Slack refuses an empty text.
  return text && fitted(text, length) ? [{ type: 'section', text: plain(text, length) }] : [];
}

function footer({ next, timeline }: Notice): object[] {
  const link = timeline && `<${escaped(timeline.replaceAll('|', '%7C'))}|Timeline>`;
  return [
    ...section(next && `Next: ${next}`),
    ...(link ? [{ type: 'context', elements: [{ type: 'mrkdwn', text: link, verbatim: true }] }] : []),
  ];
}

export function slackMessage(notice: Notice): object {
  const { headline, text, facts, latest = [] } = notice;
  const fields = facts.map(([label, value]) => plain(`${label}: ${value}`, LIMITS.field));
  return {
    // What a phone shows. Servers that imitate Slack show only this, and take a bare @channel for a mention.
    text: fitted(lineOf(notice).replace(/(?<!\w)@/g, '@\u200B'), LIMITS.section, escaped),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: 'header', text: plain(headline, LIMITS.header) },
      ...section(text),
      ...(fields.length > 0 ? [{ type: 'section', fields }] : []),
      ...footer(notice),
      ...latest.flatMap((each) => [
        { type: 'divider' },
        ...section(lineOf(each), LIMITS.line),
        ...footer(each),
      ]),
    ],
  };
}
