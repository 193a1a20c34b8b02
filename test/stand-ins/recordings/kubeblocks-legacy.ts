import assert from 'node:assert/strict';
import { pods, services } from '../../../src/api/core/objects.js';
import { volumeClaims } from '../../../src/api/core/storage.js';
import { LEGACY, NEW_VERSION } from '../../ops-request/legacy/catalog.js';
import { clusters, statefulSets, stateMachines } from '../../ops-request/legacy/wire.js';
import { assertClusters, DATA } from './clusters.js';
import type { Observed } from './compact.js';
import { readyPods, type Script } from './script.js';

function cluster(replicas: number, changes: object = {}): object {
  const { apiVersion, kind } = clusters;
  const main = {
    name: 'main',
    componentDefRef: 'plain',
    replicas,
    services: [{ name: 'out', serviceType: 'NodePort' }],
    volumeClaimTemplates: [DATA],
  };
  const spec = { ...LEGACY.clusterSpec, terminationPolicy: 'Delete', componentSpecs: [main], ...changes };
  return { apiVersion, kind, metadata: { name: 'plain' }, spec };
}

function assertSettled(objects: Observed[], phase: string, images: string[]): void {
  assertClusters(objects, { plain: phase }, images.length);
  assert.deepEqual(
    readyPods(objects).map(({ spec }) => spec.containers[0]?.image),
    images,
  );
  for (const { kind, metadata, status } of objects) {
    if (kind !== stateMachines.kind && kind !== statefulSets.kind) continue;
    assert.deepEqual([status?.observedGeneration, status?.replicas], [metadata.generation, images.length]);
  }
}

export const KUBEBLOCKS_LEGACY: Script = {
  upstream: 'kubeblocks-legacy',
  kinds: [clusters, stateMachines, statefulSets, services, volumeClaims, pods],
  steps: [
    {
      name: 'created',
      manifests: () => [cluster(2)],
      assertSettled: (objects) => assertSettled(objects, 'Running', ['busybox:1.36', 'busybox:1.36']),
    },
    {
      name: 'upgraded',
      manifests: () => [cluster(2, { clusterVersionRef: NEW_VERSION })],
      assertSettled: (objects) => assertSettled(objects, 'Running', ['busybox:1.37', 'busybox:1.37']),
    },
    {
      name: 'stopped',
      manifests: () => [cluster(0, { clusterVersionRef: NEW_VERSION })],
      assertSettled: (objects) => assertSettled(objects, 'Stopped', []),
    },
  ],
  read: new RegExp(
    [
      ': exists$',
      'labels.(app.kubernetes.io/(instance|managed-by)|apps.kubeblocks.io/(component-name|vct-name)) ',
      'Pod .*: (labels.controller-revision-hash|spec.image) ',
      'Cluster .*: status.(phase|observedGeneration|components.\\w+.phase) ',
      'ReplicatedStateMachine .*: (annotations.kubeblocks.io/generation|status.(observed|current)Generation) ',
      'Service .*: spec.type',
    ].join('|'),
  ),
  isLeftOut: ({ kind, name }) => kind === 'Service' && name.endsWith('-headless'),
};
