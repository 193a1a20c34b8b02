import type { Change, Reader } from '../../../src/api/core/change.js';
import type { ApiResource, KubeObject } from '../../../src/api/core/meta.js';
import { pods } from '../../../src/api/core/objects.js';
import { volumeClaims } from '../../../src/api/core/storage.js';
import { actionSets, backups, type Cluster } from '../../../src/api/ops-request/kubeblocks.js';
import { Label, opsRequests } from '../../../src/api/ops-request/wire.js';
import { DEFAULT_SETTINGS } from '../../../src/api/settings.js';
import { ObservedState } from '../../../src/domain/ops-request/observed.js';

// Observed states with no API server, for the rules that move data. The Cluster is `db`, and the Backup `nightly`.

export const UID = '12345678-0000';
export const START = '2030-01-01T00:00:00Z';
export const DATA_MOUNT = { volumeMounts: [{ name: 'data', mountPath: '/data' }] };

export type Stored = KubeObject & { kind: string; involvedObject?: { uid: string }; type?: string };

/** Its UID is its name, and it has the Cluster's label. */
export function stored(
  { kind }: ApiResource,
  name: string,
  rest: object = {},
  metadata: { labels?: object; [key: string]: unknown } = {},
): Stored {
  const labels = { [Label.cluster]: 'db', ...metadata.labels };
  const identity = { namespace: 'shop', name, uid: name, resourceVersion: '1', creationTimestamp: START };
  return { kind, metadata: { ...identity, ...metadata, labels }, ...rest };
}

export function claimTemplate(name: string, storageClassName = 'fast') {
  return { name, spec: { storageClassName, resources: { requests: { storage: '10Gi' } } } };
}

export function pod(name: string, component = 'main'): Stored {
  return stored(pods, name, { spec: { containers: [] } }, { labels: { [Label.component]: component } });
}

export function claim(name: string, spec: object = {}, status: object = {}): Stored {
  return stored(volumeClaims, name, { spec, status });
}

export function target(strategy: string, selectedTargetPods: string[], name?: string) {
  return { name, podSelector: { strategy }, selectedTargetPods };
}

export const ACTION_SETS = Object.entries({
  files: { prepareData: {} },
  dump: { postReady: [{}] },
  none: {},
}).map(([name, restore]) => stored(actionSets, name, { spec: { backupType: 'Full', restore } }));

export const METHODS = {
  files: { actionSetName: 'files', targetVolumes: DATA_MOUNT },
  dump: { actionSetName: 'dump', targetVolumes: DATA_MOUNT },
  snapshot: { snapshotVolumes: true, targetVolumes: { volumes: ['data'] } },
};

/** By default, the files of pod 0. */
export function backup(status: object = {}, metadata?: Parameters<typeof stored>[3]): Stored {
  const usual = { phase: 'Completed', backupMethod: METHODS.files, target: target('Any', ['db-main-0']) };
  return stored(backups, 'nightly', { status: { ...usual, ...status } }, metadata);
}

/** The request has the UID `UID`. `seconds` count from its start. */
export function observedOf(request: object, cluster: object, objects: Stored[], seconds = 0): ObservedState {
  const all = [...ACTION_SETS, ...objects];
  const ofKind = <T extends KubeObject>({ kind }: ApiResource<T>) =>
    all.filter((each) => each.kind === kind) as unknown as (T & Stored)[];
  const reader: Reader = {
    find: (resource, { name }) =>
      Promise.resolve(ofKind(resource).find(({ metadata }) => metadata.name === name)),
    list: (resource, { labels = {}, fields = {} }) =>
      Promise.resolve(
        ofKind(resource).filter(
          ({ metadata, involvedObject, type }) =>
            Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value) &&
            fields['involvedObject.uid'] === involvedObject?.uid &&
            (fields.type ?? type) === type,
        ),
      ),
  };
  return new ObservedState(
    reader,
    {
      ...stored(opsRequests, 'request', request, { uid: UID }),
      apiVersion: opsRequests.apiVersion,
    },
    {
      ...stored(opsRequests, 'db', { spec: {} }, { uid: 'abcdef01-0000' }),
      ...cluster,
    } as unknown as Cluster,
    DEFAULT_SETTINGS,
    Date.parse(START) + seconds * 1000,
  );
}

/** What the changes create, as the API server would get it. */
export function created<T>(changes: Change[] | undefined, { kind }: ApiResource): T[] {
  const manifests = changes?.flatMap((each) =>
    each.do === 'create' && each.resource.kind === kind ? each.manifest : [],
  );
  return JSON.parse(JSON.stringify(manifests ?? [])) as T[];
}
