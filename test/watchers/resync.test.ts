import assert from 'node:assert/strict';
import { workflowIdOf } from '../../src/api/request.js';
import type { Health, Runs, WatchedRequest } from '../../src/temporal/runs.js';
import type { Dispatcher } from '../../src/watchers/dispatcher.js';
import { Resync } from '../../src/watchers/resync.js';
import { log } from '../kube/helpers.js';

const requests = Array.from(
  { length: 1000 },
  (_, index) => ({ ref: { kind: 'Job', name: `r${index}`, uid: 'u' } }) as WatchedRequest,
);
const idOf = (index: number) => workflowIdOf(requests[index]!.ref);

function setUp(
  healthOf: (workflowId: string) => Health,
  { signalled = [] as string[], terminated = [] as string[], store = { isDown: false } } = {},
) {
  const seen = { asked: [] as string[], woken: [] as string[], told: [] as string[] };
  const list = (ids: string[]) => (store.isDown ? Promise.reject(new Error('down')) : Promise.resolve(ids));
  const runs = {
    health: (workflowId: string) => Promise.resolve((seen.asked.push(workflowId), healthOf(workflowId))),
    terminatedSince: () => list(terminated),
    terminate: () => Promise.resolve(),
    open: () => list(['orphan']),
    signal: (workflowId: string) => Promise.resolve(seen.told.push(workflowId)),
  } as unknown as Runs;
  const dispatcher = {
    retainStarted: () => undefined,
    takeSignalled: () => new Set(signalled.splice(0)),
    wake: ({ ref }: WatchedRequest) => seen.woken.push(workflowIdOf(ref)),
  } as unknown as Dispatcher;
  const resync = new Resync({ runs, dispatcher, intervalMs: 1000, log, onReplaced: () => undefined });
  return { ...seen, round: () => resync.run(requests, new AbortController().signal) };
}

describe('the resync of many runs', () => {
  it('asks after a few in each round, and after all in time', async () => {
    const { asked, round } = setUp(() => 'open');
    for (let count = 0; count < 20; count++) await round();
    assert.deepEqual(
      asked,
      requests.map((_, index) => idOf(index)),
    );
  });

  it('starts a terminated run again in the next round', async () => {
    const { woken, asked, round } = setUp((id) => (id === idOf(900) ? 'closed' : 'open'), {
      terminated: [idOf(900)],
    });
    await round();
    assert.deepEqual([woken, asked.length], [[idOf(900)], 51]);
  });

  it("starts every run again in one round when Temporal's database is lost", async () => {
    const { woken, round } = setUp(() => 'closed');
    await round();
    assert.equal(new Set(woken).size, requests.length);
  });

  it('goes on without the lists while the visibility store is down, and wakes the orphans afterwards', async () => {
    const store = { isDown: true };
    const { woken, told, round } = setUp((id) => (id === idOf(7) ? 'closed' : 'open'), { store });
    await round();
    assert.deepEqual([woken, told], [[idOf(7)], []]);
    store.isDown = false;
    await round();
    await round();
    assert.deepEqual(told, ['orphan']);
  });

  it('keeps asking after a signalled run until its task has proved hopeless', async () => {
    const states: Health[] = ['unproven', 'stuck'];
    const { woken, round } = setUp((id) => (id === idOf(900) ? states.shift()! : 'open'), {
      signalled: [idOf(900)],
    });
    await round();
    assert.deepEqual(woken, []);
    await round();
    assert.deepEqual(woken, [idOf(900)]);
  });
});
