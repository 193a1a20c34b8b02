import { type Pod, pods } from '../../../src/api/core/objects.js';
import type { ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import { PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import { eventually } from '../../support/eventually.js';
import type { ClusterOptions, TestCluster } from '../fixture/cluster.js';
import type { Scenario as AnyScenario } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';
import { MAIN } from '../scenarios/helpers.js';
import type { LegacyStandIn } from './stand-in/index.js';
import {
  clusters,
  type ExposedService,
  type FileChange,
  type Job,
  jobs,
  type LegacyComponent,
  type LegacyRequest,
  type LegacySpec,
  requests,
  type ScriptSpec,
} from './wire.js';

export { assertUnwritten, expand, MAIN, resize, SINGLE, withVolume } from '../scenarios/helpers.js';

export type Scenario = AnyScenario<LegacyStandIn>;

export function having(
  ...components: (ComponentSpec & Pick<LegacyComponent, 'componentDefRef'>)[]
): ClusterOptions {
  return { components };
}

export async function behave(
  { fixture, name }: TestCluster,
  key: 'lag' | 'round-up' | 'tasks',
  value: string,
): Promise<void> {
  await fixture.patch(clusters, name, { metadata: { annotations: { [PREFIX + key]: value } } });
}

export function scaleTo(replicas: number, componentName = 'main'): LegacySpec {
  return { type: 'HorizontalScaling', horizontalScaling: [{ componentName, replicas }] };
}

export const CONFIGURED = having({ componentDefRef: 'configured', replicas: 1 });
export const PARAMETER = { key: 'my.cnf', parameters: [{ key: 'max_connections', value: '200' }] };
export const CONTENT = { key: 'notes.txt', fileContent: 'new' };

export function reconfigure(changes: Record<string, FileChange>): LegacySpec {
  const items = Object.entries(changes).map(([name, change]) => ({ name, keys: [change] }));
  return { type: 'Reconfiguring', reconfigure: { ...MAIN, configurations: items } };
}

export function expose(...wanted: ExposedService[]): LegacySpec {
  return { type: 'Expose', expose: [{ ...MAIN, services: wanted }] };
}

export function switchTo(instanceName: string, componentName = 'main'): LegacySpec {
  return { type: 'Switchover', switchover: [{ componentName, instanceName }] };
}

export function script(spec?: Partial<ScriptSpec>): LegacySpec {
  return {
    type: 'DataScript',
    scriptSpec: { ...MAIN, image: 'busybox:1.35', script: ['select 1'], ...spec },
  };
}

export async function statusOf({
  fixture,
  name,
}: TestRequest): Promise<NonNullable<LegacyRequest['status']>> {
  return (await fixture.get(requests, name)).status!;
}

/** A Restart that has replaced pod 0 of a Cluster of one, and stays Running until that is released. */
export async function stuck(db: TestCluster): Promise<TestRequest> {
  await db.hold(0);
  const request = await db.restart();
  await request.phase('Running');
  await db.phase('Updating');
  return request;
}

export async function createSecret(
  { fixture }: TestCluster,
  name: string,
  stringData: Record<string, string>,
): Promise<void> {
  await fixture.sandbox.apply([
    { apiVersion: 'v1', kind: 'Secret', metadata: { namespace: fixture.namespace, name }, stringData },
  ]);
}

export function createCredential(db: TestCluster, password = 'secret'): Promise<void> {
  return createSecret(db, `${db.name}-conn-credential`, { username: 'root', password });
}

/** The Cluster's Jobs, once there are at least `count`. */
export function jobsOf({ fixture, name }: TestCluster, count = 1): Promise<Job[]> {
  return eventually(`${count} Jobs of ${name}`, async () => {
    const found = await fixture.list(jobs, { 'app.kubernetes.io/instance': name });
    return found.length >= count ? found : undefined;
  });
}

/** A simulated pod runs until it is told how to end. */
export async function endJob(
  { fixture }: TestCluster,
  { metadata }: Job,
  outcome: 'Complete' | 'Failed',
): Promise<void> {
  const pod = await eventually<Pod>(
    `the pod of ${metadata.name}`,
    async () => (await fixture.list(pods, { 'batch.kubernetes.io/controller-uid': metadata.uid }))[0],
  );
  const annotations = outcome === 'Failed' ? { [`${PREFIX}crash`]: 'true' } : { [`${PREFIX}run-for`]: '1' };
  await fixture.patch(pods, pod.metadata.name, { metadata: { annotations } });
  await fixture.until(jobs, metadata.name, `to be ${outcome}`, ({ status }) =>
    status?.conditions?.some(({ type }) => type === outcome),
  );
}

export function containerOf({ spec }: Job): Pod['spec']['containers'][number] {
  return spec.template.spec!.containers[0]!;
}

/** A reference is given as `<object>/<key>`. */
export function envOf(job: Job): Record<string, string | undefined> {
  return Object.fromEntries(
    (containerOf(job).env ?? []).map(({ name, value, valueFrom }) => {
      const ref = valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef;
      return [name, ref ? `${ref.name}/${ref.key}` : value];
    }),
  );
}
