import assert from 'node:assert/strict';
import type { ApiResource, KubeObject } from '../../../src/api/core/meta.js';
import { services } from '../../../src/api/core/objects.js';
import { MINUTE } from '../../../src/api/core/time.js';
import { legacyOpsRequest } from '../../../src/domain/ops-request/lifecycle.js';
import { passes } from '../../support/eventually.js';
import { withTimeSkipping } from '../../support/skipping-temporal.js';
import type { Clock } from '../../support/time-skipping.js';
import { endsAt } from '../fixture/deadline.js';
import type { OpsFixture } from '../fixture/fixture.js';
import { detailsOf, type TestRequest } from '../fixture/request.js';
import {
  behave,
  endJob,
  expand,
  expose,
  having,
  jobsOf,
  type Scenario,
  SINGLE,
  statusOf,
  switchTo,
  withVolume,
} from './helpers.js';
import { REPLICATED } from './jobs.js';

const quotas: ApiResource<KubeObject & { spec: object }> = {
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  plural: 'resourcequotas',
  namespaced: true,
};

/** Resolves to the reason. */
async function failsAt(clock: Clock, dueAt: number, request: TestRequest): Promise<string> {
  await endsAt(clock, dueAt, request, 'Running', 'Failed');
  return request.ends('Failed', 'OpsRequestFailed');
}

/** Each in a namespace that no operator serves, so that only the skipping clock moves its request. */
export function timers(unserved: Scenario): void {
  const scenario = (title: string, body: (fixture: OpsFixture, clock: Clock) => Promise<void>) =>
    unserved(title, (fixture) => withTimeSkipping(fixture.sandbox, (clock) => body(fixture, clock)));

  scenario('A volume that does not grow fails its request after 30 minutes', async (fixture, clock) => {
    const db = await fixture.cluster(having(withVolume()));
    await behave(db, 'tasks', 'hold');
    const request = await db.request(expand('11Gi'));
    await clock.start(legacyOpsRequest, await request.read());
    const dueAt = Date.parse((await statusOf(request)).startTimestamp!) + 30 * MINUTE;
    assert.match(await failsAt(clock, dueAt, request), /PVC\/data-/);
  });

  scenario(
    'A change of type that a quota would refuse fails at once, with no write',
    async (fixture, clock) => {
      const db = await fixture.cluster(
        having({ replicas: 1, services: [{ name: 'vpc', serviceType: 'ClusterIP' }] }),
      );
      const metadata = { namespace: fixture.namespace, name: db.name };
      await fixture.kube.create(quotas, { metadata, spec: { hard: { 'services.loadbalancers': '0' } } });
      // Admission has a cache of its own, which may be behind the quota's status.
      const balancer = { metadata, spec: { type: 'LoadBalancer', ports: [{ port: 80 }] } };
      await passes('the quota to be in effect', () =>
        assert.rejects(fixture.kube.create(services, balancer, { dryRun: 'All' }), /exceeded quota/),
      );

      const request = await db.request(expose({ name: 'vpc', serviceType: 'LoadBalancer' }));
      await clock.start(legacyOpsRequest, await request.read());
      assert.match(await request.refused(), /exceeded quota.*services\.loadbalancers/);
      assert.equal((await db.component()).services?.[0]?.serviceType, 'ClusterIP');
    },
  );

  scenario('A Service that KubeBlocks has not made in 2 minutes is taken back', async (fixture, clock) => {
    const db = await fixture.cluster(SINGLE);
    await behave(db, 'lag', '3600000');
    const request = await db.request(expose({ name: 'node', serviceType: 'NodePort' }));
    await clock.start(legacyOpsRequest, await request.read());
    const dueAt = Date.parse((await statusOf(request)).startTimestamp!) + 2 * MINUTE;
    assert.match(await failsAt(clock, dueAt, request), /has not applied Service .*-main-node in 2m/);
    assert.equal((await db.component()).services, undefined);
  });

  scenario(
    'A Job that completes and moves no role fails its request after 5 minutes',
    async (fixture, clock) => {
      const db = await fixture.cluster(REPLICATED);
      const request = await db.request(switchTo('*'));
      await clock.start(legacyOpsRequest, await request.read());
      await endJob(db, (await jobsOf(db))[0]!, 'Complete');
      // Its next recheck finds the Job ended. A wake would cancel that timer, and the time-skipping server hangs
      // for good if a timer fires during the workflow task that cancels it.
      await clock.advanceTo((await clock.now()) + 3 * MINUTE);
      const ran = detailsOf(await request.read()).find(({ objectKey }) => objectKey?.startsWith('CheckJob/'));
      assert.match(await failsAt(clock, Date.parse(ran!.endTime!) + 5 * MINUTE, request), /did not move/);
    },
  );
}
