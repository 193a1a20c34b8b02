import assert from 'node:assert/strict';
import fc from 'fast-check';
import { unknownAnnotations } from '../../src/api/core/annotations.js';
import { DAY, formatDuration, HOUR, MINUTE, parseDuration, timestamp } from '../../src/api/core/time.js';
import { cutToBytes, workflowIdOf } from '../../src/api/request.js';
import { object } from '../kube/helpers.js';

describe('a duration', () => {
  it('is accepted in any spelling that has one meaning', () => {
    for (const text of ['90m', '1h30m', '1.5h', ' 1 H 30 min ', '5400 seconds', '1h .5h'])
      assert.equal(parseDuration(text), 90 * MINUTE, text);
    assert.equal(parseDuration('0'), 0);
  });

  it('is refused where it could mean several things, or nothing', () => {
    for (const text of [
      '',
      '5',
      '1h30',
      '-1s',
      '1 5m',
      '1  5m',
      '1,5h',
      '1.2.3s',
      '1month',
      '100000000d',
      '9999d1s',
      `${'9'.repeat(20)}d`,
    ])
      assert.equal(parseDuration(text), undefined, text);
  });

  it('is written in its two largest units', () => {
    assert.deepEqual([-5, 59_600, 90 * MINUTE + 1000, DAY + HOUR].map(formatDuration), [
      '0s',
      '1m',
      '1h30m',
      '1d1h',
    ]);
  });

  it('reads back as it was written, below an hour', () => {
    fc.assert(
      fc.property(
        fc.nat(3599),
        (seconds) => parseDuration(formatDuration(seconds * 1000)) === seconds * 1000,
      ),
      { seed: 1 },
    );
  });
});

describe('a timestamp', () => {
  it('has whole seconds', () => assert.equal(timestamp(1999), '1970-01-01T00:00:01Z'));

  it('ends with the year 9999, however many seconds a request asks for', () =>
    assert.equal(timestamp(2 ** 63 * 1000), '9999-12-31T23:59:59Z'));
});

describe('a workflow ID', () => {
  const uid = '01234567-89ab-cdef-0123-456789abcdef';

  it('names the kind in lower case, any namespace, the name and the UID', () => {
    assert.equal(workflowIdOf({ kind: 'MyKind', namespace: 'ns', name: 'a', uid }), `mykind/ns/a/${uid}`);
    assert.equal(workflowIdOf({ kind: 'MyKind', name: 'a', uid }), `mykind/a/${uid}`);
  });

  it('is cut to 255 bytes in its name, never in its UID', () => {
    const id = workflowIdOf({ kind: 'MyKind', namespace: 'n'.repeat(63), name: 'a'.repeat(253), uid });
    assert.equal(Buffer.byteLength(id), 255);
    assert.ok(id.endsWith(`a/${uid}`));
  });

  it('is cut between characters', () => {
    assert.deepEqual(
      [2, 3, 6, 7].map((bytes) => cutToBytes('aé😀', bytes)),
      ['a', 'aé', 'aé', 'aé😀'],
    );
  });
});

describe('an annotation', () => {
  it('is unknown if it was meant for us and is not one of ours', () => {
    const misspelt = ['Sandglass.dev/known', 'sandglass.dev/knwon', 'sandglass.io/known', 'sandglass/known'];
    const keys = [...misspelt, 'sandglass.dev/known', 'example.com/known', 'sandbox.sandglass.dev/crash'];
    const metadata = {
      ...object('a').metadata,
      annotations: Object.fromEntries(keys.map((key) => [key, ''])),
    };
    assert.deepEqual(unknownAnnotations({ metadata }, ['sandglass.dev/known']), misspelt);
  });
});
