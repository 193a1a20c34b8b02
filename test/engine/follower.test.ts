import assert from 'node:assert/strict';
import { Follower } from '../../src/activities/engine/follower.js';
import { pods } from '../../src/api/core/objects.js';
import type { Follow } from '../../src/domain/decision.js';

describe('followers', () => {
  it('are at most 64, and besides only those whose rule acts on the quiet', async () => {
    let watches = 0;
    const kube = { listEach: () => Promise.resolve(String(++watches)) };
    const wait = (evenIfBusy: boolean) => {
      const follow = {
        resource: pods,
        object: { metadata: { name: 'a', resourceVersion: '1' } },
        quietMs: 10,
        evenIfBusy,
      };
      return new Follower({ kube: kube as never, dismissed: new AbortController().signal }).wait(
        follow as unknown as Follow,
        undefined,
        0,
      );
    };
    await Promise.all([...Array.from({ length: 70 }, () => wait(false)), wait(true)]);
    assert.equal(watches, 65);
  });
});
