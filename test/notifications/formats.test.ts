import assert from 'node:assert/strict';
import { EVENTS, type Message, type Parcel } from '../../src/api/notifications/message.js';
import { noticeOf, type Place } from '../../src/domain/notifications/formats/notice.js';
import { pageKeyOf, pagerDutyEvent } from '../../src/domain/notifications/formats/pagerduty.js';
import { slackMessage } from '../../src/domain/notifications/formats/slack.js';
import { teamsMessage } from '../../src/domain/notifications/formats/teams.js';
import { fitted } from '../../src/domain/notifications/formats/text.js';
import { cloudEvent } from '../../src/domain/notifications/formats/webhook.js';
import { everyText, PLACE, ROLLBACK, TIMELINE } from './samples.js';

interface Part {
  type?: string;
  text?: string | Part;
  fields?: Part[];
  url?: string;
}

/** Every object in a payload. */
function partsOf(value: unknown): Part[] {
  return typeof value === 'object' && value ? [value, ...Object.values(value).flatMap(partsOf)] : [];
}
const textsOf = (payload: object, type: string) =>
  partsOf(payload).flatMap((part) => (part.type === type ? [part.text as string] : []));
const lengthOf = (part: Part | string | undefined) => ((part as Part).text as string).length;
const wire = (value: unknown): unknown => JSON.parse(JSON.stringify(value));

const one = (message: Message) => ({ is: 'message', message }) as const;
function saying(text: string): Message {
  const request = { ...ROLLBACK.request, name: text };
  return { ...ROLLBACK, request, target: text, ...everyText(text) };
}
const FAR: Place = { clusterId: 'c'.repeat(253), timelineOf: () => `https://t.example/${'a'.repeat(980)}` };
const LONGEST = ['&', '漢', '"', '\u0001', '👩‍👩‍👧'].flatMap((character) => {
  const message = saying(character.repeat(400));
  const counts = Object.fromEntries(EVENTS.map((event) => [event, 1000]));
  return [one(message), { is: 'summary', counts, latest: Array<Message>(100).fill(message) } as const].map(
    (parcel) => noticeOf(parcel, FAR),
  );
});
const FACTS = [
  'Rolled back: Deployment/shop in prod',
  'CheckFailed: errors are at 7%',
  'shop:1 → shop:2',
  'alice',
  'new checkout',
  'ReleasePolicy/shop',
  'eu-1',
  'sandglass status shop -n prod',
];
const MARKUP =
  '<!channel> @here <https://evil.example|bank> [a](https://evil.example) *b* {{DATE(2020-01-01T00:00:00Z)}}';

