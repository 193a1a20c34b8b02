import assert from 'node:assert/strict';
import { WorkQueue } from '../../src/kube/work-queue.js';
import { itOnFakeClock, tick } from './fake-clock.js';

function queueOf(concurrency: number) {
  const calls: { key: string; succeed: () => void; fail: (error: Error) => void }[] = [];
  const queue = new WorkQueue({
    concurrency,
    backoff: { initialMs: 100, maxMs: 400 },
    work: (key) => new Promise((succeed, fail) => calls.push({ key, succeed, fail })),
    onError: () => undefined,
  });
  return { queue, calls, keys: () => calls.map(({ key }) => key).join('') };
}

describe('a work queue', () => {
  itOnFakeClock('makes one more call for any number of additions during a call', async () => {
    const { queue, calls, keys } = queueOf(4);
    queue.add('a');
    await tick();
    for (const key of 'aaa') queue.add(key);
    for (const expected of ['a', 'aa', 'aa']) {
      await tick();
      assert.equal(keys(), expected);
      calls.at(-1)!.succeed();
    }
  });

  itOnFakeClock('works on no more keys at once than it may', async () => {
    const { queue, calls, keys } = queueOf(2);
    for (const key of 'abcd') queue.add(key);
    await tick();
    calls[0]!.succeed();
    await tick();
    assert.equal(keys(), 'abc');
  });

  itOnFakeClock('retries with a doubling pause, up to the cap', async () => {
    const { queue, calls } = queueOf(1);
    queue.add('a');
    await tick();
    for (const [index, ms] of [100, 200, 400, 400].entries()) {
      calls[index]!.fail(new Error('no'));
      await tick(ms * 0.7);
      assert.equal(calls.length, index + 1);
      await tick(ms * 0.3);
      assert.equal(calls.length, index + 2);
    }
  });

  itOnFakeClock('keeps the earliest of several delays', async () => {
    const { queue, keys } = queueOf(1);
    for (const ms of [500, 100, 900]) queue.add('a', ms);
    await tick(99);
    assert.equal(keys(), '');
    await tick(1);
    assert.equal(keys(), 'a');
  });

  itOnFakeClock('stops once the calls under way have ended, and starts no other', async () => {
    const { queue, calls, keys } = queueOf(1);
    for (const key of 'ab') queue.add(key);
    await tick();
    const stopping = queue.stop();
    assert.equal(await Promise.race([stopping, tick().then(() => 'waiting')]), 'waiting');
    calls[0]!.succeed();
    await stopping;
    await tick(1000);
    assert.equal(keys(), 'a');
  });
});
