import assert from 'node:assert/strict';
import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pino } from 'pino';
import { ReceiverFile } from '../../src/operator/receivers.js';
import { eventually } from '../support/eventually.js';
import { SAVED_AS } from '../support/saved-as.js';
import { scratchFiles } from './samples.js';

const CHAT = 'receivers:\n  - name: chat\n    type: slack\n    urlFile: url\n';
const HOOK = CHAT.replace('slack', 'webhook');
const SECRET_URL = 'http://127.0.0.1:1/hunter2';

describe('the file of receivers', () => {
  const write = scratchFiles();
  const open = (content: string | Buffer, log = pino({ level: 'silent' })) =>
    ReceiverFile.open(write('n.yaml', content), log);
  let urlFile: string;
  beforeEach(() => {
    urlFile = write('url', `${SECRET_URL}\n`);
    write('blank', ' \n');
    write('prose', 'hunter2 !\n');
  });

  it('fills in the defaults, and finds a relative path beside itself', async () => {
    const events = ['needs-approval', 'stalled', 'recovered', 'failed', 'rolled-back'];
    assert.deepEqual((await open(`${CHAT}    secretFile: ''\n`)).current, [
      {
        name: 'chat',
        type: 'slack',
        urlFile,
        secretFile: undefined,
        subscribe: 'annotated',
        events,
        forMs: 60_000,
      },
    ]);
  });

  it('reads every field, numbers as names, and anchors', async () => {
    const { current } = await open(`receivers:
      - &first { name: 1, type: teams, urlFile: url, namespaces: [2024, no], subscribe: all, events: [failed, failed], for: 0 }
      - { <<: *first, name: b, for: 1h 30m }`);
    const same = {
      type: 'teams',
      urlFile,
      secretFile: undefined,
      namespaces: ['2024', 'no'],
      subscribe: 'all',
      events: ['failed'],
    };
    assert.deepEqual(current, [
      { ...same, name: '1', forMs: 0 },
      { ...same, name: 'b', forMs: 5_400_000 },
    ]);
  });

  it('may list none', async () => assert.deepEqual((await open('receivers: []')).current, []));

  for (const [how, save] of Object.entries(SAVED_AS)) {
    it(`is the same in ${how}`, async () => {
      const { current } = await open(CHAT);
      write('url', save(`${SECRET_URL}\n`));
      assert.deepEqual((await open(save(CHAT))).current, current);
      await assert.rejects(open(save(`${CHAT}    for: soon\n`)), /line 5: receivers\[0]\.for/);
    });
  }

  const many = Array.from({ length: 101 }, (_, n) => `  - { name: r${n}, type: slack, urlFile: url }\n`);
  const MISTAKES: Record<string, [string, string]> = {
    nothing: ['# later\n', 'n.yaml is empty; for no receivers, write "receivers: []"'],
    'no list': ['receivers:\n', 'line 1: receivers must be a list, or [] for none'],
    'only a URL': [SECRET_URL, 'line 1: the file must be a mapping of receivers'],
    'a misspelt list': [
      '\nrecievers: []',
      'line 2: the file has the unknown field recievers (did you mean receivers?)',
    ],
    'a tab': [`${CHAT}\tfor: 1m\n`, 'line 5: it is indented with a tab'],
    'a no-break space': [CHAT.replace('type: ', 'type:\u00A0'), 'line 3: it has a no-break space'],
    'a field twice': [`${CHAT}    type: teams\n`, 'line 5: this field is given twice'],
    'two documents': [`${CHAT}---\n${CHAT}`, 'line 5: a second document'],
    'broken YAML': [`${CHAT}    for: |${SECRET_URL}\n`, 'line 5: this is not YAML'],
    'a star': [`${CHAT}    for: *hunter2\n`, 'line 5: a value that begins with * must name an anchor'],
    'a misspelt field': [
      CHAT.replace('urlFile', 'urlfile'),
      'line 4: receivers[0] has the unknown field urlfile (did you mean urlFile?)',
    ],
    'a URL in the file': [
      `${CHAT}    url: ${SECRET_URL}\n`,
      'line 5: receivers[0] has the unknown field url (did you mean urlFile?)',
    ],
    'a URL as a field': [
      `${CHAT}    ${SECRET_URL}: x\n`,
      'line 5: receivers[0] has an unknown field; it takes name, type',
    ],
    'a URL as a path': [
      CHAT.replace(': url', `: ${SECRET_URL}`),
      'line 4: receivers[0].urlFile must be the path of a file',
    ],
    'a key as a path': [
      `${HOOK}    secretFile: hunter2\n`,
      'line 5: receivers[0].secretFile names a file that does not exist',
    ],
    'a folder': [CHAT.replace(': url', ': .'), 'line 4: receivers[0].urlFile names a file that is a folder'],
    'an empty URL': [
      CHAT.replace(': url', ': blank'),
      'line 4: receivers[0].urlFile names a file that is empty',
    ],
    'no URL in its file': [
      CHAT.replace(': url', ': prose'),
      'line 4: receivers[0].urlFile names a file that must hold one URL',
    ],
    'a key that is not base64': [
      `${HOOK}    secretFile: prose\n`,
      'line 5: receivers[0].secretFile names a file that must hold a key in base64',
    ],
    'no urlFile': [CHAT.replace('    urlFile: url\n', ''), 'line 2: receivers[0].urlFile is missing'],
    'no routing key': [CHAT.replace('slack', 'pagerduty'), 'line 2: receivers[0].secretFile is missing'],
    'a URL as a routing key': [
      `${CHAT.replace('slack', 'pagerduty')}    secretFile: url\n`,
      'line 5: receivers[0].secretFile names a file that must hold one routing key',
    ],
    'a secret for a chat': [
      `${CHAT}    secretFile: url\n`,
      'line 5: receivers[0].secretFile is not used by slack',
    ],
    'a bad name': [CHAT.replace('chat', 'a,b'), 'line 2: receivers[0].name must be up to 63 lower-case'],
    'a name twice': [
      CHAT + CHAT.replace('receivers:\n', ''),
      'line 5: receivers[1].name repeats that of receivers[0]',
    ],
    'a misspelt type': [
      CHAT.replace('slack', 'Slack'),
      'line 3: receivers[0].type must be one of slack, teams, pagerduty, webhook (did you mean slack?)',
    ],
    'a misspelt event': [
      `${CHAT}    events:\n      - failed\n      - rolledback\n`,
      'line 7: receivers[0].events[1] must be one of',
    ],
    'recovered alone': [
      `${CHAT}    events: [recovered]\n`,
      'line 5: receivers[0].events has recovered, which is sent only after stalled',
    ],
    'no namespaces': [`${CHAT}    namespaces: []\n`, 'line 5: receivers[0].namespaces is empty'],
    'a bare namespace': [
      `${CHAT}    namespaces: prod\n`,
      'line 5: receivers[0].namespaces must be a list, such as [prod]',
    ],
    'a wait with no unit': [`${CHAT}    for: 5\n`, 'line 5: receivers[0].for must be a duration'],
    'too long a wait': [`${CHAT}    for: 25h\n`, 'line 5: receivers[0].for must be a duration'],
    'too many': [`receivers:\n${many.join('')}`, 'line 1: receivers has more than 100 entries'],
    'too much': ['#'.repeat(1024 * 1024 + 1), 'n.yaml is larger than 1 MiB'],
  };
  for (const [what, [content, expected]] of Object.entries(MISTAKES)) {
    it(`is refused for ${what}, and no secret is quoted`, () =>
      assert.rejects(open(content), ({ message }: Error) => {
        assert.ok(message.includes(expected), message);
        assert.doesNotMatch(message, /hunter2/);
        return true;
      }));
  }

  it('keeps the last good receivers through a bad edit, and takes the next good one', async () => {
    const lines: string[] = [];
    const file = await open(CHAT, pino({}, { write: (line) => lines.push(line) }));
    const edit = (content: string) => renameSync(write('next', content), join(dirname(urlFile), 'n.yaml'));
    const stop = new AbortController();
    const running = file.run(stop.signal, 5);
    try {
      const first = file.current;
      edit(`${CHAT}    for: soon\n`);
      await eventually('the problem', () => file.problem?.includes('line 5: receivers[0].for'));
      assert.equal(file.current, first);
      edit(CHAT.replace('chat', 'other'));
      await eventually('the new receiver', () => file.current[0]?.name === 'other');
      assert.equal(file.problem, undefined);
      assert.equal(lines.filter((line) => line.includes('keeping the old receivers')).length, 1);
    } finally {
      stop.abort();
      await running;
    }
  });
});
