import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DAY, MINUTE, timestamp } from '../../src/api/core/time.js';
import { maintenanceWindows, OVERRIDE_WINDOW, type Spec } from '../../src/api/maintenance-window/wire.js';
import { lastBetween, type Occurrences, readCron } from '../../src/domain/maintenance-window/cron.js';
import { gateOf, standingAt } from '../../src/domain/maintenance-window/window.js';
import { forAll } from '../support/property.js';
import { named, NOON, readerOf } from './paper.js';

/** A time of 2030 in UTC, such as `03-31 01:00`. */
const at = (text: string) => Date.parse(`2030-${text.replace(' ', 'T')}Z`);
const shown = (time?: number) => time && timestamp(time).slice(5, 16).replace('T', ' ');
const read = (pattern: string, zone?: string) => readCron(pattern, zone, 'cron', 'zone');

describe('a cron', () => {
  /** The first time is where the search begins. */
  const series: [string, string, string | undefined, string[]][] = [
    ['is in UTC by default', '0 2 * * 0', undefined, ['06-05 12:00', '06-09 02:00', '06-16 02:00']],
    ['takes 7 for Sunday, among blanks', ' 0  2 * * 7 ', ' UTC ', ['06-05 12:00', '06-09 02:00']],
    [
      'takes either of a day and a weekday',
      '0 0 8 * MON',
      'UTC',
      ['06-05 12:00', '06-08 00:00', '06-10 00:00'],
    ],
    ['takes a nickname', '@daily', 'Asia/Kolkata', ['06-05 12:00', '06-05 18:30']],
    [
      'fires at the end of a gap',
      '30 2 * * *',
      'Europe/Berlin',
      ['03-30 00:00', '03-30 01:30', '03-31 01:00', '04-01 00:30'],
    ],
    [
      'fires at the end of a gap',
      '30 2 * * *',
      'America/New_York',
      ['03-09 00:00', '03-09 07:30', '03-10 07:00', '03-11 06:30'],
    ],
    [
      'fires at the end of a gap of half an hour',
      '15 2 * * *',
      'Australia/Lord_Howe',
      ['10-04 00:00', '10-04 15:45', '10-05 15:30', '10-06 15:15'],
    ],
    [
      'fires at the end of a gap at midnight',
      '0 0 * * *',
      'America/Havana',
      ['03-09 00:00', '03-09 05:00', '03-10 05:00', '03-11 04:00'],
    ],
    [
      'fires once for two times in a gap',
      '10,40 2 * * *',
      'Europe/Berlin',
      ['03-31 00:00', '03-31 01:00', '04-01 00:10'],
    ],
    [
      'fires once in a repeated hour',
      '30 2 * * *',
      'Europe/Berlin',
      ['10-26 00:00', '10-26 00:30', '10-27 00:30', '10-28 01:30'],
    ],
    [
      'fires once in a repeated hour',
      '30 1 * * *',
      'America/New_York',
      ['11-02 00:00', '11-02 05:30', '11-03 05:30', '11-04 06:30'],
    ],
    [
      'fires once in a repeated half hour',
      '45 1 * * *',
      'Australia/Lord_Howe',
      ['04-06 00:00', '04-06 14:45', '04-07 15:15'],
    ],
    [
      'does not fire again when asked within the repeat',
      '30 2 * * *',
      'Europe/Berlin',
      ['10-27 01:10', '10-28 01:30'],
    ],
    [
      'fires once in a repeated hour',
      '0 * * * *',
      'Europe/Berlin',
      ['10-26 23:30', '10-27 00:00', '10-27 02:00'],
    ],
  ];
  for (const [title, pattern, zone, times] of series) {
    it(`${title}: "${pattern}" in ${zone ?? 'no zone'}`, () => {
      const after = read(pattern, zone) as Occurrences;
      assert.deepEqual(
        times.slice(0, -1).map((time) => shown(after(at(time)))),
        times.slice(1),
      );
    });
  }

  for (const pattern of [
    ' ',
    '0 2 * *',
    '0 0 2 * * 0',
    '60 * * * *',
    '*/0 * * * *',
    '@reboot',
    '2030-06-05T12:00:00',
  ])
    it(`"${pattern}" is refused`, () =>
      assert.match(read(pattern) as string, /^cron is .*; expected a minute, hour/));
  for (const pattern of ['0 0 30 2 *', '0 0 31 4,6 *'])
    it(`"${pattern}" never fires`, () => assert.match(read(pattern) as string, /^cron is .*never comes$/));
  for (const zone of ['', 'Berlin', 'Mars/Olympus'])
    it(`in "${zone}" is refused`, () =>
      assert.match(read('* * * * *', zone) as string, /^zone is .*; expected a time zone/));

  it('for February 29 waits for a leap year', () => {
    assert.equal(timestamp((read('0 0 29 2 *') as Occurrences)(NOON)), '2032-02-29T00:00:00Z');
  });

  it('has the same last time in a span as a walk through all finds', () => {
    forAll(fc.tuple(fc.uniqueArray(fc.nat(60)), fc.nat(60), fc.nat(60)), ([times, since, until]) => {
      const after = (time: number) => Math.min(...times.filter((each) => each > time));
      const within = times.filter((time) => time > since && time <= until).sort((a, b) => a - b);
      assert.equal(lastBetween(after, since, until), within.at(-1));
    });
  });

  it('of every minute is asked a few times for the last in a year', () => {
    let asked = 0;
    const after = (time: number) => (asked++, (Math.floor(time / MINUTE) + 1) * MINUTE);
    assert.equal(lastBetween(after, NOON - 365 * DAY, NOON + 1), NOON);
    assert.ok(asked < 100, `${asked} times`);
  });
});

