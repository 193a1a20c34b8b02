import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ApiResource } from '../../../../src/api/core/meta.js';
import { storageClasses } from '../../../../src/api/core/storage.js';
import { CATALOG } from '../../../../src/sandbox/kubeblocks/catalog.js';
import { backupPolicies, backups } from '../../../../src/sandbox/kubeblocks/wire.js';
import type { Sandbox } from '../../../../src/sandbox/sandbox.js';
import { catalog, CONFIG_SPECS } from '../catalog.js';
import * as wire from '../wire.js';

export const LEGACY_RESOURCES: ApiResource[] = [
  wire.requests,
  wire.clusters,
  wire.clusterDefinitions,
  wire.clusterVersions,
  wire.configConstraints,
  wire.configurations,
  wire.stateMachines,
  backupPolicies,
  backups,
];

/** What each pod of `replicated` has, for a switchover Job to inherit. */
export const INHERITED = {
  volumes: [
    { name: 'scripts', configMap: { name: 'scripts' } },
    { name: 'scratch', emptyDir: {} },
  ],
  volumeMounts: [
    { name: 'scripts', mountPath: '/scripts' },
    { name: 'scratch', mountPath: '/scratch' },
  ],
  env: [{ name: 'FROM_LEADER', value: 'yes' }],
};

const switchover = (argument: string) => ({
  cmdExecutorConfig: {
    image: 'busybox:1.35',
    command: ['/scripts/switchover'],
    args: [argument],
    env: [
      {
        name: 'PASSWORD',
        valueFrom: { secretKeyRef: { name: '$(CONN_CREDENTIAL_SECRET_NAME)', key: 'password' } },
      },
    ],
  },
  scriptSpecSelectors: [{ name: 'tools' }],
});

const common = { workloadType: 'Stateful', podSpec: { containers: [{ name: 'app' }] } };

const COMPONENT_DEFS = [
  { ...common, name: 'plain', characterType: 'mysql' },
  { ...common, name: 'configured', characterType: 'mongodb', configSpecs: CONFIG_SPECS },
  {
    ...common,
    name: 'replicated',
    workloadType: 'Replication',
    characterType: 'postgresql',
    scriptSpecs: [{ name: 'tools', templateRef: 'scripts', volumeName: 'scripts' }],
    switchoverSpec: { withCandidate: switchover('named'), withoutCandidate: switchover('any') },
  },
];

/** They are upstream's if `UPSTREAM_CRDS` is set, and otherwise have no schema. */
export async function installLegacyCrds(sandbox: Sandbox): Promise<void> {
  await Promise.all(LEGACY_RESOURCES.map(async (resource) => sandbox.apply(await crdOf(resource))));
}

export async function installDefinitions(sandbox: Sandbox): Promise<void> {
  await installLegacyCrds(sandbox);
  await sandbox.apply([
    ...catalog(COMPONENT_DEFS),
    ...CATALOG.filter((each) => 'kind' in each && each.kind === storageClasses.kind),
  ]);
}

async function crdOf({ apiVersion, kind, plural, namespaced }: ApiResource): Promise<string | object[]> {
  const [group = '', name] = apiVersion.split('/');
  const folder = process.env.UPSTREAM_CRDS;
  if (folder) return readFile(join(folder, 'kubeblocks-legacy', `${group}_${plural}.yaml`), 'utf8');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  const spec = {
    group,
    scope: namespaced ? 'Namespaced' : 'Cluster',
    names: { kind, plural },
    versions: [{ name, served: true, storage: true, subresources: { status: {} }, schema }],
  };
  return [
    {
      apiVersion: 'apiextensions.k8s.io/v1',
      kind: 'CustomResourceDefinition',
      metadata: { name: `${plural}.${group}` },
      spec,
    },
  ];
}
