import assert from 'node:assert/strict';
import { z } from 'zod';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { customResourceDefinitions, defineCrd } from '../../src/api/crd.js';
import { metricChecks } from '../../src/api/metric-check/wire.js';
import { releasePolicyCrd } from '../../src/api/release-policy/crd.js';
import { statusSchema } from '../../src/api/release-policy/schema.js';
import { releasePolicies, type Spec } from '../../src/api/release-policy/wire.js';
import { staticPodMonitors } from '../../src/api/static-pods/wire.js';
import { workloadRestarts } from '../../src/api/workload-restart/wire.js';
import { currentCondition } from '../../src/domain/conditions.js';
import { messageOf } from '../../src/kube/errors.js';
import { installCrd } from '../../src/operator/install-crd.js';
import { statefulSet } from '../batch-release/fixture/drivers.js';
import { TestWorkload } from '../batch-release/fixture/workload.js';
import { eventually } from '../support/eventually.js';
import type { Fixture, Scenario } from '../support/fixture.js';
import { createCheck, TestPolicy } from './fixture.js';
import { BROKEN, fieldOf, SOUND, specWith } from './specs.js';

/** What a server-side dry run says against it, if anything. */
function refusalOf({ kube, namespace }: Fixture, resource: ApiResource, spec: object, name = 'trial') {
  const manifest = { metadata: { name, namespace: resource.namespaced ? namespace : undefined }, spec };
  return kube.create<KubeObject>(resource, manifest, { dryRun: 'All' }).then(() => undefined, messageOf);
}

export function validation(scenario: Scenario): void {
  scenario('a dry run accepts each sound policy, and names the field of each broken one', async (fixture) => {
    const tried = (more: Partial<Spec>) => refusalOf(fixture, releasePolicies, specWith(more));
    assert.deepEqual((await Promise.all(SOUND.map(tried))).filter(Boolean), []);
    const refusals = await Promise.all(BROKEN.map(tried));
    assert.deepEqual(
      BROKEN.filter((broken, index) => !refusals[index]?.includes(`${fieldOf(broken)}: Invalid value`)),
      [],
    );
  });

  scenario('a dry run refuses what is past a limit of our own kinds', async (fixture) => {
    const { workloadRef } = specWith({});
    const names = (count: number) => Array.from({ length: count }, (_, index) => `n${index}`);
    const monitor = { namespace: 'a', staticPodName: 'a' };
    const selector = (count: number, value: string) =>
      Object.fromEntries(names(count).map((key) => [key, value]));
    const cases: [ApiResource, object, RegExp][] = [
      [releasePolicies, specWith({ batches: Array<number>(1000).fill(1) }), /spec\.batches: Too many.* 999/],
      [releasePolicies, specWith({ checks: names(21) }), /spec\.checks: Too many.* 20/],
      [releasePolicies, specWith({ soak: '1s'.repeat(5001) }), /spec\.soak: Too long.* 10000/],
      [workloadRestarts, { workloadRef, containers: names(201) }, /spec\.containers: Too many.* 200/],
      [workloadRestarts, { workloadRef, checks: names(21) }, /spec\.checks: Too many.* 20/],
      [workloadRestarts, { workloadRef, maxUnavailable: '1000%' }, /spec\.maxUnavailable: .* 100%/],
      [
        staticPodMonitors,
        { ...monitor, nodeSelector: selector(65, 'x') },
        /spec\.nodeSelector: Too many.* 64/,
      ],
      [
        staticPodMonitors,
        { ...monitor, nodeSelector: selector(1, 'x'.repeat(64)) },
        /spec\.nodeSelector\.n0: Too long/,
      ],
    ];
    for (const [resource, spec, says] of cases)
      assert.match((await refusalOf(fixture, resource, spec)) ?? 'accepted', says);
    const forEver = { workloadRef, maxUnavailable: '100%', ttlSecondsAfterFinished: -1 };
    assert.equal(await refusalOf(fixture, workloadRestarts, forEver), undefined);
  });

  scenario(
    'a broken policy that was stored earlier takes a status, a finalizer and a repair',
    async (fixture) => {
      // In a group of its own, since other scenarios need the real CRD meanwhile.
      const resource = { ...releasePolicies, apiVersion: 'earlier.sandglass.dev/v1alpha1' };
      const lax = z.object({}).meta({ 'x-kubernetes-preserve-unknown-fields': true });
      const earlier = defineCrd({ resource, description: '', spec: lax, status: statusSchema, columns: [] });
      const { kube, namespace } = fixture;
      await installCrd(kube, earlier);
      fixture.own(customResourceDefinitions, await kube.get(customResourceDefinitions, earlier.metadata));
      const stored = await Promise.all(
        BROKEN.map((broken, index) =>
          kube.create(resource, { metadata: { namespace, name: `p${index}` }, spec: specWith(broken) }),
        ),
      );
      await installCrd(kube, { ...earlier, spec: { ...releasePolicyCrd.spec, group: earlier.spec.group } });
      await eventually('the rules to be in force', () =>
        refusalOf(fixture, resource, specWith({ soak: '5' })),
      );

      await Promise.all(
        stored.map(async ({ metadata: { name } }) => {
          await fixture.patch(resource, name, { status: { releaseCount: 1 } }, { subresource: 'status' });
          await fixture.patch(resource, name, { metadata: { finalizers: ['sandglass.dev/test'] } });
          await fixture.patch(resource, name, { metadata: { finalizers: [] } });
        }),
      );
      await fixture.patch(resource, 'p0', { spec: { soak: '1m' } });
      await assert.rejects(fixture.patch(resource, 'p0', { spec: { batches: [2, 1] } }), /spec\.batches/);
      await fixture.patch(resource, 'p0', { spec: { batches: [1, 2] } });
    },
  );

  scenario(
    'a policy at rest says which check is missing or unusable, until it is mended',
    async (fixture) => {
      const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 1 });
      const policy = await TestPolicy.create(workload, { checks: ['errors'] });
      const says = (text: RegExp) =>
        policy.until(`to say ${text.source}`, (now) => {
          const { type, reason, message = '' } = currentCondition(now) ?? {};
          return type === 'Stalled' && reason === 'InvalidCheck' && text.test(message);
        });
      await says(/^spec\.checks: MetricCheck errors does not exist/);
      await createCheck(fixture, { query: 'sum(', max: 1 }, 'errors');
      await says(/^spec\.checks: MetricCheck errors cannot be used: .*spec\.query/);
      await fixture.patch(metricChecks, 'errors', { spec: { query: 'vector(1)' } });
      await policy.reason('UpToDate');
    },
  );

  scenario('3,000 unknown annotations make one Event', async (fixture) => {
    const workload = await TestWorkload.create(fixture, statefulSet, { replicas: 0 });
    const annotations = Object.fromEntries(
      Array.from({ length: 3000 }, (_, index) => [`sandglass.dev/a${index}`, '']),
    );
    const { metadata } = await fixture.create(releasePolicies, {
      metadata: { namespace: fixture.namespace, name: 'noisy', annotations },
      spec: specWith({ workloadRef: workload.ref }),
    });
    const { message = '' } = await fixture.event(metadata, 'UnknownAnnotation');
    assert.match(message, /sandglass\.dev\/a0, .* and 2992 more/);
    await fixture.event(metadata, 'UpToDate');
    assert.equal((await fixture.events(metadata, 'UnknownAnnotation')).length, 1);
  });
}
