import { join } from 'node:path';
import { pino } from 'pino';
import { type ApiResource, keyOf, type KubeObject } from '../../src/api/core/meta.js';
import { storageClasses, volumeClaims } from '../../src/api/core/storage.js';
import { actionSets, clusters, componentDefinitions } from '../../src/api/ops-request/kubeblocks.js';
import { Reflector, type Sink } from '../../src/kube/reflector.js';
import { CATALOG, EXPANDABLE_CLASS } from '../../src/sandbox/kubeblocks/catalog.js';
import { provisionerOf } from '../../src/sandbox/kubeblocks/provisioner.js';
import { createStores } from '../../src/sandbox/kubeblocks/world.js';
import { findProgram, type Sandbox } from '../../src/sandbox/sandbox.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { addImage } from './images.js';
import {
  areAvailable,
  installCrds,
  pathOf,
  realKubeBlocks,
  type RealKubeBlocks,
  requirePaths,
  runControllers,
} from './kubeblocks.js';

// The real KubeBlocks with its data protection manager, whose path is in KUBEBLOCKS_DATAPROTECTION. The rest is ours:
// - The ComponentDefinition `stored`, whose pods mount the volumes `data` and `logs`.
// - The ActionSets `files` and `dump`, which both save /data/content. The first puts it back before a pod exists,
//   and the second once it runs. Either fails to if the variable BREAK is set.
// - The stand-in's StorageClasses and provisioner, so that each volume is a folder of the host.

const VARIABLE = 'KUBEBLOCKS_DATAPROTECTION';
const TOOLS_IMAGE = 'sandbox.invalid/backup-tools:1';
const apiVersion = 'dataprotection.kubeblocks.io/v1alpha1';

const repositories: ApiResource<KubeObject & { status?: { phase?: string } }> = {
  apiVersion,
  kind: 'BackupRepo',
  plural: 'backuprepos',
  namespaced: false,
};

/** KubeBlocks gives every job this program, to reach the repository with. Ours knows `push - FILE` and `pull FILE -`. */
const DATASAFED = `#!/bin/sh
set -e
folder=$DATASAFED_LOCAL_BACKEND_PATH/$DATASAFED_BACKEND_BASE_PATH
if [ "$1" = pull ]; then exec cat "$folder/$2"; fi
mkdir -p "$folder"
cat >"$folder/$3"
`;

function job(script: string): object {
  const setUp =
    'export PATH="$PATH:$DP_DATASAFED_BIN_PATH" DATASAFED_BACKEND_BASE_PATH="$DP_BACKUP_BASE_PATH"';
  return { image: 'busybox:1.36', command: ['sh', '-ec', `${setUp}; ${script}`], runOnTargetPodNode: true };
}

const SAVE = job(`datasafed push - content </data/content; echo '{"totalSize":"1"}' >"$DP_BACKUP_INFO_FILE"`);
const LOAD = job('test -z "$BREAK"; datasafed pull content - >/data/content');

function actionSet(name: string, restore: object): object {
  const backup = { backupData: { ...SAVE, syncProgress: { enabled: true, intervalSeconds: 1 } } };
  return { apiVersion, kind: 'ActionSet', metadata: { name }, spec: { backupType: 'Full', backup, restore } };
}

