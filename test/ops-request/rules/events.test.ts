import assert from 'node:assert/strict';
import { type Context, Subject } from '../../../src/activities/ops-request/subject.js';
import type { Notice } from '../../../src/kube/events.js';
import type { OpsRequest, ProgressDetail } from '../../../src/api/ops-request/wire.js';

/** What one write of the status tells, if so many pods have ended in it and the last has failed. */
async function noticesFor(pods: number): Promise<Notice[]> {
  const notices: Notice[] = [];
  const request = { metadata: {} } as OpsRequest;
  const context = {
    kube: { setStatus: () => Promise.resolve(request) },
    notify: (notice: Notice) => Promise.resolve(notices.push(notice)),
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
  return notices;
}

describe("the Events for an OpsRequest's pods", () => {
  it('are one for each of a few', async () => assert.equal((await noticesFor(20)).length, 20));

  it('are 20 for thousands, with the failure and the number left out', async () => {
    const notices = await noticesFor(3000);
    assert.equal(notices.length, 20);
    assert.deepEqual([notices[0]?.message, notices.at(-1)?.message], ['pod 2999', 'pod 18 (and 2980 more)']);
  });
});
