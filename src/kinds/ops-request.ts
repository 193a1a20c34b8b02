import { DEFINITION_FINALIZER, opsDefinitions } from '../api/ops-definition/wire.js';
import { clusters } from '../api/ops-request/kubeblocks.js';
import { legacyClusters, legacyRequests } from '../api/ops-request/legacy/kubeblocks.js';
import { GUARD, OPS_FINALIZER, opsRequests } from '../api/ops-request/wire.js';
import { allow, allowClusterWide } from './access.js';
import { defineKind, type Descriptor } from './descriptor.js';

const APPS = 'apps.kubeblocks.io';
const DATA_PROTECTION = 'dataprotection.kubeblocks.io';
const OPERATIONS = 'operations.kubeblocks.io';
const WORKLOADS = 'workloads.kubeblocks.io';

const SHARED_RIGHTS = [
  allow('get list watch', 'pods services persistentvolumeclaims'),
  allow('get list watch', 'jobs', 'batch'),
  allowClusterWide('get', 'storageclasses', 'storage.k8s.io'),
  // Only as a dry run, before an Expose.
  allow('create', 'services'),
  // A failing pod that KubeBlocks would not replace with its repair.
  allow('delete', 'pods'),
  // The HA switch.
  allow('get patch', 'configmaps'),
];

/** Before a Restore, to sort the list of pods by which KubeBlocks hands out a Backup's data. */
const SORTING = allow('patch', 'backups/status', DATA_PROTECTION);

const SHARED = {
  shortNames: ['ops'],
  finalizers: [OPS_FINALIZER],
  hasAuthor: true,
  extraRights: {
    // For the requests that run pods, read Secrets or destroy volumes.
    tasks: [
      allow('create patch delete', 'jobs', 'batch'),
      allow('create delete', 'pods'),
      allow('get', 'secrets serviceaccounts'),
      allow('create patch delete', 'persistentvolumeclaims'),
      allowClusterWide('get list patch', 'persistentvolumes'),
      allow('patch', 'instancesets', WORKLOADS),
      allow('create', 'clusters', APPS),
      SORTING,
    ],
    // Outside `--namespaces`, where `--allow-references` leads. The last is for KubeBlocks' own namespace.
    'outside.backups': [allow('get', 'backups', DATA_PROTECTION)],
    'outside.restores': [SORTING],
    'outside.exec': [allow('get list create delete', 'pods'), allow('list', 'events')],
  },
  policies: [
    {
      name: GUARD,
      type: 'validating',
      file: 'tasks-need-pod-rights',
      value: 'tasksNeedPodRights',
      isRequired: true,
      loss: 'Custom and DataScript requests are refused',
    },
  ],
  workflow: 'ops-request',
  unstick: async () => (await import('../cli/unstick/ops-request.js')).operationRescue,
} satisfies Partial<Descriptor>;

const current = defineKind({
  ...SHARED,
  resource: opsRequests,
  optIn: '--kubeblocks current',
  targets: [clusters],
  rights: [
    allow('get list watch patch delete', 'opsrequests', OPERATIONS),
    allow('patch', 'opsrequests/status', OPERATIONS),
    // To own what a request creates.
    allow('update', 'opsrequests/finalizers', OPERATIONS),
    allow('get list watch patch', 'clusters', APPS),
    allow('get list watch', 'components', APPS),
    allowClusterWide('get list watch', 'componentdefinitions componentversions shardingdefinitions', APPS),
    allow('get', 'instancesets', WORKLOADS),
    allow('get list watch create', 'backups restores', DATA_PROTECTION),
    allow('get list', 'backuppolicies', DATA_PROTECTION),
    allowClusterWide('get list', 'actionsets', DATA_PROTECTION),
    allow('get list watch create', 'parameters', 'parameters.kubeblocks.io'),
    ...SHARED_RIGHTS,
  ],
  operator: async () => ({
    routes: (await import('../watchers/ops-request.js')).opsRequestRoutes,
    steps: (await import('../activities/ops-request/index.js')).opsRequestSteps,
    janitor: (await import('../janitor/ops-request.js')).opsRequestJanitor,
  }),
  view: async () => (await import('../cli/views/ops-request.js')).operationView,
  doctor: async () => (await import('../cli/doctor/ops-request.js')).operationChecks,
  demo: async () => (await import('../cli/demo/ops-request.js')).opsRequestExamples,
});

const definition = defineKind({
  resource: opsDefinitions,
  name: current.name,
  optIn: current.optIn,
  finalizers: [DEFINITION_FINALIZER],
  rights: [
    allowClusterWide('get list watch patch', 'opsdefinitions', OPERATIONS),
    allowClusterWide('patch', 'opsdefinitions/status', OPERATIONS),
  ],
  workflow: 'ops-definition',
  operator: async () => ({
    routes: (await import('../watchers/ops-definition.js')).opsDefinitionRoutes,
    steps: (await import('../activities/ops-definition/index.js')).opsDefinitionSteps,
  }),
});

const legacy = defineKind({
  ...SHARED,
  resource: legacyRequests,
  variant: 'legacy',
  optIn: '--kubeblocks legacy',
  targets: [legacyClusters],
  rights: [
    allow('get list watch patch delete', 'opsrequests', APPS),
    allow('patch', 'opsrequests/status', APPS),
    allow('update', 'opsrequests/finalizers', APPS),
    allow('get list watch patch', 'clusters configurations', APPS),
    allowClusterWide('get', 'clusterdefinitions clusterversions', APPS),
    allow('get list watch patch', 'replicatedstatemachines', WORKLOADS),
    allow('get list watch patch', 'statefulsets deployments', 'apps'),
    allow('get list watch create', 'backups', DATA_PROTECTION),
    allow('get list', 'backuppolicies', DATA_PROTECTION),
    ...SHARED_RIGHTS,
  ],
  operator: async () => ({
    routes: (await import('../watchers/ops-request.js')).legacyOpsRequestRoutes,
    steps: (await import('../activities/ops-request/index.js')).legacyOpsRequestSteps,
    janitor: (await import('../janitor/ops-request.js')).legacyOpsRequestJanitor,
  }),
  view: async () => (await import('../cli/views/ops-request.js')).legacyOperationView,
  doctor: async () => (await import('../cli/doctor/ops-request.js')).legacyOperationChecks,
});

export default [current, definition, legacy];