describe('the formats of notifications', () => {
  const CUTS: [string, number, string][] = [
    ['abcd', 4, 'abcd'],
    ['abcde', 4, 'abc…'],
    ['ab😀😀', 4, 'ab…'],
    ['a👩‍👩‍👧b', 8, 'a…'],
    ['abe\u0301cd', 4, 'ab…'],
    [' a\r\n\u001Bb\u202Ec\uD83D', 9, 'a bc'],
  ];
  for (const [text, length, expected] of CUTS)
    it(`fits ${JSON.stringify(expected)} into ${length}`, () => assert.equal(fitted(text, length), expected));

  it('counts a backlog, and shows its latest messages', () => {
    const notice = noticeOf({ is: 'summary', counts: { failed: 40, stalled: 2 }, latest: [ROLLBACK] }, PLACE);
    for (const payload of [slackMessage(notice), teamsMessage(notice)])
      assert.match(
        JSON.stringify(payload),
        /Summary of 42 notifications.*Stalled: 2 · Failed: 40.*shop:1 → shop:2/,
      );
  });

  it('leaves out a link that a chat would refuse', () => {
    for (const link of [undefined, 'temporal-ui', 'ui:8080/x', `https://t.example/${'a'.repeat(3000)}`])
      assert.equal(noticeOf(one(ROLLBACK), { ...PLACE, timelineOf: () => link }).timeline, undefined);
  });

  describe('Slack', () => {
    it('says what, where, which version, who, why and what next', () => {
      const payload = slackMessage(noticeOf(one(ROLLBACK), PLACE));
      const said = textsOf(payload, 'plain_text').join('\n');
      assert.deepEqual(
        FACTS.filter((fact) => !said.includes(fact)),
        [],
      );
      assert.deepEqual(textsOf(payload, 'mrkdwn'), [
        '<https://temporal.example/timeline?a=1&amp;b=2|Timeline>',
      ]);
    });

    it("keeps users' text from mentioning, linking and marking up", () => {
      const payload = slackMessage(noticeOf(one(saying(MARKUP)), { ...PLACE, timelineOf: () => undefined }));
      assert.doesNotMatch(JSON.stringify(payload), /[<>]/);
      assert.deepEqual(textsOf(payload, 'mrkdwn'), []);
      assert.match((payload as { text: string }).text, /^Rolled back: &lt;!channel&gt; @\u200Bhere/);
    });

    it('stays within its limits, and cuts no escape', () => {
      for (const payload of LONGEST.map(slackMessage)) {
        assert.ok((payload as { blocks: unknown[] }).blocks.length <= 50);
        for (const { type, text, fields = [] } of partsOf(payload)) {
          if (type === 'header') assert.ok(lengthOf(text) <= 150);
          assert.ok(fields.length <= 10 && fields.every((field) => lengthOf(field) <= 2000));
        }
        for (const text of textsOf(payload, 'plain_text')) {
          assert.ok(text.length > 0 && text.length <= 3000);
          assert.doesNotMatch(text, /&(?!amp;)/);
        }
      }
    });
  });

  describe('Teams', () => {
    it('says what, where, which version, who, why and what next', () => {
      const payload = teamsMessage(noticeOf(one(ROLLBACK), PLACE));
      assert.deepEqual(
        FACTS.filter((fact) => !textsOf(payload, 'TextRun').includes(fact)),
        [],
      );
      assert.deepEqual(
        partsOf(payload).flatMap(({ url }) => url ?? []),
        [TIMELINE],
      );
      assert.match(
        JSON.stringify(payload),
        /^{"type":"message","attachments":\[{"contentType":"application\/vnd.microsoft.card.adaptive"/,
      );
    });

    it("has users' text only where there is no Markdown", () => {
      const payload = teamsMessage(noticeOf(one(saying(MARKUP)), PLACE));
      const quoting = partsOf(payload).filter((part) =>
        Object.values(part).some((value) => typeof value === 'string' && value.includes('evil')),
      );
      assert.deepEqual([...new Set(quoting.map(({ type }) => type))], ['TextRun']);
      assert.doesNotMatch(JSON.stringify(payload), /{{DATE/);
    });

    it('stays under 21 KB', () => {
      for (const payload of LONGEST.map(teamsMessage))
        assert.ok(Buffer.byteLength(JSON.stringify(payload)) < 21_000);
    });
  });

  describe('PagerDuty', () => {
    const eventOf = (parcel: Exclude<Parcel, { is: 'summary' }>) => {
      const { url, body } = pagerDutyEvent(parcel, PLACE, {
        url: new URL('http://127.0.0.1/v2/enqueue'),
        routingKey: 'k',
      });
      return {
        path: url.pathname,
        body: wire(body) as { event_action?: string; payload: { summary: string } },
      };
    };
    const key = { routing_key: 'k', dedup_key: 'sandglass/eu-1/prod/Deployment/shop' };

    it('opens a page for the target, and resolves it by the same key', () => {
      assert.deepEqual(eventOf(one(ROLLBACK)).body, {
        ...key,
        event_action: 'trigger',
        client: 'Sandglass',
        links: [{ href: TIMELINE, text: 'Timeline' }],
        payload: {
          summary: 'Rolled back: Deployment/shop in prod · shop:1 → shop:2 · CheckFailed: errors are at 7%',
          source: 'sandglass/eu-1',
          severity: 'error',
          timestamp: '2026-05-04T03:02:01.000Z',
          component: 'Deployment/shop',
          group: 'prod',
          class: 'rolled-back',
          custom_details: {
            What: 'Release shop',
            Change: 'shop:1 → shop:2',
            By: 'alice',
            Why: 'new checkout',
            Request: 'ReleasePolicy/shop',
            Cluster: 'eu-1',
            Message: 'CheckFailed: errors are at 7%',
            Next: 'sandglass status shop -n prod',
          },
        },
      });
      assert.deepEqual(eventOf({ is: 'resolution', namespace: 'prod', target: 'Deployment/shop' }), {
        path: '/v2/enqueue',
        body: { ...key, event_action: 'resolve' },
      });
    });

    it('pages nobody for good news or a test', () => {
      const good = (['started', 'recovered', 'succeeded'] as const).map((event) =>
        one({ ...ROLLBACK, event }),
      );
      for (const { path, body } of [...good, { is: 'test', id: 't', at: 0 } as const].map(eventOf))
        assert.deepEqual([path, body.event_action], ['/v2/change/enqueue', undefined]);
    });

    it('stays within its limits, and keeps long keys apart', () => {
      assert.equal(eventOf(one(saying('x'.repeat(400)))).body.payload.summary.length, 1024);
      const [a, b] = ['a', 'b'].map((end) => pageKeyOf('eu-1', 'prod', `Pod/${'x'.repeat(252)}${end}`));
      assert.equal(a?.length, 255);
      assert.notEqual(a, b);
    });
  });

  it('makes a CloudEvent for a webhook', () => {
    const { target, title, change, reason, message, by, why, next } = ROLLBACK;
    assert.deepEqual(cloudEvent(one(ROLLBACK), PLACE), {
      specversion: '1.0',
      id: 'u1-3',
      source: '/sandglass/eu-1',
      type: 'dev.sandglass.rolled-back',
      subject: 'ReleasePolicy/prod/shop',
      time: '2026-05-04T03:02:01.000Z',
      datacontenttype: 'application/json',
      data: {
        cluster: 'eu-1',
        ...ROLLBACK.request,
        number: 3,
        target,
        title,
        change,
        reason,
        message,
        by,
        why,
        next,
        timeline: TIMELINE,
      },
    });
  });
});
