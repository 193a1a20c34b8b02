import { lineOf, type Notice } from './notice.js';
import { fitted } from './text.js';

// An Adaptive Card, for a Workflows webhook. Users' text goes only into `TextRun`s, which have no Markdown.

/** At three bytes a character, these keep a card under 21 KB. */
const LIMITS = { text: 900, fact: 410, line: 300 };
const COLORS = { good: 'Good', warning: 'Warning', bad: 'Attention', neutral: 'Default' };

function run(text: string, length: number, style?: object): object {
  // A card would still expand {{DATE(…)}} and {{TIME(…)}}.
  return { type: 'TextRun', text: fitted(text.replace(/\{\{(?=DATE|TIME)/g, '{ {'), length), ...style };
}

const paragraph = (...inlines: object[]): object => ({ type: 'RichTextBlock', spacing: 'Small', inlines });

function fact(label: string, value: string, style?: object): object {
  return paragraph({ type: 'TextRun', text: `${label}: `, weight: 'Bolder' }, run(value, LIMITS.fact, style));
}

function footer({ next, timeline }: Notice): object[] {
  const actions = [{ type: 'Action.OpenUrl', title: 'Timeline', url: timeline }];
  return [
    ...(next ? [fact('Next', next, { fontType: 'Monospace' })] : []),
    ...(timeline ? [{ type: 'ActionSet', actions }] : []),
  ];
}

export function teamsMessage(notice: Notice): object {
  const { headline, tone, text, facts, latest = [] } = notice;
  const content = {
    $schema: 'http://adaptivecards.io/schemas/adaptive-card.json',
    type: 'AdaptiveCard',
    version: '1.4',
    msteams: { width: 'Full' },
    body: [
      paragraph(run(headline, LIMITS.line, { size: 'Medium', weight: 'Bolder', color: COLORS[tone] })),
      ...(text ? [paragraph(run(text, LIMITS.text))] : []),
      ...facts.map(([label, value]) => fact(label, value)),
      ...footer(notice),
      ...latest.map((each) => ({
        type: 'Container',
        separator: true,
        items: [paragraph(run(lineOf(each), LIMITS.line, { color: COLORS[each.tone] })), ...footer(each)],
      })),
    ],
  };
  return {
    type: 'message',
    attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', contentUrl: null, content }],
  };
}
