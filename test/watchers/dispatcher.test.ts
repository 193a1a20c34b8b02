import assert from 'node:assert/strict';
import { SignalLimitError, type WatchedRequest } from '../../src/temporal/runs.js';
import { Dispatcher } from '../../src/watchers/dispatcher.js';
import { itOnFakeClock, tick } from '../kube/fake-clock.js';
import { log } from '../kube/helpers.js';

function request(name: string): WatchedRequest {
  return { ref: { kind: 'Kind', name, uid: name }, workflowType: 'kind', target: '', hasWork: true };
}

function setUp() {
  const sent: {
    request: WatchedRequest;
    changed: string[];
    take: () => void;
    refuse: (error: Error) => void;
  }[] = [];
  const terminated: string[] = [];
  const deleted = new Set<string>();
  const dispatcher = new Dispatcher({
    runs: {
      wake: (request, changed) =>
        new Promise((take, refuse) => sent.push({ request, changed, take, refuse })),
      terminate: (workflowId) => Promise.resolve(void terminated.push(workflowId)),
    },
    current: ({ name }) => (deleted.has(name) ? undefined : request(name)),
    log,
    onDelivery: () => undefined,
  });
  return { dispatcher, sent, terminated, deleted };
}

describe('the dispatcher', () => {
  itOnFakeClock('makes one signal of the changes that come while another is on its way', async () => {
    const { dispatcher, sent } = setUp();
    dispatcher.wake(request('a'), { kind: 'Kind' });
    await tick();
    for (const changed of ['Pod', 'Node', 'Pod']) dispatcher.wake(request('a'), { kind: changed });
    sent[0]!.take();
    await tick(300);
    sent[1]!.take();
    await tick(60_000);
    assert.deepEqual(
      sent.map(({ changed }) => changed),
      [['Kind'], ['Pod', 'Node']],
    );
  });

  itOnFakeClock('sends a signal again until Temporal takes it', async () => {
    const { dispatcher, sent, terminated } = setUp();
    dispatcher.wake(request('a'), { kind: 'Pod' });
    await tick();
    for (let attempt = 0; attempt < 30; attempt++) {
      sent[attempt]!.refuse(new Error('unavailable'));
      await tick(5000);
    }
    sent[30]!.take();
    await tick(60_000);
    assert.deepEqual([sent.length, sent[30]!.changed, dispatcher.depth, terminated], [31, ['Pod'], 0, []]);
  });

  itOnFakeClock('signals a run that has begun before it starts more', async () => {
    const { dispatcher, sent } = setUp();
    dispatcher.wake(request('begun'), { kind: 'Kind' });
    await tick();
    sent.pop()!.take();
    await tick(300);
    for (let index = 0; index < 50; index++) dispatcher.wake(request(`new-${index}`), { kind: 'Kind' });
    await tick();
    dispatcher.wake(request('begun'), { kind: 'Pod' });
    sent[0]!.take();
    await tick();
    assert.deepEqual(
      sent.slice(8).map(({ request }) => request.ref.name),
      ['begun'],
    );
  });

  itOnFakeClock('starts no run for a request that was deleted while its signal waited', async () => {
    const { dispatcher, sent, deleted } = setUp();
    dispatcher.wake(request('a'), { kind: 'Pod', settleMs: 200 });
    deleted.add('a');
    await tick(200);
    assert.equal(sent[0]!.request.hasWork, false);
  });

  itOnFakeClock('replaces a run that can take no more signals', async () => {
    const { dispatcher, sent, terminated } = setUp();
    dispatcher.wake(request('a'), { kind: 'Pod' });
    await tick();
    sent[0]!.refuse(new SignalLimitError());
    await tick(250);
    assert.deepEqual([terminated, sent.length], [['kind/a/a'], 2]);
  });
});
