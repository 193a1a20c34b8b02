import assert from 'node:assert/strict';
import { model as releaseModel } from '../../src/activities/batch-release/model.js';
import type { ActivityContext } from '../../src/activities/engine/context.js';
import type { Model } from '../../src/activities/engine/model.js';
import { model as opsModel } from '../../src/activities/ops-request/model.js';
import { model as policyModel, releasePolicySteps } from '../../src/activities/release-policy/index.js';
import { modelAt } from '../../src/activities/workload-restart/model.js';
import { Annotation, batchReleases, RELEASE_FINALIZER } from '../../src/api/batch-release/wire.js';
import { containerRecreateRequests, Label } from '../../src/api/container-recreate/wire.js';
import { statefulSets } from '../../src/api/core/apps.js';
import { type ApiResource, type KubeObject, ownedBy } from '../../src/api/core/meta.js';
import { timestamp } from '../../src/api/core/time.js';
import { labelValueOf, NOTHING, WORKS_ON } from '../../src/api/core/works-on.js';
import { Annotation as OpsAnnotation, opsRequests } from '../../src/api/ops-request/wire.js';
import { POLICY_LABEL, POLICY_UID_LABEL, releasePolicies } from '../../src/api/release-policy/wire.js';
import { DEFAULT_SETTINGS } from '../../src/api/settings.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { findOpenReleases } from '../../src/domain/batch-release/neighbours.js';
import { atStage } from '../../src/domain/batch-release/steps/at-stage.js';
import { claim } from '../../src/domain/batch-release/steps/claim.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { namesOf } from '../../src/domain/core/current.js';
import type { StepContext } from '../../src/domain/decision.js';
import { readRequests } from '../../src/domain/ops-request/neighbours.js';
import { listRequests } from '../../src/domain/ops-request/steps/context.js';
import { govern } from '../../src/domain/release-policy/steps/govern.js';
import { advance } from '../../src/domain/workload-restart/steps/advance.js';
import { KubeClient } from '../../src/kube/client.js';
import type { HttpRequest, Transport } from '../../src/kube/transport.js';
import { withKubeBlocksCrds } from '../ops-request/fixture/stand-in.js';
import { simulatedCluster } from '../support/cluster.js';
import { eventually, passes } from '../support/eventually.js';
import { Fixture } from '../support/fixture.js';

const NEIGHBOURS = Array.from({ length: 20 }, (_, index) => `other${index}`);
const DONE = { phase: 'Completed' };

const refTo = (name: string) => ({ apiVersion: 'apps/v1', kind: 'StatefulSet', name });
const on = (name: string) => ({ labels: { [WORKS_ON]: labelValueOf(name) } });

/** No operator runs here, so nothing changes between two passes. */
class Reads extends Fixture {
  /** Resolves once the API server's cache has it too. */
  async put<T extends KubeObject>(
    resource: ApiResource<T>,
    name: string,
    spec: object,
    metadata = {},
    status?: object,
  ) {
    const { namespace } = this;
    const manifest = { metadata: { namespace, name, ...metadata }, spec };
    let object = await this.kube.create(resource, manifest as never);
    if (status) object = await this.patch(resource, name, { status } as never, { subresource: 'status' });
    await this.cached(resource, object);
    return object;
  }

  cached(resource: ApiResource, { metadata: { name, resourceVersion } }: KubeObject) {
    const fields = { 'metadata.name': name };
    return this.kube.list(resource, { namespace: this.namespace, fields, notOlderThan: resourceVersion });
  }

