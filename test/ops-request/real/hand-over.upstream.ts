import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually.js';
import { realKubeBlocks, type RealKubeBlocks } from '../../support/kubeblocks.js';
import type { TestCluster } from '../fixture/cluster.js';
import { OpsFixture } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';
import { census, outcomeOf, uidsOf } from '../portable/outcome.js';

const scaleOut = {
  type: 'HorizontalScaling',
  horizontalScaling: [{ componentName: 'main', scaleOut: { replicaChanges: 1 } }],
};

/** A request that is Running and waits for pod 1, and a scale-out that is queued behind it. */
interface Stalled {
  db: TestCluster;
  running: TestRequest;
  queued: TestRequest;
  oldUids: string[];
}

describe("Handing OpsRequests between KubeBlocks' controller and ours", function () {
  let backend: RealKubeBlocks | undefined;
  let fixture: OpsFixture<RealKubeBlocks> | undefined;

  before(async function () {
    backend = await realKubeBlocks(this);
  });

  afterEach(() => fixture?.close());
  after(() => backend?.stop());

  it('we finish what upstream left Running without writing again, and then run its queue', async () => {
    fixture = await new OpsFixture(backend!, 'to-us').open();
    await fixture.backend.restartManager({ operations: true });
    const stalled = await stall(fixture);

    await fixture.backend.restartManager({ operations: false });
    await fixture.startOperator();
    await Promise.all(stalled.map(finish));
  });

  it('upstream finishes what we left Running, runs our queue, and lets the requests be deleted', async () => {
    fixture = await new OpsFixture(backend!, 'to-upstream').open();
    await fixture.backend.restartManager({ operations: false });
    const operator = await fixture.startOperator();
    const stalled = await stall(fixture);

    await operator.stop();
    await fixture.backend.restartManager({ operations: true });
    await Promise.all(stalled.map(finish));
  });
});

/** A Restart of 2 replicas, and a scale-out from 1 to 2. */
function stall(fixture: OpsFixture): Promise<Stalled[]> {
  return Promise.all(
    [2, 1].map(async (replicas) => {
      // With none, upstream's write to the queue would add `resources: {}` and raise the generation.
      const db = await fixture.cluster({
        components: [{ replicas, resources: { requests: { memory: '16Mi' } } }],
      });
      const old = await db.podUids();
      await db.hold(1);
      const running = await (replicas === 2 ? db.restart() : db.request(scaleOut));
      await running.phase('Running');
      await eventually('a new pod', async () => (await db.podUids()).some((uid) => !old.includes(uid)));
      // Upstream would refuse it if its turn came in the moment before the Cluster is Running again.
      const queued = await db.request({ ...scaleOut, preConditionDeadlineSeconds: 120 });
      await queued.queued();
      return { db, running, queued, oldUids: replicas === 2 ? old : [] };
    }),
  );
}

async function finish({ db, running, queued, oldUids }: Stalled): Promise<void> {
  const before = (await running.read()).status!;
  const { generation } = (await db.read()).metadata;
  const [, heldUid] = await db.podUids();
  assert.equal(before.phase, 'Running');
  await db.release(1);

  const { status, pods } = await outcomeOf(running);
  assert.deepEqual(census(pods).slice(0, 2), ['main-0', 'main-1']);
  assert.deepEqual(
    uidsOf(pods).filter((uid) => oldUids.includes(uid)),
    [],
  );
  assert.equal(uidsOf(pods)[1], heldUid);
  assert.equal(status.startTimestamp, before.startTimestamp);
  assert.deepEqual(status.lastConfiguration, before.lastConfiguration);

  assert.deepEqual(census((await outcomeOf(queued)).pods), ['main-0', 'main-1', 'main-2']);
  assert.equal((await db.read()).metadata.generation, generation! + 1, 'only the queued request may write');
  await db.queueIsFree();
  await Promise.all([running.delete(), queued.delete()]);
  await Promise.all([running.gone(), queued.gone()]);
}
