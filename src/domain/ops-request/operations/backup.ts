import { isDeleting } from '../../../api/core/meta.js';
import { timestamp } from '../../../api/core/time.js';
import {
  type Backup,
  backupPolicies,
  type BackupPolicy,
  backups,
} from '../../../api/ops-request/kubeblocks.js';
import { Annotation, Label, type Orders } from '../../../api/ops-request/wire.js';
import type { Scene } from '../scene.js';
import { type Ending, refused } from '../status.js';
import { checkNameFitsLabel } from './created.js';
import { backupWait } from './data-cause.js';
import type { Operation } from './operation.js';

const RETENTION = /^(\d+(y|mo|d|h|m))+$/i;

/** KubeBlocks' data protection controller does the work. We ask it with a Backup, which outlives the request. */
export const backup: Operation = {
  field: 'backup',
  isFieldOptional: true,
  startCondition: { type: 'Backup', reason: 'BackupStarted' },
  clusterPhases: ['Running', 'Updating', 'Abnormal'],
  components: () => [],

  check(scene) {
    const { retentionPeriod } = ordersOf(scene);
    if (retentionPeriod && !RETENTION.test(retentionPeriod)) {
      return refused(
        `${fieldOf(scene)}.retentionPeriod: "${retentionPeriod}" is not a period such as 7d or 1y6mo`,
      );
    }
    return checkNameFitsLabel(scene);
  },

  // A request that this one depends on may be what makes its parent, or its policy.
  async checkAtTurn(scene) {
    const choice = await choose(scene);
    return 'phase' in choice ? choice : undefined;
  },

  async write(scene) {
    if (await findOwn(scene)) return {};
    const choice = await choose(scene);
    if ('phase' in choice) return { ending: choice };

    const { name, uid } = scene.request.metadata;
    const { backupName, deletionPolicy, retentionPeriod, parentBackupName, parameters } = ordersOf(scene);
    const { opsName, opsType } = scene.dialect.labels;
    const manifest = {
      metadata: {
        namespace: scene.namespace,
        name: backupName ? backupName : await defaultName(scene),
        labels: {
          [Label.cluster]: scene.clusterName,
          [opsName]: name,
          [opsType]: 'Backup',
          ...scene.dialect.backupLabels,
        },
        annotations: { [Annotation.madeBy]: uid },
      },
      spec: { ...choice, deletionPolicy, retentionPeriod, parentBackupName, parameters },
    };
    return { changes: [{ do: 'create', resource: backups, manifest }] };
  },

  async track(scene) {
    const own = await findOwn(scene);
    if (!own) return { verdict: { failure: 'The Backup that this request made is gone' } };
    const { phase, failureReason = 'no reason given' } = own.status ?? {};
    if (phase === 'Failed')
      return { verdict: { failure: `Backup ${own.metadata.name} failed: ${failureReason}` } };
    if (isDeleting(own))
      return { verdict: { failure: 'The Backup that this request made is being deleted' } };
    return phase === 'Completed' ? { verdict: {} } : backupWait(scene, own);
  },
};

function fieldOf({ dialect }: Scene): string {
  return `spec.${dialect.backupField}`;
}

function ordersOf({ orders, dialect }: Scene): NonNullable<Orders['backup']> {
  return orders[dialect.backupField] ?? {};
}

/** An earlier request of the same name may have left one behind. Upstream's have only their age to tell by. */
async function findOwn(scene: Scene): Promise<Backup | undefined> {
  const { name, uid, creationTimestamp } = scene.request.metadata;
  return (await scene.owned(backups)).find(({ metadata }) => {
    const maker = metadata.annotations?.[Annotation.madeBy];
    const isUpstreams =
      metadata.labels?.[scene.dialect.labels.opsName] === name &&
      metadata.creationTimestamp >= creationTimestamp;
    return maker === undefined ? isUpstreams : maker === uid;
  });
}

async function defaultName(scene: Scene): Promise<string> {
  const name = `backup-${scene.namespace}-${scene.clusterName}-${timestamp(scene.startedAt).replace(/\D/g, '')}`;
  // Another request has started in the same second.
  return (await scene.find(backups, name)) ? `${name}-${scene.request.metadata.uid.slice(0, 8)}` : name;
}

async function choose(scene: Scene): Promise<Backup['spec'] | Ending> {
  const { backupName, backupMethod, parentBackupName } = ordersOf(scene);
  if (backupName && (await scene.find(backups, backupName))) {
    return refused(
      `${fieldOf(scene)}.backupName: a Backup named ${backupName} exists, and is not this request's`,
    );
  }
  if (parentBackupName) {
    const parent = (await scene.owned(backups)).find(({ metadata }) => metadata.name === parentBackupName);
    if (parent?.status?.phase !== 'Completed') {
      return refused(
        `${fieldOf(scene)}.parentBackupName: ${parentBackupName} is no Completed Backup of this Cluster`,
      );
    }
  }

  const policy = await choosePolicy(scene);
  if ('phase' in policy) return policy;
  const backupPolicyName = policy.metadata.name;
  if (policy.status?.phase !== 'Available') {
    return refused(`${fieldOf(scene)}.backupPolicyName: BackupPolicy ${backupPolicyName} is not Available`);
  }
  const methods = policy.spec.backupMethods ?? [];
  const method = methods.findLast(({ name, snapshotVolumes }) =>
    backupMethod ? name === backupMethod : snapshotVolumes,
  );
  if (method) return { backupPolicyName, backupMethod: method.name };
  const problem = backupMethod ? `has no method ${backupMethod}` : 'has no snapshot method to use by default';
  const known = methods.map(({ name }) => name).join(', ');
  return refused(
    `${fieldOf(scene)}.backupMethod: BackupPolicy ${backupPolicyName} ${problem}; it has ${known || 'none'}`,
  );
}

async function choosePolicy(scene: Scene): Promise<BackupPolicy | Ending> {
  const field = `${fieldOf(scene)}.backupPolicyName`;
  const name = ordersOf(scene).backupPolicyName;
  if (name) {
    const policy = await scene.find(backupPolicies, name);
    if (!policy) return refused(`${field}: there is no BackupPolicy ${name}`);
    // The policy chooses the pods, so the request would succeed with a copy of another database.
    const cluster = policy.metadata.labels?.[Label.cluster] ?? scene.clusterName;
    const isForAnother = cluster !== scene.clusterName && (await scene.find(scene.dialect.clusters, cluster));
    return isForAnother ? refused(`${field}: BackupPolicy ${name} is for Cluster ${cluster}`) : policy;
  }
  const defaults = (await scene.owned(backupPolicies)).filter(
    ({ metadata }) => metadata.annotations?.[Annotation.defaultPolicy] === 'true',
  );
  if (defaults[0] && defaults.length === 1) return defaults[0];
  return refused(
    `${field} is needed, since Cluster ${scene.clusterName} has ${defaults.length} default policies`,
  );
}