  async workload(name: string, replicas = 0) {
    const labels = { app: name };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'app', image: 'busybox:1.36' }] } };
    const selector = { matchExpressions: [{ key: 'app', operator: 'In', values: [name] }] };
    await this.put(statefulSets, name, { replicas, selector, template, serviceName: name });
    return this.settled(name);
  }

  settled(name: string) {
    return this.until(
      statefulSets,
      name,
      'to be ready',
      ({ metadata, spec, status }) =>
        status?.observedGeneration === metadata.generation &&
        (status?.availableReplicas ?? 0) === spec.replicas,
    );
  }

  release(name: string, workload: string, metadata = {}, status?: object) {
    const releasePlan = { batches: [{ canaryReplicas: '100%' }], enableExtraWorkloadForCanary: false };
    return this.put(batchReleases, name, { workloadRef: refTo(workload), releasePlan }, metadata, status);
  }

  policy(name: string, workload = name, spec = {}) {
    return this.put(releasePolicies, name, { workloadRef: refTo(workload), batches: ['100%'], ...spec });
  }

  operation(name: string, clusterName: string, metadata = {}, phase?: string) {
    const spec = { clusterName, type: 'Stop' };
    return this.put(opsRequests, name, spec, metadata, phase ? { phase, progress: '-/-' } : undefined);
  }

  /** As the operator leaves them, and as it did before it had the label. */
  async addNeighbours() {
    await Promise.all(
      NEIGHBOURS.flatMap((name) => [
        this.workload(name),
        this.policy(name),
        this.release(`${name}-1`, name, { labels: { [POLICY_LABEL]: name } }, DONE),
        this.release(`${name}-2`, name, on(name)),
        this.put(workloadRestarts, name, { workloadRef: refTo(name) }),
        this.put(
          containerRecreateRequests,
          name,
          { podName: name, containers: [{ name: 'app' }] },
          { labels: { [Label.podUid]: name, [Label.active]: 'true' } },
        ),
      ]),
    );
  }

  context<T extends KubeObject>(resource: ApiResource<T>, { metadata }: T, kube = this.kube) {
    return {
      kube,
      resource,
      ref: metadata,
      now: kube.now(),
      settings: DEFAULT_SETTINGS,
      read: () => kube.find(resource, metadata),
      recordEvent: () => Promise.resolve(),
      watchingSince: () => Promise.resolve(0),
      dismissed: new AbortController().signal,
      saw: () => undefined,
    } as unknown as ActivityContext<T>;
  }

  /** Runs a policy's steps until it gives this reason. */
  govern(name: string, reason: string) {
    return eventually(`policy ${name} to say ${reason}`, async () => {
      await releasePolicySteps.govern(this.context(releasePolicies, await this.get(releasePolicies, name)));
      return currentCondition(await this.get(releasePolicies, name))?.reason === reason;
    });
  }

  /** What one pass reads before it writes. */
  async bytes<C extends StepContext, R>(
    model: Model<C, R>,
    rule: (step: C) => unknown,
    resource: ApiResource<C['object']>,
    name: string,
  ) {
    let bytes = 0;
    const json = async (request: HttpRequest) => {
      const answer = await this.kube.request(request);
      bytes += JSON.stringify(answer).length;
      return answer;
    };
    const kube = new KubeClient({ json, now: () => this.kube.now() } as unknown as Transport);
    const object = await kube.get(resource, { namespace: this.namespace, name });
    const [context, state] = [this.context(resource, object, kube), model.load(object)];
    const observed = await model.observe(object, state, context);
    const { now, settings } = context;
    const needs = (changes: unknown[]) => changes.length > 0;
    await rule({ object, state, observed, now, settings, isQuiet: false, needs } as C);
    return bytes;
  }
}

/** The versions of lists gain digits. One neighbour would add 500 bytes or more. */
function assertSame(beside: number, alone: number) {
  assert.ok(Math.abs(beside - alone) < 100, `${alone} bytes alone, and ${beside} beside neighbours`);
}

