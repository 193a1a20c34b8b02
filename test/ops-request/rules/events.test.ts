import assert from 'node:assert/strict';
import { type Context, Subject } from '../../../src/activities/ops-request/subject.js';
import type { EventSpec } from '../../../src/api/core/objects.js';
import type { OpsRequest, ProgressDetail } from '../../../src/api/ops-request/wire.js';

/** What one write of the status tells, if so many pods have ended in it and the last has failed. */
async function eventsFor(pods: number): Promise<EventSpec[]> {
  const events: EventSpec[] = [];
  const request = { metadata: {} } as OpsRequest;
  const context = {
    kube: { setStatus: () => Promise.resolve(request) },
    recordEvent: (event: EventSpec) => Promise.resolve(events.push(event)),
  };
  const progressDetails = Array.from({ length: pods }, (_, index): ProgressDetail => ({
    objectKey: `Pod/${index}`,
    status: index === pods - 1 ? 'Failed' : 'Succeed',
    message: `pod ${index}`,
  }));
  await new Subject(context as unknown as Context, request).save({
    progress: '-/-',
    components: { main: { progressDetails } },
  });
  return events;
}

describe("the Events for an OpsRequest's pods", () => {
  it('are one for each of a few', async () => assert.equal((await eventsFor(20)).length, 20));

  it('are 20 for thousands, with the failure and the number left out', async () => {
    const events = await eventsFor(3000);
    assert.equal(events.length, 20);
    assert.deepEqual([events[0]?.message, events.at(-1)?.message], ['pod 2999', 'pod 18 (and 2980 more)']);
  });
});
