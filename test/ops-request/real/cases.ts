import type { OpsRequest, Spec } from '../../../src/api/ops-request/wire.js';
import { eventually } from '../../support/eventually.js';
import type { TestCluster } from '../fixture/cluster.js';
import type { OpsFixture } from '../fixture/fixture.js';
import { detailsOf } from '../fixture/request.js';

// The requests that are run under both controllers.

const componentName = 'main';
/** Every Cluster has some, or upstream's write to the queue would add `resources: {}` and raise its generation. */
const resources = { requests: { memory: '16Mi' }, limits: { memory: '64Mi' } };
const scaleOut = {
  type: 'HorizontalScaling',
  horizontalScaling: [{ componentName, scaleOut: { replicaChanges: 1 } }],
};
const scaleUp = {
  type: 'VerticalScaling',
  verticalScaling: [{ componentName, limits: { memory: '128Mi' } }],
};

/** An ended request, and its Cluster's spec afterwards. */
export interface Result {
  request: OpsRequest;
  clusterSpec: object;
}

export interface Case {
  /** Each is run in turn on one Cluster. */
  steps: Record<string, (db: TestCluster) => Promise<OpsRequest>>;
  cluster: (fixture: OpsFixture, name: string) => Promise<TestCluster>;
}

const plain: Case['cluster'] = (fixture, name) =>
  fixture.cluster({ metadata: { name }, components: [{ resources }] });

export const CASES: Case[] = [
  {
    cluster: (fixture, name) =>
      fixture.cluster({ metadata: { name }, components: [{ componentDef: 'replicated', resources }] }),
    steps: {
      Switchover: (db) =>
        succeed({
          type: 'Switchover',
          switchover: [{ componentName, instanceName: db.podName(0), candidateName: db.podName(1) }],
        })(db),
    },
  },
  {
    cluster: plain,
    steps: {
      Restart: succeed({ type: 'Restart', restart: [{ componentName }] }),
      Stop: succeed({ type: 'Stop' }),
      Start: succeed({ type: 'Start' }),
    },
  },
  {
    cluster: plain,
    steps: {
      Upgrade: succeed({
        type: 'Upgrade',
        upgrade: { components: [{ componentName, serviceVersion: '1.37.0' }] },
      }),
      VerticalScaling: succeed(scaleUp),
      Expose: succeed({
        type: 'Expose',
        expose: [
          { componentName, switch: 'Enable', services: [{ name: 'inside', serviceType: 'ClusterIP' }] },
        ],
      }),
    },
  },
  {
    cluster: plain,
    steps: {
      'cancelled VerticalScaling': (db) => cancel(db, scaleUp, 1),
      'cancelled HorizontalScaling': (db) => cancel(db, scaleOut, 2),
      HorizontalScaling: succeed(scaleOut),
    },
  },
];

/** The results by the name of each step. */
export async function runCases(fixture: OpsFixture): Promise<Map<string, Result>> {
  const results = new Map<string, Result>();
  await Promise.all(
    CASES.map(async ({ cluster, steps }, index) => {
      const db = await cluster(fixture, `db${index}`);
      for (const [name, step] of Object.entries(steps)) {
        const request = await step(db);
        const { spec } = await atRest(db);
        results.set(name, { request, clusterSpec: spec });
      }
    }),
  );
  return results;
}

function succeed(spec: Spec): (db: TestCluster) => Promise<OpsRequest> {
  return async (db) => (await db.request(spec)).phase('Succeed');
}

/** While it waits for the pod that it reaches first. */
async function cancel(db: TestCluster, spec: Spec, ordinal: number): Promise<OpsRequest> {
  const old = await db.podUids();
  await db.hold(ordinal);
  const request = await db.request(spec);
  await eventually('a new pod', async () => (await db.podUids()).some((uid) => !old.includes(uid)));
  await request.until('to report it', (now) => detailsOf(now).some(({ status }) => status === 'Processing'));
  await request.cancel();
  await request.phase('Cancelling');
  await db.release(ordinal);
  return request.phase('Cancelled');
}

async function atRest(db: TestCluster) {
  await db.queueIsFree();
  return db.until('to be at rest', ({ metadata, status }) => {
    const { phase = '', observedGeneration, upToDate } = status?.components?.main ?? {};
    return ['Running', 'Stopped'].includes(phase) && upToDate && observedGeneration === metadata.generation;
  });
}
