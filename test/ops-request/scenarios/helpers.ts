import assert from 'node:assert/strict';
import type { ObjectMeta } from '../../../src/api/core/meta.js';
import { volumeClaims, volumes } from '../../../src/api/core/storage.js';
import { clusters, type ComponentSpec } from '../../../src/api/ops-request/kubeblocks.js';
import { Annotation, type Spec } from '../../../src/api/ops-request/wire.js';
import { DATA, PREFIX } from '../../../src/sandbox/kubeblocks/behaviour.js';
import type { ClusterOptions, TestCluster } from '../fixture/cluster.js';
import type { Scenario as AnyScenario } from '../fixture/fixture.js';
import type { TestRequest } from '../fixture/request.js';
import type { StandIn } from '../fixture/stand-in.js';

export type Scenario = AnyScenario<StandIn>;

type Behaviour = Partial<Record<'lag' | 'round-up' | 'switchover' | 'tasks', string>>;

export const MAIN = { componentName: 'main' };
export const SINGLE: ClusterOptions = { components: [{ replicas: 1 }] };

export function withVolume(storageClassName = 'sandbox', replicas = 1): ComponentSpec {
  const spec = {
    storageClassName,
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '10Gi' } },
  };
  return { replicas, volumeClaimTemplates: [{ name: 'data', spec }] };
}

export async function behave({ fixture, name }: TestCluster, behaviour: Behaviour): Promise<void> {
  const annotations = Object.fromEntries(
    Object.entries(behaviour).map(([key, value]) => [PREFIX + key, value]),
  );
  await fixture.patch(clusters, name, { metadata: { annotations } });
}

/** Whose data the volume of this claim was filled with, as `<backup>/<pod>`. */
export async function dataIn({ fixture }: TestCluster, claim: string): Promise<string | undefined> {
  const { volumeName } = (await fixture.get(volumeClaims, claim)).spec;
  return (await fixture.kube.get(volumes, { name: volumeName! })).metadata.annotations?.[DATA];
}

export function resize(cpu: string, componentName = 'main'): Spec {
  return { type: 'VerticalScaling', verticalScaling: [{ componentName, requests: { cpu } }] };
}

export function scaleOut(replicaChanges: number, more: object = {}, componentName = 'main'): Spec {
  return {
    type: 'HorizontalScaling',
    horizontalScaling: [{ componentName, scaleOut: { replicaChanges, ...more } }],
  };
}

export function expand(storage: string, name = 'data', componentName = 'main'): Spec {
  return {
    type: 'VolumeExpansion',
    volumeExpansion: [{ componentName, volumeClaimTemplates: [{ name, storage }] }],
  };
}

/** It changes no pod and ends as the Cluster's `tasks` say, so it suits any test of the queue. */
export function reconfigure(componentName = 'main'): Spec {
  const parameters = [{ key: 'max_connections', value: '200' }];
  return { type: 'Reconfiguring', reconfigures: [{ componentName, parameters }] };
}

export function switchOver(db: TestCluster): Spec {
  return {
    type: 'Switchover',
    switchover: [{ ...MAIN, instanceName: db.podName(0), candidateName: db.podName(1) }],
  };
}

export function dependingOn(name: string): Partial<ObjectMeta> {
  return { annotations: { [Annotation.dependsOn]: name } };
}

/** A request that is Running, and stays so until the Cluster's `tasks` change. */
export async function blocker(db: TestCluster, spec?: Partial<Spec>): Promise<TestRequest> {
  await behave(db, { tasks: 'hold' });
  const request = await db.request({ ...reconfigure(), ...spec });
  await request.phase('Running');
  return request;
}

/** A request that has replaced pod 0 of a Cluster of one, and stays Running until that is released. */
export async function stuck(
  db: TestCluster,
  spec?: Spec,
  metadata?: Partial<ObjectMeta>,
): Promise<TestRequest> {
  await db.hold(0);
  const request = await (spec ? db.request(spec, metadata) : db.restart({}, metadata));
  await request.phase('Running');
  await db.phase('Updating');
  return request;
}

/** No version of the Cluster has had another spec, or a queue. */
export async function assertUnwritten(db: TestCluster): Promise<void> {
  await db.until('to be seen as it is', () => true);
  const written = db.versions.filter(
    ({ metadata }) => metadata.generation !== 1 || metadata.annotations?.[Annotation.queue] !== undefined,
  );
  assert.deepEqual(written, []);
}

/** By the versions of their writes, which one etcd orders across objects. */
export function assertStartedAfter(later: TestRequest, earlier: TestRequest): void {
  const started = later.versions.find(({ status }) => status?.startTimestamp);
  const ended = earlier.versions.find(({ status }) => status?.completionTimestamp);
  assert.ok(
    Number(started?.metadata.resourceVersion) > Number(ended?.metadata.resourceVersion),
    `${later.name} did not start after ${earlier.name} had ended`,
  );
}
