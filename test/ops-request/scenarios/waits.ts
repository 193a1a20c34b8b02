import assert from 'node:assert/strict';
import type { ApiResource } from '../../../src/api/core/meta.js';
import { events, pods, services } from '../../../src/api/core/objects.js';
import { instanceSets } from '../../../src/api/ops-request/kubeblocks.js';
import { summariseOperation } from '../../../src/domain/ops-request/summary.js';
import { PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import type { TestCluster } from '../fixture/cluster.js';
import { detailsOf, type TestRequest } from '../fixture/request.js';
import { behave, MAIN, resize, type Scenario, SINGLE, switchOver } from './helpers.js';

/** The time after which a request asks for the cause of its wait. */
const QUIET_MS = 15_000;

export function waits(scenario: Scenario): void {
  scenario('A wait for a pod passes on the warning of its workload', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await behave(db, { lag: '600000' });
    const restart = await db.restart();
    await restart.phase('Running');
    await warn(db, instanceSets, `${db.name}-main`, 'pods are forbidden: exceeded quota');
    await says(restart, /^Waiting for Pod\/.*: InstanceSet .*: pods are forbidden: exceeded quota$/);
    await restart.event('Waiting');

    await behave(db, { lag: '0' });
    const { status } = await restart.phase('Succeed');
    assert.doesNotMatch(JSON.stringify(status), /Waiting for/);
  });

  scenario("A wait for an address passes on the load balancer's warning", async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    const entry = { ...MAIN, services: [{ name: 'lb', serviceType: 'LoadBalancer' }] };
    const enable = await db.request({ type: 'Expose', expose: [{ ...entry, switch: 'Enable' }] });
    await fixture.until(services, `${db.name}-main-lb`, 'to exist', () => true);
    await warn(db, services, `${db.name}-main-lb`, 'no subnet is tagged');
    await says(enable, /to get an address: Service .*: no subnet is tagged$/);

    await db.edit(({ spec }) => (spec.services = undefined));
    assert.match(await enable.ends('Failed', 'OpsRequestFailed'), /Another writer has disabled/);
  });

  scenario('A pod that is only unready is left alone, with what to type', async (fixture) => {
    const db = await fixture.cluster();
    const [uid] = await db.podUids();
    await db.hold(0);
    await fixture.patch(pods, db.podName(0), { metadata: { annotations: { [`${PREFIX}unready`]: 'true' } } });
    await db.phase('Updating');
    const restart = await db.restart({ force: true });
    const command = `kubectl -n ${fixture.namespace} delete pod ${db.podName(0)}`;
    await says(restart, new RegExp(`^Waiting for Pod/${db.podName(0)}: .* is not ready.*${command}$`));
    assert.equal((await db.podUids())[0], uid);
  });

  scenario('A cancelled resize deletes the pod that it has broken', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    fixture.backend.crash(fixture.namespace, db.podName(0));
    const request = await db.request(resize('10m'));
    await db.phase('Failed');
    const [broken] = await db.podUids();
    await request.cancel();
    await fixture.pods.of(broken!).gone();
    await db.release(0);
    await request.ends('Cancelled', 'CancelSucceed');
    assert.match((await request.event('ReplacingPod')).message!, new RegExp(db.podName(0)));
  });

  scenario('A switchover that moves no role says what it waits for, and until when', async (fixture) => {
    const db = await fixture.cluster({ components: [{ componentDef: 'replicated' }] });
    await behave(db, { switchover: 'ignore' });
    const request = await db.request(switchOver(db));
    const waiting = await request.until('to wait', (each) => detailsOf(each)[0]?.message?.includes('until'));
    const { startTime, message } = detailsOf(waiting)[0]!;
    const until = new Date(Date.parse(startTime!) + 300_000).toISOString().replace('.000', '');
    const move = `role leader to move from ${db.podName(0)} to ${db.podName(1)}`;
    assert.equal(message, `The agent has accepted the switchover. Waiting until ${until} for ${move}`);
  });

  scenario('A request outlasts a Cluster that is Updating for a moment', async (fixture) => {
    const db = await fixture.cluster(SINGLE);
    await db.hold(1);
    await db.edit(({ spec }) => (spec.componentSpecs![0]!.replicas = 2));
    await db.phase('Updating');
    // The request waits only 10 s, which is too little for a pod that has yet to be scheduled and started.
    await fixture.until(pods, db.podName(1), 'to start', ({ status }) => status?.phase === 'Running');
    const restart = await db.restart();
    await says(restart, /^Waiting for Cluster .* to be Running/);
    await db.release(1);
    await restart.phase('Succeed');
  });
}

function says(request: TestRequest, pattern: RegExp) {
  return request.until(
    `to say ${pattern}`,
    (each) => pattern.test(summariseOperation(each).message ?? ''),
    QUIET_MS,
  );
}

async function warn(
  { fixture }: TestCluster,
  { apiVersion, kind }: ApiResource,
  name: string,
  message: string,
) {
  const { kube, namespace } = fixture;
  await kube.create(events, {
    metadata: { namespace, name: `${name}.warning` },
    involvedObject: { apiVersion, kind, namespace, name },
    type: 'Warning',
    reason: 'Failed',
    message,
  });
}
