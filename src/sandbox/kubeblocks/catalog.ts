import type { ApiResource } from '../../api/core/meta.js';
import { storageClasses } from '../../api/core/storage.js';
import { actionSets, componentDefinitions, componentVersions } from './wire.js';

export const PROVISIONER = 'sandbox.sandglass.dev';
export const EXPANDABLE_CLASS = 'sandbox';
export const FIXED_CLASS = 'sandbox-fixed';
export const LATE_CLASS = 'sandbox-late';
/** Its Backups are loaded into the running database. */
export const DUMP = 'dump';

const PLAIN = {
  serviceVersion: '1.36.0',
  runtime: { containers: [{ name: 'app', image: 'busybox:1.36' }] },
  replicasLimit: { minReplicas: 1, maxReplicas: 8 },
  services: [{ name: 'default', spec: { ports: [{ name: 'app', port: 80 }] } }],
};

const REPLICATED = {
  ...PLAIN,
  roles: [
    { name: 'leader', updatePriority: 2 },
    { name: 'follower', updatePriority: 1 },
  ],
  lifecycleActions: { switchover: { exec: { command: ['true'] } } },
};

const RELEASES = ['1.36', '1.37'].map((tag) => ({
  name: tag,
  serviceVersion: `${tag}.0`,
  images: { app: `busybox:${tag}` },
}));

/** What an add-on and a storage driver would install. */
export const CATALOG = [
  manifest(componentDefinitions, { name: 'plain' }, { spec: PLAIN }),
  manifest(componentDefinitions, { name: 'replicated' }, { spec: REPLICATED }),
  manifest(
    componentVersions,
    { name: 'busybox', labels: { plain: 'plain', replicated: 'replicated' } },
    {
      spec: {
        compatibilityRules: [
          { compDefs: ['plain', 'replicated'], releases: RELEASES.map(({ name }) => name) },
        ],
        releases: RELEASES,
      },
    },
  ),
  manifest(
    storageClasses,
    { name: EXPANDABLE_CLASS },
    { provisioner: PROVISIONER, allowVolumeExpansion: true },
  ),
  manifest(storageClasses, { name: FIXED_CLASS }, { provisioner: PROVISIONER }),
  manifest(
    storageClasses,
    { name: LATE_CLASS },
    { provisioner: PROVISIONER, volumeBindingMode: 'WaitForFirstConsumer' },
  ),
  manifest(
    actionSets,
    { name: DUMP },
    {
      spec: {
        backupType: 'Full',
        restore: { postReady: [{ job: { image: 'busybox:1.36', command: ['true'] } }] },
      },
    },
  ),
];

function manifest({ apiVersion, kind }: ApiResource, metadata: object, rest: object): object {
  return { apiVersion, kind, metadata, ...rest };
}