const MANIFESTS = [
  ...CATALOG.filter((each) => 'kind' in each && each.kind === storageClasses.kind),
  {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'backup-worker' },
    rules: [
      {
        apiGroups: ['dataprotection.kubeblocks.io'],
        resources: ['backups', 'backups/status'],
        verbs: ['get', 'patch'],
      },
    ],
  },
  {
    apiVersion: componentDefinitions.apiVersion,
    kind: componentDefinitions.kind,
    metadata: {
      name: 'stored',
      annotations: { 'kubeblocks.io/crd-api-version': componentDefinitions.apiVersion },
    },
    spec: {
      serviceVersion: '1.36.0',
      podManagementPolicy: 'Parallel',
      runtime: {
        containers: [
          {
            name: 'app',
            image: 'busybox:1.36',
            volumeMounts: ['data', 'logs'].map((name) => ({ name, mountPath: `/${name}` })),
          },
        ],
      },
    },
  },
  actionSet('files', { prepareData: LOAD }),
  actionSet('dump', { postReady: [{ job: LOAD }] }),
  {
    apiVersion,
    kind: 'StorageProvider',
    metadata: { name: 'folder' },
    spec: {
      persistentVolumeClaimTemplate: JSON.stringify({
        spec: { storageClassName: EXPANDABLE_CLASS, accessModes: ['ReadWriteOnce'] },
      }),
    },
  },
  {
    apiVersion,
    kind: repositories.kind,
    metadata: { name: 'folder', annotations: { 'dataprotection.kubeblocks.io/is-default-repo': 'true' } },
    spec: {
      storageProviderRef: 'folder',
      accessMethod: 'Mount',
      pvReclaimPolicy: 'Retain',
      volumeCapacity: '1Gi',
    },
  },
];

/** For `before` hooks. */
export async function realDataProtection(context: Mocha.Context): Promise<RealKubeBlocks> {
  requirePaths('data protection manager', [VARIABLE]);
  const kubeBlocks = await realKubeBlocks(context);
  const stopProvisioner = startProvisioner(kubeBlocks.sandbox);
  const stop = async () => {
    await stopProvisioner();
    await kubeBlocks.stop();
  };
  try {
    await install(kubeBlocks.sandbox);
  } catch (error) {
    await stop();
    throw error;
  }
  return { ...kubeBlocks, stop };
}

async function install(sandbox: Sandbox): Promise<void> {
  const { kube } = sandbox;
  await Promise.all([
    // The manager does not start without them, though a folder cannot have a snapshot.
    installCrds(sandbox, join(pathOf('KUBEBLOCKS_CRDS'), 'snapshot')),
    addImage(sandbox, TOOLS_IMAGE, {
      programs: { '/bin/kubectl': await findProgram('kubectl') },
      files: {
        '/scripts/datasafed': DATASAFED,
        '/scripts/install-datasafed.sh': '#!/bin/sh\ncp /scripts/datasafed "$1"\n',
      },
    }),
    sandbox.apply(MANIFESTS),
  ]);
  const asDefault = { metadata: { annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } } };
  await kube.patch(storageClasses, await kube.get(storageClasses, { name: EXPANDABLE_CLASS }), asDefault);
  await runControllers(sandbox, 'kubeblocks-dataprotection', pathOf(VARIABLE), {
    args: [],
    env: {
      KUBEBLOCKS_TOOLS_IMAGE: TOOLS_IMAGE,
      DATASAFED_IMAGE: TOOLS_IMAGE,
      WORKER_CLUSTER_ROLE_NAME: 'backup-worker',
    },
    controllers: ['backup', 'backuppolicy', 'backuprepo', 'restore'],
  });
  await waitFor('the definitions to be available', () =>
    areAvailable(sandbox, [componentDefinitions, actionSets]),
  );
  await waitFor('the repository to be ready', async () => {
    const { status } = await kube.get(repositories, { name: 'folder' });
    if (status?.phase !== 'Ready') throw new Error(JSON.stringify(status));
    return true;
  });
}

/** Returns what stops it. */
function startProvisioner({ kube, directory }: Sandbox): () => Promise<unknown> {
  const log = pino({ level: 'silent' });
  const stores = createStores(kube, ({ metadata }, resource) => {
    if (resource === volumeClaims) provisioner.add(keyOf(metadata));
  });
  const provisioner = provisionerOf({ kube, stores, volumeDirectory: join(directory, 'volumes') }, log);
  const abort = new AbortController();
  const watch = <T extends KubeObject>(resource: ApiResource<T>, sink: Sink<T>) =>
    new Reflector({ kube, resource, selection: {}, sink, log }).run(abort.signal);
  const watches = [watch(clusters, stores.clusters), watch(volumeClaims, stores.claims)];
  return () => {
    abort.abort();
    return Promise.all([...watches, provisioner.stop()]);
  };
}
