import assert from 'node:assert/strict';
import type { KubeClient } from '../../src/kube/client.js';
import { Election, leases } from '../../src/kube/lease.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { log, withMock } from './helpers.js';

describe('an election', () => {
  const test = concurrently();
  const namespace = 'default';
  const stops: (() => Promise<void>)[] = [];
  let admin: KubeClient;

  function stand(kube: KubeClient, name: string, identity: string, durationSeconds: number) {
    const terms: AbortSignal[] = [];
    const lead = (term: AbortSignal) => Promise.resolve(void terms.push(term));
    const election = new Election({ kube, lease: { namespace, name }, identity, durationSeconds, log, lead });
    const end = new AbortController();
    const running = election.run(end.signal);
    const stop = () => {
      end.abort();
      return running;
    };
    stops.push(stop);
    return { election, terms, stop };
  }

  before(async () => {
    admin = (await simulatedCluster()).kube;
  });
  after(() => Promise.all(stops.map((stop) => stop())));

  test('has one winner, who frees the Lease on stopping', async () => {
    const both = ['a', 'b'].map((identity) => stand(admin, 'hand-over', identity, 3600));
    await waitFor('both to have read the Lease', () => both.every(({ election }) => !election.problem));
    const leaders = both.filter(({ election }) => election.isLeader);
    assert.equal(leaders.length, 1);
    await leaders[0]!.stop();
    assert.equal(leaders[0]!.terms[0]!.aborted, true);
    await waitFor('a hand-over before the Lease expires', () =>
      both.some(({ election }) => election.isLeader),
    );
    assert.equal((await admin.get(leases, { namespace, name: 'hand-over' })).spec?.leaseTransitions, 1);
  });

  test('takes over at once from a former process of its own name, and from no other', async () => {
    const leads = ['a', 'b'].map(async (holderIdentity, index) => {
      const name = `restarted-${index}`;
      await admin.create(leases, {
        metadata: { namespace, name },
        spec: { holderIdentity, leaseDurationSeconds: 3600 },
      });
      const { election, terms } = stand(admin, name, 'a', 15);
      await waitFor('the Lease to be read', () => !election.problem);
      return terms.length > 0;
    });
    assert.deepEqual(await Promise.all(leads), [true, false]);
  });

  test("waits out a silent leader on its own clock, whatever the Lease's times say", async () => {
    const spec = {
      holderIdentity: 'dead',
      leaseDurationSeconds: 2,
      renewTime: '2000-01-01T00:00:00.000000Z',
    };
    await admin.create(leases, { metadata: { namespace, name: 'silent' }, spec });
    const startedAt = performance.now();
    const { terms } = stand(admin, 'silent', 'a', 3);
    await waitFor('a takeover', () => terms.length > 0);
    assert.ok(performance.now() - startedAt >= 2000);
  });

  const absent = { reason: 'NotFound', details: { name: 'lease' } };

  test('ends the term of a leader that cannot renew', () =>
    withMock(
      ({ reply }, index) => index < 2 && reply(index === 0 ? 404 : 201, absent),
      async ({ kube }) => {
        const { terms, stop } = stand(kube, 'lease', 'a', 4);
        await waitFor('the term to end', () => terms[0]?.aborted, 10_000);
        void stop();
      },
    ));

  test('starts no term on an answer so late that another replica may have taken over', () =>
    withMock(
      ({ reply }, index) =>
        index === 1 ? setTimeout(() => reply(201, {}), 1100) : reply(index === 0 ? 404 : 500, absent),
      async ({ kube, seen }) => {
        const { terms, stop } = stand(kube, 'lease', 'a', 1);
        await waitFor('the next round', () => seen.length > 2);
        await stop();
        assert.deepEqual(terms, []);
      },
    ));
});