describe('a MaintenanceWindow', () => {
  const opens = (...pairs: [string, string][]): Spec => ({
    open: pairs.map(([cron, duration]) => ({ cron, duration })),
  });
  const frozen = (...pairs: [string, string][]): Spec => ({
    freezes: pairs.map(([from, until]) => ({ from: timestamp(at(from)), until: timestamp(at(until)) })),
  });
  const nightly = opens(['0 1 * * *', '4h']);
  const berlin = { ...nightly, timeZone: 'Europe/Berlin' };

  /** When it is asked, how it stands, and when that changes. */
  const standings: Record<string, [Spec, string, string, string?]> = {
    'with nothing in it is always open': [{}, '06-05 12:00', 'Open'],
    'is closed until its opening': [nightly, '06-05 00:59:59.999', 'Closed', '06-05 01:00'],
    'is open from its opening': [nightly, '06-05 01:00', 'Open', '06-05 05:00'],
    'is open until its end': [nightly, '06-05 04:59:59.999', 'Open', '06-05 05:00'],
    'is closed from its end': [nightly, '06-05 05:00', 'Closed', '06-06 01:00'],
    'stays open past midnight': [opens(['0 22 * * 2', '4h']), '06-05 01:00', 'Open', '06-05 02:00'],
    'lasts as long in the short night': [berlin, '03-31 00:00', 'Open', '03-31 04:00'],
    'lasts as long in the long night': [berlin, '10-26 23:00', 'Open', '10-27 03:00'],
    'opens at the first of its openings': [
      opens(['0 20 * * *', '1h'], ['0 15 * * *', '1h']),
      '06-05 12:00',
      'Closed',
      '06-05 15:00',
    ],
    'joins openings that overlap': [
      opens(['0 1 * * *', '2h'], ['0 2 * * *', '2h']),
      '06-05 01:30',
      'Open',
      '06-05 04:00',
    ],
    'outlasts an opening within another': [
      opens(['0 1 * * *', '4h'], ['0 2 * * *', '1h']),
      '06-05 02:30',
      'Open',
      '06-05 05:00',
    ],
    'joins days that touch': [opens(['0 0 * * 1-5', '24h']), '06-03 12:00', 'Open', '06-08 00:00'],
    "joins one cron's own overlaps": [opens(['* 1 * * *', '1h']), '06-05 01:10', 'Open', '06-05 02:59'],
    'that never closes is looked at seldom': [
      opens(['* * * * *', '1d']),
      '06-01 00:00',
      'Open',
      '07-03 00:00',
    ],
    'is open until a freeze': [frozen(['06-06 00:00', '06-07 00:00']), '06-05 12:00', 'Open', '06-06 00:00'],
    'is frozen from its start': [
      frozen(['06-06 00:00', '06-07 00:00']),
      '06-06 00:00',
      'Frozen',
      '06-07 00:00',
    ],
    'is open from the end of a freeze': [frozen(['06-06 00:00', '06-07 00:00']), '06-07 00:00', 'Open'],
    'joins freezes, in any order': [
      frozen(['06-07 00:00', '06-09 00:00'], ['06-05 00:00', '06-07 00:00']),
      '06-05 12:00',
      'Frozen',
      '06-09 00:00',
    ],
    'lets a freeze cut an opening short': [
      { ...nightly, ...frozen(['06-05 03:00', '06-06 00:00']) },
      '06-05 02:00',
      'Open',
      '06-05 03:00',
    ],
    'lets a freeze win over an opening': [
      { ...nightly, ...frozen(['06-05 00:00', '06-07 12:00']) },
      '06-05 02:00',
      'Frozen',
      '06-08 01:00',
    ],
    'opens where a freeze ends within an opening': [
      { ...nightly, ...frozen(['06-06 00:00', '06-07 03:00']) },
      '06-05 12:00',
      'Closed',
      '06-07 03:00',
    ],
  };
  for (const [title, [spec, now, reason, until]] of Object.entries(standings)) {
    it(title, () => {
      const standing = standingAt(spec, at(now));
      assert.deepEqual([standing.reason, shown(standing.until)], [reason, until]);
    });
  }

  const mistakes: [string, Spec][] = [
    ['spec.open[1].cron', opens(['0 1 * * *', '1h'], ['0 0 30 2 *', '1h'])],
    ['spec.open[0].duration', opens(['0 1 * * *', '0'])],
    ['spec.timeZone', { timeZone: 'Berlin' }],
    ['spec.freezes[0].until', frozen(['06-06 00:00', '06-06 00:00'])],
  ];
  for (const [field, spec] of mistakes) {
    it(`names a mistake in ${field}`, () => {
      const { reason, message } = standingAt(spec, NOON);
      assert.deepEqual([reason, message.split(' is ')[0]], ['InvalidWindow', `cannot be used: ${field}`]);
    });
  }

  const gate = (spec?: Spec, override?: string) => {
    const window = { metadata: named('night'), spec };
    const annotations = override === undefined ? undefined : { [OVERRIDE_WINDOW]: override };
    return gateOf(
      readerOf(spec ? [[maintenanceWindows, window]] : []),
      { metadata: named('run', { annotations }) },
      'night',
      NOON,
    );
  };

  it('lets a step start only while it exists, is sound and is open', async () => {
    const gates = await Promise.all([{}, nightly, undefined, { timeZone: 'x' }].map((spec) => gate(spec)));
    assert.deepEqual(
      gates.map((each) => each?.message.split(';')[0]),
      [
        undefined,
        'MaintenanceWindow night is closed, and opens at 2030-06-06T01:00:00Z',
        'MaintenanceWindow night does not exist',
        'MaintenanceWindow night cannot be used: spec.timeZone is "x"',
      ],
    );
  });

  const overrides: [string, string?][] = [
    ['night: INC-7: it is\ndown', 'INC-7: it is down'],
    ['night'],
    ['night:  '],
    ['nights: why'],
    ['why'],
  ];
  for (const [annotation, reason] of overrides) {
    it(`is ${reason ? '' : 'not '}overridden by ${JSON.stringify(annotation)}`, async () => {
      assert.equal((await gate(nightly, annotation))!.override, reason);
    });
  }
});
