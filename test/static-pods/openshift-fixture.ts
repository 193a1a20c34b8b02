import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { type ApiResource, type KubeObject, refOf } from '../../src/api/core/meta.js';
import { clusterOperators } from '../../src/api/static-pods/wire.js';
import { OPENSHIFT_TARGETS } from '../../src/domain/static-pods/kinds.js';
import type { Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Fixture } from '../support/fixture.js';
import { type PodsByNode, StaticPod, Subject } from './fixture.js';

const UPSTREAM_FILES: Record<string, string | undefined> = {
  ClusterOperator: '0000_00_cluster-version-operator_01_clusteroperators.crd.yaml',
  KubeAPIServer: '0000_20_kube-apiserver_01_kubeapiservers-Default.crd.yaml',
};
const crds: ApiResource = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

/** Resolves to a function that removes the CRDs again. */
export async function installOpenShift(sandbox: Sandbox): Promise<() => Promise<void>> {
  const resources = [clusterOperators, ...OPENSHIFT_TARGETS.map(({ kind }) => kind.resource)];
  const [installed] = await Promise.all([
    Promise.all(resources.map(async (resource) => sandbox.apply(await crdOf(resource)))),
    ...OPENSHIFT_TARGETS.map(({ namespace }) => sandbox.createNamespace(namespace)),
  ]);
  const remove = async (crd: KubeObject) => {
    await sandbox.kube.delete(crds, refOf(crd));
    await waitFor(`${crd.metadata.name} to go`, async () => !(await sandbox.kube.find(crds, crd.metadata)));
  };
  return async () => {
    await Promise.all(installed.flat().map(remove));
  };
}

async function crdOf({ apiVersion, kind, plural }: ApiResource): Promise<string | object[]> {
  const [folder, file] = [process.env.UPSTREAM_CRDS, UPSTREAM_FILES[kind]];
  if (folder && file) return readFile(join(folder, 'openshift', file), 'utf8');
  const [group = '', name] = apiVersion.split('/');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const versions = [{ name, served: true, storage: true, subresources: { status: {} }, schema }];
  const spec = { group, scope: 'Cluster', names: { kind, plural }, versions };
  return [{ apiVersion: crds.apiVersion, kind: crds.kind, metadata: { name: `${plural}.${group}` }, spec }];
}

/** The `cluster` object of a kind, which lists its nodes in the order given. */
export async function openShiftTarget(fixture: Fixture, kindName: string, on: PodsByNode) {
  const { kind, namespace, staticPodName } = OPENSHIFT_TARGETS.find(
    (each) => each.kind.resource.kind === kindName,
  )!;
  const pod = await StaticPod.create(fixture, staticPodName, on, namespace);
  const created = await fixture.create(kind.resource, {
    metadata: { name: 'cluster' },
    spec: { managementState: 'Managed' },
  });
  const target = new Subject(fixture.sandbox, kind.resource, created);
  const nodeStatuses = Object.keys(on).map((key) => ({ nodeName: pod.node(key) }));
  await target.patch({ status: { nodeStatuses } }, 'status');
  return { kind, pod, target, nodeStatuses };
}
