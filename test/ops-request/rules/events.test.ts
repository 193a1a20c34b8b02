import assert from 'node:assert/strict';
import type { EventSpec } from '../../../src/api/core/objects.js';
import { Annotation, type OpsRequest, type ProgressDetail } from '../../../src/api/ops-request/wire.js';
import { eventsOf } from '../../../src/domain/ops-request/events.js';

/** What one write of the status tells, if so many pods have ended in it and the last has failed. */
function eventsFor(pods: number): EventSpec[] {
  const request = { metadata: {} } as OpsRequest;
  const progressDetails = Array.from({ length: pods }, (_, index): ProgressDetail => ({
    objectKey: `Pod/${index}`,
    status: index === pods - 1 ? 'Failed' : 'Succeed',
    message: `pod ${index}`,
  }));
  return eventsOf(request, {
    ...request,
    status: { progress: '-/-', components: { main: { progressDetails } } },
  });
}

describe("the Events for an OpsRequest's pods", () => {
  it('are one for each of a few', () => assert.equal(eventsFor(20).length, 20));

  it('are 20 for thousands, with the failure and the number left out', () => {
    const events = eventsFor(3000);
    assert.equal(events.length, 20);
    assert.deepEqual([events[0]?.message, events.at(-1)?.message], ['pod 2999', 'pod 18 (and 2980 more)']);
  });
});

describe('the Events of an OpsRequest that are recorded again after a crash', () => {
  const at = (second: number) => `2030-01-01T00:00:0${second}Z`;
  const condition = (message: string, second: number) => ({ message, lastTransitionTime: at(second) });
  const ended = (objectKey: string, second: number) => ({
    objectKey,
    status: 'Succeed',
    message: objectKey,
    endTime: at(second),
  });
  const busy = { objectKey: 'busy', status: 'Processing', message: 'busy', startTime: at(5) };
  const many = Array.from({ length: 21 }, (_, index) => ended(`pod ${index}`, 5));

  const CASES: [string, conditions: object[], details: object[], record: object, expected: string[]][] = [
    [
      'are those of its last write',
      [condition('old', 3), condition('new', 5)],
      [ended('a', 4), ended('b', 5)],
      {},
      ['b', 'new'],
    ],
    ['leave out what upstream wrote', [condition('theirs', 1)], [ended('a', 1)], {}, []],
    ['leave out an item whose message may have moved on', [condition('new', 5)], [busy], {}, ['new']],
    ['leave out items that may have been counted', [], many, {}, []],
    ['are none once it is settled', [condition('new', 5)], [], { settled: true }, []],
  ];
  for (const [title, conditions, progressDetails, more, expected] of CASES) {
    it(title, () => {
      const record = { version: 1, uid: 'u', arrival: 1, seenAt: Date.parse(at(2)), ...more };
      const metadata = { uid: 'u', annotations: { [Annotation.record]: JSON.stringify(record) } };
      const status = { phase: 'Running', conditions, components: { main: { progressDetails } } };
      const events = eventsOf(undefined, { metadata, status } as unknown as OpsRequest);
      assert.deepEqual(
        events.map(({ message }) => message),
        expected,
      );
    });
  }
});
