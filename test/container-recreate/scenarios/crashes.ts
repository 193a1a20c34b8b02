import assert from 'node:assert/strict';
import type { SandboxProcess } from '../../../src/sandbox/sandbox.js';
import type { ApiProxy, ApiRequest } from '../../support/api-proxy.js';
import { eventually } from '../../support/eventually.js';
import { Fixture, SAME_REPLICA, uniqueName } from '../../support/fixture.js';
import { KINDS, type RestartFixture, type Scenario } from './fixture/fixture.js';
import { type PodOptions, TestPod } from './fixture/pod.js';
import { ACTIVE, SNAPSHOT, STOP_IN_FLIGHT, submit, type TestRequest, UNREADY } from './fixture/request.js';

/** A write, known by a piece of its body, or else the stop itself. */
type CrashPoint = string | typeof THE_STOP;

const THE_STOP = Symbol('the stop');

const OPERATOR_WRITES = [
  `"${ACTIVE}":"true"`,
  '"reason":"Admitted"',
  `"${SNAPSHOT}":"`,
  `"finalizers":["${STOP_IN_FLIGHT}","${UNREADY}"]`,
  'userAgent',
  '"reason":"Draining"',
  `"${UNREADY}":"`,
  '"message":"[]"',
  `{"finalizers":["${STOP_IN_FLIGHT}"]`,
  '"reason":"Succeeded"',
  `"${ACTIVE}":null`,
];

const AGENT_STEPS: CrashPoint[] = [
  '"phase":"Recreating"',
  '"message":"stopping ',
  '"reason":"Killing"',
  THE_STOP,
  '"isKilled":true',
  '"phase":"Completed"',
];

/**
 * Runs one request for each crash point. Each is frozen at its point: that write is applied but never
 * answered, and later ones are refused. One kill is then a crash at every point, for the price of one restart.
 */
async function crashEverywhere(
  fixture: RestartFixture,
  { proxy, start, points }: { proxy: ApiProxy; start: () => Promise<SandboxProcess>; points: CrashPoint[] },
  podOptions: PodOptions,
) {
  const program = await start();
  const pending = new Set(points);
  const freezeAt = async (point: CrashPoint) => {
    pending.delete(point);
    await program.exited;
  };

  const cases = await Promise.all(
    points.map(async (point) => {
      const pod = await TestPod.ready(fixture, { ...podOptions, gated: true });
      const name = uniqueName('crr');
      const isOurs = ({ path, body }: ApiRequest) =>
        [name, pod.ref.name].some((each) => (path + body).includes(each));
      proxy.faults.add((call) =>
        !pending.has(point) && call.method !== 'GET' && isOurs(call) ? 503 : undefined,
      );
      if (point === THE_STOP) pod.node.onStop(pod.ref.uid, 'app', { afterStop: () => freezeAt(point) });
      else
        proxy.afterWrite.add((write) =>
          isOurs(write) && write.body.includes(point) ? freezeAt(point) : undefined,
        );
      const strategy = { forceRecreate: true, unreadyGracePeriodSeconds: 1 };
      return { pod, request: await submit(pod, { metadata: { name }, strategy }) };
    }),
  );
  await eventually('every crash point', () => {
    assert.deepEqual([...pending], []);
    return true;
  });
  await program.stop('SIGKILL');
  proxy.faults.clear();
  proxy.afterWrite.clear();

  const successor = await start();
  for (const { pod, request } of cases) await assertDoneOnce(pod, request);
  await successor.stop('SIGKILL');
}

async function assertDoneOnce(pod: TestPod, request: TestRequest) {
  await request.succeeds();
  await request.tidied();
  await request.event('Succeeded');
  await pod.backInService();
  assert.equal((await pod.container('app')).restartCount, 1);
  assert.deepEqual(pod.stopped(), ['app']);
  const versions = request.history.versions.map((object) => object.metadata);
  assert.equal(new Set(versions.flatMap(({ annotations }) => annotations?.[UNREADY] ?? [])).size, 1);
  assert.ok(versions.every(({ finalizers = [] }) => new Set(finalizers).size === finalizers.length));
}

export function crashes(scenario: Scenario): void {
  scenario('an operator killed after any write leaves one restart and nothing held', async (fixture) => {
    await new Fixture(fixture.sandbox).use(async (own) => {
      const proxy = await own.startProxy();
      const options = {
        args: [...KINDS, ...SAME_REPLICA],
        env: { KUBECONFIG: proxy.kubeconfig },
      };
      const start = () => own.startOperator(options);
      await crashEverywhere(fixture, { proxy, start, points: OPERATOR_WRITES }, { namespace: own.namespace });
    });
  });

  scenario('an agent killed after any write or the stop leaves one restart', async (fixture) => {
    const [proxy, node] = await Promise.all([fixture.startProxy('agent'), fixture.addNode()]);
    const start = () => fixture.startAgent(node, { env: { KUBECONFIG: proxy.kubeconfig } });
    await crashEverywhere(fixture, { proxy, start, points: AGENT_STEPS }, { node });
  });
}
