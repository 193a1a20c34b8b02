import assert from 'node:assert/strict';
import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { eventually } from '../../support/eventually.js';
import { Fixture } from '../../support/fixture.js';
import { KINDS, type RestartFixture, type Scenario } from './fixture/fixture.js';
import { execHook, TestPod } from './fixture/pod.js';
import { DEADLINE_EXCEEDED, submit } from './fixture/request.js';

/** A way to Temporal that can be cut for one operator, while the other scenarios keep theirs. */
async function relayToTemporal(fixture: RestartFixture) {
  const { hostname, port } = new URL(`http://${fixture.sandbox.temporal.address}`);
  const sockets = new Set<Socket>();
  let isCut = false;
  const server = createServer({ noDelay: true }, (socket) => {
    if (isCut) return void socket.destroy();
    sockets.add(socket);
    const temporal = connect({ host: hostname, port: Number(port), noDelay: true });
    pipeline(socket, temporal, socket).catch(() => undefined);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  fixture.defer(() => server.close());
  return {
    address: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    cut() {
      isCut = true;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => (isCut = false),
  };
}

export function outage(scenario: Scenario): void {
  scenario(
    'without Temporal, a Pod is released when its request finishes, goes or is late',
    async (fixture) => {
      const relay = await relayToTemporal(fixture);
      const own = await new Fixture(fixture.sandbox).open();
      fixture.defer(() => own.close());
      const gated = { namespace: own.namespace, gated: true };
      const operator = await own.startOperator({ args: KINDS, env: { TEMPORAL_ADDRESS: relay.address } });
      const pods = await Promise.all([
        TestPod.ready(fixture, gated),
        TestPod.ready(fixture, gated),
        TestPod.ready(fixture, { ...gated, app: execHook('sleep', '600') }),
      ]);
      await pods[0].keepAppUnready(true);
      const [finishing, deleted, late] = await Promise.all([
        submit(pods[0], { strategy: { unreadyGracePeriodSeconds: 0 } }),
        submit(pods[1], { strategy: { unreadyGracePeriodSeconds: 600 } }),
        submit(pods[2], {
          strategy: { unreadyGracePeriodSeconds: 0, terminationGracePeriodSeconds: 600 },
          activeDeadlineSeconds: 40,
        }),
      ]);
      await Promise.all([finishing.stamped(), deleted.stamped(), late.stamped()]);
      await eventually('the hook that hangs', () => pods[2].execs()[0]);
      relay.cut();
      for (const pod of pods) assert.equal((await pod.gate()).status, 'False');

      await pods[0].keepAppUnready(false);
      await finishing.succeeds();
      await deleted.delete();
      assert.equal((await late.finished()).message, DEADLINE_EXCEEDED);
      for (const pod of pods) await pod.backInService();
      assert.deepEqual(await fixture.events(finishing.ref, 'Succeeded'), []);

      relay.mend();
      await late.event('StopInFlight');
      await pods[2].crash('app');
      await Promise.all([finishing.event('Succeeded'), finishing.tidied(), late.tidied()]);
      await operator.stop('SIGKILL');
    },
  );
}
