import assert from 'node:assert/strict';
import { status as grpc } from '@grpc/grpc-js';
import { readRecord } from '../../src/api/batch-release/record.js';
import { Control, ROLLOUTS_WEBHOOK } from '../../src/api/batch-release/wire.js';
import { refOf } from '../../src/api/core/meta.js';
import { mutatingWebhooks } from '../../src/api/core/objects.js';
import { leases } from '../../src/kube/lease.js';
import { watchingSince } from '../../src/operator/outages.js';
import type { SandboxProcess } from '../../src/sandbox/sandbox.js';
import { SYSTEM_NAMESPACE } from '../../src/sandbox/sandglass.js';
import { looksAgain, pending, releaseWith } from '../batch-release/controls/helpers.js';
import { statefulSet } from '../batch-release/fixture/drivers.js';
import type { TestRelease } from '../batch-release/fixture/release.js';
import { simulatedCluster } from '../support/cluster.js';
import { eventually } from '../support/eventually.js';
import { Fixture, SAME_REPLICA } from '../support/fixture.js';
import { denyingProxy } from './denying-proxy.js';

describe('a soak under a real operator', () => {
  let fixture: Fixture;
  let operator: SandboxProcess;
  let release: TestRelease;
  let address: string;
  let isTemporalDown = false;

  const start = () =>
    fixture.startOperator({
      args: ['--kinds', 'BatchRelease', '--cluster-id', 'test', ...SAME_REPLICA],
      env: { TEMPORAL_ADDRESS: address },
    });
  const soakingSince = async () => readRecord(await release.read())?.clock?.readySince ?? 0;
  const startsAgain = (after: number) =>
    eventually('the soak to start again', async () => (await soakingSince()) >= after);

  before(async () => {
    fixture = await new Fixture(await simulatedCluster()).open();
    // Only the leader's check of Temporal fails, so no step is late, and the Lease alone can tell.
    const denied = { test: (path: string) => isTemporalDown && path.endsWith('/DescribeNamespace') };
    const proxy = await denyingProxy(fixture.sandbox.temporal.address, denied, grpc.UNAVAILABLE);
    fixture.defer(() => proxy.close());
    address = proxy.address;
    operator = await start();
    release = await releaseWith(await pending(fixture, statefulSet), { [Control.soak]: '1h' });
    await eventually('the soak', soakingSince);
  });
  after(() => fixture.close());

  it('goes on through a crash and a restart', async () => {
    const since = await soakingSince();
    await operator.stop('SIGKILL');
    operator = await start();
    await looksAgain(release);
    assert.equal(await soakingSince(), since);
  });

  it('starts again after an outage in which the leader kept the Lease', async () => {
    const lease = { namespace: SYSTEM_NAMESPACE, name: `${fixture.namespace}-test` };
    isTemporalDown = true;
    await eventually(
      'the Lease to show an outage',
      async () => watchingSince(await fixture.kube.get(leases, lease), Date.now()) === undefined,
    );
    isTemporalDown = false;
    await startsAgain(Date.now());
  });

  it('starts again after the release was left to Kruise Rollouts', async () => {
    const configuration = await fixture.kube.create(mutatingWebhooks, {
      metadata: { name: ROLLOUTS_WEBHOOK },
    });
    fixture.own(mutatingWebhooks, configuration);
    await release.event('StandingDown');
    const leftUntil = Date.now();
    await fixture.kube.delete(mutatingWebhooks, refOf(configuration));
    await startsAgain(leftUntil);
  });
});