describe('what a request reads', () => {
  const scenario = (title: string, body: (fixture: Reads) => Promise<void>) =>
    it(title, async () => new Reads(await simulatedCluster()).use(body));

  before(async () => withKubeBlocksCrds(await simulatedCluster()));

  scenario('policies, a restart and a release read no more beside other workloads', async (fixture) => {
    await Promise.all([fixture.workload('web', 1), fixture.workload('db', 1)]);
    await fixture.policy('web');
    await fixture.govern('web', 'UpToDate');
    await Promise.all([fixture.settled('web'), fixture.policy('second', 'web')]);
    await fixture.govern('second', 'DuplicatePolicy');
    await fixture.release('release', 'db', on('db'));
    const running = { phase: 'Running', startTime: timestamp(Date.now() + 60_000), total: 1 };
    await fixture.put(workloadRestarts, 'restart', { workloadRef: refTo('db') }, {}, running);
    const restart: typeof advance = async (step) => {
      const decision = await advance(step);
      assert.equal(decision.changes?.length, 1, 'it gets as far as asking for its pod');
      return decision;
    };
    const measure = () =>
      Promise.all([
        fixture.bytes(policyModel, govern, releasePolicies, 'web'),
        fixture.bytes(policyModel, govern, releasePolicies, 'second'),
        fixture.bytes(modelAt('Running'), restart, workloadRestarts, 'restart'),
        fixture.bytes(releaseModel, atStage('Preparing', claim), batchReleases, 'release'),
      ]);
    const alone = await eventually('a pass of each', measure);
    await fixture.addNeighbours();
    const beside = await measure();
    for (const [index, bytes] of beside.entries()) assertSame(bytes, alone[index]!);
  });

  scenario('a policy at rest does not read its past releases, and still prunes them', async (fixture) => {
    await fixture.workload('web', 1);
    const { metadata } = await fixture.policy('web', 'web', { historyLimit: 3 });
    const past = (number: number, labels = {}) => {
      const marks = {
        labels: { [POLICY_LABEL]: 'web', ...labels },
        ownerReferences: [ownedBy(releasePolicies, metadata)],
      };
      return fixture.release(`web-${number}`, 'web', marks, DONE);
    };
    await fixture.govern('web', 'UpToDate');
    await fixture.settled('web');
    const alone = await fixture.bytes(policyModel, govern, releasePolicies, 'web');
    for (const number of [1, 2, 3]) await past(number);
    for (const number of [4, 5])
      await past(number, { ...on('web').labels, [POLICY_UID_LABEL]: metadata.uid });
    await fixture.govern('web', 'UpToDate');
    assert.deepEqual(namesOf(await fixture.list(batchReleases)), ['web-3', 'web-4', 'web-5']);
    assertSame(await fixture.bytes(policyModel, govern, releasePolicies, 'web'), alone);
  });

  scenario("an operation reads no more beside other Clusters' requests, or ended ones", async (fixture) => {
    await fixture.operation('own', 'db', on('db'));
    const measure = () => fixture.bytes(opsModel, listRequests, opsRequests, 'own');
    const alone = await measure();
    await Promise.all(
      NEIGHBOURS.flatMap((name) => [
        fixture.operation(name, name, on(name), 'Running'),
        fixture.operation(`${name}-past`, 'db', { labels: { [WORKS_ON]: NOTHING } }, 'Succeed'),
      ]),
    );
    assertSame(await measure(), alone);
  });

  scenario(
    'an open release is found with no label, an older one, or a wrong one and a claim',
    async (fixture) => {
      const name = 'w'.repeat(70);
      await fixture.release('labelled', name, on(name));
      await fixture.release('by-hand', name);
      await fixture.release('older', name, { labels: { [POLICY_LABEL]: 'web' } });
      await fixture.release('over', name, {}, DONE);
      await fixture.release('elsewhere', 'db');
      const copied = await fixture.release('copied', name, on('db'));
      const metadata = {
        ...copied.metadata,
        labels: { [POLICY_LABEL]: 'web' },
        annotations: { [Annotation.claim]: JSON.stringify(ownedBy(batchReleases, copied.metadata)) },
      };
      const sought = { namespace: fixture.namespace, name, resource: statefulSets, object: { metadata } };
      const found = await findOpenReleases(fixture.kube, sought);
      assert.deepEqual(namesOf(found).sort(), ['by-hand', 'copied', 'labelled', 'older']);
    },
  );

  scenario(
    'an operation finds requests with no label, those in its queue, and all it depends on',
    async (fixture) => {
      const after = (name: string) => ({ annotations: { [OpsAnnotation.dependsOn]: name } });
      await fixture.operation('unadopted', 'db');
      await fixture.operation('upstreams', 'db', {}, 'Running');
      await fixture.operation('mislabelled', 'db', on('cache'), 'Running');
      await fixture.operation('first', 'cache', on('cache'));
      await fixture.operation('second', 'cache', { ...on('cache'), ...after('first') });
      await fixture.operation('unrelated', 'cache');
      const own = await fixture.operation('own', 'db', { ...on('db'), ...after('second') });
      const annotations = { [OpsAnnotation.queue]: JSON.stringify([{ name: 'mislabelled', type: 'Stop' }]) };
      const cluster = { metadata: { ...own.metadata, name: 'db', annotations }, spec: {} };
      const found = namesOf(await readRequests(fixture.kube, own, cluster));
      assert.deepEqual(found.sort(), ['first', 'mislabelled', 'own', 'second', 'unadopted', 'upstreams']);
    },
  );

  scenario('a field that the CRD does not offer is left out of the selector', async (fixture) => {
    await fixture.release('release', 'web');
    const preferably = { field: 'spec.workloadRef.name', is: 'db' };
    const found = await fixture.kube.list(batchReleases, { namespace: fixture.namespace, preferably });
    assert.deepEqual(namesOf(found), ['release']);
  });

  scenario('the operator labels stored requests, and corrects the labels of a copy', async (fixture) => {
    await fixture.release('over', 'web', {}, DONE);
    await fixture.release('begun', 'web', { finalizers: [RELEASE_FINALIZER] }, { phase: 'Preparing' });
    await fixture.release('copied', 'db', { labels: { [WORKS_ON]: 'web', [POLICY_UID_LABEL]: 'another' } });
    await fixture.operation('over', 'db', {}, 'Succeed');
    await fixture.startOperator({ args: ['--kinds', 'BatchRelease,OpsRequest', '--kubeblocks', 'current'] });
    await passes('the labels', async () => {
      const all = [...(await fixture.list(batchReleases)), ...(await fixture.list(opsRequests))];
      assert.deepEqual(
        all.map(({ metadata }) => metadata.labels),
        [
          { [WORKS_ON]: 'web' },
          { [WORKS_ON]: 'db', [POLICY_UID_LABEL]: NOTHING },
          { [WORKS_ON]: NOTHING },
          { [WORKS_ON]: NOTHING },
        ],
      );
    });
  });
});
