import assert from 'node:assert/strict';
import { deployments } from '../../src/api/core/apps.js';
import { secrets } from '../../src/api/core/objects.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { isPodReady } from '../../src/domain/core/pod.js';
import { livePods, recordPods } from '../batch-release/fixture/recording.js';
import { IMAGE } from '../container-recreate/helpers.js';
import { realCluster } from '../support/cluster.js';
import { eventually, passes } from '../support/eventually.js';
import { Fixture, SAME_REPLICA } from '../support/fixture.js';
import { hasRestarts, KINDS, TestRestart } from './fixture.js';

const name = 'web';
const OPERATOR = { args: [...KINDS, ...SAME_REPLICA, '--lease-duration', '5s'] };

describe('WorkloadRestart on a real node', () => {
  let fixture: Fixture;

  before(async function () {
    const sandbox = await realCluster(this);
    fixture = await new Fixture(sandbox, 'fleet-real-node').open();
    await fixture.startAgent(sandbox.realNode!);
  });
  after(() => fixture.close());

  it('a container whose Secret is gone is said to wait for it, on the restart and on its request', async () => {
    const operator = await fixture.startOperator(OPERATOR);
    const metadata = { namespace: fixture.namespace, name: 'keyed' };
    const labels = { app: metadata.name };
    const secret = await fixture.kube.create(secrets, { metadata });
    const containers = [{ name: 'app', ...IMAGE, envFrom: [{ secretRef: { name: metadata.name } }] }];
    const template = { metadata: { labels }, spec: { containers, automountServiceAccountToken: false } };
    await fixture.create(deployments, { metadata, spec: { selector: { matchLabels: labels }, template } });
    await eventually('a ready pod', () => livePods(fixture, metadata.name).some(isPodReady));
    await fixture.kube.delete(secrets, secret.metadata);

    const ref = { apiVersion: 'apps/v1', kind: 'Deployment', name: metadata.name };
    const restart = await TestRestart.create({ fixture, ref });
    const cause = /secret "keyed" not found/;
    try {
      await restart.until('to give the cause', (now) => cause.test(currentCondition(now)?.message ?? ''));
      await passes('the request to give it', async () => {
        const [request] = await restart.requests();
        assert.match(request?.status?.containerRecreateStates?.[0]?.message ?? '', cause);
        const told = await fixture.events(request!.metadata, 'Waiting');
        assert.match(told.map(({ message }) => message).join(), cause);
      });
    } finally {
      await fixture.clear();
      await operator.stop();
    }
  });

  it('10 pods restart 2 at a time and keep their UIDs, with 8 ready throughout, also when the operator is killed', async () => {
    let operator = await fixture.startOperator(OPERATOR);
    const labels = { app: name };
    // It is not ready at once, so that a pod that is down shows.
    const app = {
      name: 'app',
      ...IMAGE,
      command: ['sh', '-c', 'trap "exit 0" TERM; sleep 1; touch /tmp/up; sleep 3600 & wait'],
      readinessProbe: { exec: { command: ['test', '-e', '/tmp/up'] }, periodSeconds: 1, timeoutSeconds: 30 },
    };
    const template = {
      metadata: { labels },
      spec: { containers: [app], automountServiceAccountToken: false },
    };
    const spec = { replicas: 10, selector: { matchLabels: labels }, template };
    await fixture.create(deployments, { metadata: { namespace: fixture.namespace, name }, spec });
    await eventually('10 ready pods', () => livePods(fixture, name).filter(isPodReady).length === 10);
    const identities = () =>
      livePods(fixture, name)
        .map(({ metadata, status }) => `${metadata.uid} ${status!.podIP!}`)
        .sort();
    const [before, seen] = [identities(), recordPods(fixture, name)];

    const target = { fixture, ref: { apiVersion: 'apps/v1', kind: 'Deployment', name } };
    const restart = await TestRestart.create(target, { maxUnavailable: 2 });
    for (const requested of [3, 7]) {
      await restart.until(`to reach pod ${requested}`, ({ status }) => (status?.requested ?? 0) >= requested);
      await operator.stop('SIGKILL');
      operator = await fixture.startOperator(OPERATOR);
    }
    assert.equal((await restart.reason('Restarted')).restarted, 10);
    await hasRestarts(target, Array<number>(10).fill(1));
    assert.deepEqual([identities(), seen.fewestReady], [before, 8]);
  });
});
