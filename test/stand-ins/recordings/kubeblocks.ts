import assert from 'node:assert/strict';
import { pods, services } from '../../../src/api/core/objects.js';
import { volumeClaims } from '../../../src/api/core/storage.js';
import { clusters, components, instanceSets } from '../../../src/sandbox/kubeblocks/wire.js';
import { assertClusters, DATA } from './clusters.js';
import { readyPods, type Script } from './script.js';

const RESTART = { 'kubeblocks.io/restart': '2025-01-01T00:00:00Z' };

function cluster(name: string, spec: object): object {
  const { apiVersion, kind } = clusters;
  return { apiVersion, kind, metadata: { name }, spec: { terminationPolicy: 'Delete', ...spec } };
}

function service(name: string, selectors: object): object {
  return { name, serviceName: name, ...selectors, spec: { type: 'ClusterIP', ports: [{ port: 80 }] } };
}

function plain(changes: object): object {
  const main = {
    name: 'main',
    componentDef: 'plain',
    serviceVersion: '1.36.0',
    replicas: 2,
    volumeClaimTemplates: [DATA],
  };
  return cluster('plain', { componentSpecs: [{ ...main, ...changes }] });
}

const OTHERS = [
  cluster('roles', {
    componentSpecs: [{ name: 'main', componentDef: 'replicated', serviceVersion: '1.36.0', replicas: 2 }],
    services: [service('writer', { componentSelector: 'main', roleSelector: 'leader' })],
  }),
  cluster('templates', {
    componentSpecs: [
      {
        name: 'main',
        componentDef: 'plain',
        serviceVersion: '1.36.0',
        replicas: 6,
        instances: [
          { name: 'big', replicas: 2 },
          { name: 'far', replicas: 2, ordinals: { discrete: [9], ranges: [{ start: 4, end: 5 }] } },
          { name: 'one' },
        ],
        offlineInstances: ['templates-main-0', 'templates-main-big-1', 'templates-main-far-4'],
        volumeClaimTemplates: [DATA],
      },
    ],
  }),
  // With no service version, which leaves the choice to KubeBlocks.
  cluster('sharded', {
    shardings: [{ name: 'part', shards: 2, template: { name: 'part', componentDef: 'plain', replicas: 1 } }],
    services: [service('all', { componentSelector: 'part' })],
  }),
];

const RUNNING = { plain: 'Running', roles: 'Running', templates: 'Running', sharded: 'Running' };

/** The claims that the steps make. */
export const CLAIMS = 8;

export const KUBEBLOCKS: Script = {
  upstream: 'kubeblocks',
  kinds: [clusters, components, instanceSets, services, volumeClaims, pods],
  steps: [
    {
      name: 'created',
      manifests: () => [plain({}), ...OTHERS],
      assertSettled(objects) {
        assertClusters(objects, RUNNING, 12);
        assert.equal(
          readyPods(objects).filter(({ metadata }) => metadata.labels?.['kubeblocks.io/role']).length,
          2,
        );
      },
    },
    {
      name: 'restarted and upgraded',
      manifests: () => [plain({ annotations: RESTART, serviceVersion: '1.37.0' })],
      assertSettled(objects) {
        assertClusters(objects, RUNNING, 12);
        const own = readyPods(objects).filter(({ metadata }) => metadata.name.startsWith('plain-'));
        assert.ok(own.every(({ spec }) => spec.containers[0]?.image?.endsWith('1.37')));
      },
    },
    {
      name: 'stopped',
      manifests: () => [plain({ annotations: RESTART, serviceVersion: '1.37.0', stop: true })],
      assertSettled: (objects) => assertClusters(objects, { ...RUNNING, plain: 'Stopped' }, 10),
    },
  ],
  read: new RegExp(
    [
      ': exists$',
      'labels.(app.kubernetes.io/(instance|managed-by)|kubeblocks.io/role) ',
      'labels.apps.kubeblocks.io/(component-name|sharding-name|instance-template|vct-name) ',
      'Pod .*: (annotations.kubeblocks.io/restart |spec.image |spec.ports.kbagent = http$)',
      'Cluster .*: (status.(phase|observedGeneration|components|shardings)|spec.*serviceVersion)',
      'Component .*: (spec.(compDef|serviceVersion)|status.(phase|observedGeneration))',
      'Service .*: spec.type',
    ].join('|'),
  ),
  // A definition's own Services, and the headless ones.
  isLeftOut: ({ kind, owner }) => kind === 'Service' && !owner?.startsWith('Cluster/'),
};
