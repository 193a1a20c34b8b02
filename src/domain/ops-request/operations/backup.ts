import { isDeleting } from '../../../api/core/meta.js';
import { timestamp } from '../../../api/core/time.js';
import {
  type Backup,
  backupPolicies,
  type BackupPolicy,
  backups,
} from '../../../api/ops-request/kubeblocks.js';
import { Annotation, type FrozenSpec, Label } from '../../../api/ops-request/wire.js';
import type { ObservedState } from '../observed.js';
import { type Outcome, refused } from '../status.js';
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

  check(observed) {
    const { retentionPeriod } = specOf(observed);
    if (retentionPeriod && !RETENTION.test(retentionPeriod)) {
      return refused(
        `${fieldOf(observed)}.retentionPeriod: "${retentionPeriod}" is not a period such as 7d or 1y6mo`,
      );
    }
    return checkNameFitsLabel(observed);
  },

  // A request that this one depends on may be what makes its parent, or its policy.
  async checkAtTurn(observed) {
    const choice = await choose(observed);
    return 'phase' in choice ? choice : undefined;
  },

  async write(observed) {
    if (await findOwn(observed)) return {};
    const choice = await choose(observed);
    if ('phase' in choice) return { outcome: choice };

    const { name, uid } = observed.request.metadata;
    const { backupName, deletionPolicy, retentionPeriod, parentBackupName, parameters } = specOf(observed);
    const { opsName, opsType } = observed.dialect.labels;
    const manifest = {
      metadata: {
        namespace: observed.namespace,
        name: backupName ? backupName : await defaultName(observed),
        labels: {
          [Label.cluster]: observed.clusterName,
          [opsName]: name,
          [opsType]: 'Backup',
          ...observed.dialect.backupLabels,
        },
        annotations: { [Annotation.madeBy]: uid },
      },
      spec: { ...choice, deletionPolicy, retentionPeriod, parentBackupName, parameters },
    };
    return { changes: [{ do: 'create', resource: backups, manifest }] };
  },

  async track(observed) {
    const own = await findOwn(observed);
    if (!own) return { result: { failure: 'The Backup that this request made is gone' } };
    const { phase, failureReason = 'no reason given' } = own.status ?? {};
    if (phase === 'Failed')
      return { result: { failure: `Backup ${own.metadata.name} failed: ${failureReason}` } };
    if (isDeleting(own)) return { result: { failure: 'The Backup that this request made is being deleted' } };
    return phase === 'Completed' ? { result: {} } : backupWait(observed, own);
  },
};

function fieldOf({ dialect }: ObservedState): string {
  return `spec.${dialect.backupField}`;
}

function specOf({ frozenSpec, dialect }: ObservedState): NonNullable<FrozenSpec['backup']> {
  return frozenSpec[dialect.backupField] ?? {};
}

/** An earlier request of the same name may have left one behind. Upstream's have only their age to tell by. */
async function findOwn(observed: ObservedState): Promise<Backup | undefined> {
  const { name, uid, creationTimestamp } = observed.request.metadata;
  return (await observed.owned(backups)).find(({ metadata }) => {
    const maker = metadata.annotations?.[Annotation.madeBy];
    const isUpstreams =
      metadata.labels?.[observed.dialect.labels.opsName] === name &&
      metadata.creationTimestamp >= creationTimestamp;
    return maker === undefined ? isUpstreams : maker === uid;
  });
}

async function defaultName(observed: ObservedState): Promise<string> {
  const name = `backup-${observed.namespace}-${observed.clusterName}-${timestamp(observed.startedAt).replace(/\D/g, '')}`;
  // Another request has started in the same second.
  return (await observed.find(backups, name)) ? `${name}-${observed.shortUid}` : name;
}

async function choose(observed: ObservedState): Promise<Backup['spec'] | Outcome> {
  const field = fieldOf(observed);
  const { backupName, backupMethod, parentBackupName } = specOf(observed);
  if (backupName && (await observed.find(backups, backupName))) {
    return refused(`${field}.backupName: a Backup named ${backupName} exists, and is not this request's`);
  }
  if (parentBackupName) {
    const parent = (await observed.owned(backups)).find(({ metadata }) => metadata.name === parentBackupName);
    if (parent?.status?.phase !== 'Completed') {
      return refused(`${field}.parentBackupName: ${parentBackupName} is no Completed Backup of this Cluster`);
    }
  }

  const policy = await choosePolicy(observed);
  if ('phase' in policy) return policy;
  const backupPolicyName = policy.metadata.name;
  if (policy.status?.phase !== 'Available') {
    return refused(`${field}.backupPolicyName: BackupPolicy ${backupPolicyName} is not Available`);
  }
  const methods = policy.spec.backupMethods ?? [];
  const method = methods.findLast(({ name, snapshotVolumes }) =>
    backupMethod ? name === backupMethod : snapshotVolumes,
  );
  if (method) return { backupPolicyName, backupMethod: method.name };
  const problem = backupMethod ? `has no method ${backupMethod}` : 'has no snapshot method to use by default';
  const known = methods.map(({ name }) => name).join(', ');
  return refused(
    `${field}.backupMethod: BackupPolicy ${backupPolicyName} ${problem}; it has ${known || 'none'}`,
  );
}

async function choosePolicy(observed: ObservedState): Promise<BackupPolicy | Outcome> {
  const field = `${fieldOf(observed)}.backupPolicyName`;
  const name = specOf(observed).backupPolicyName;
  if (name) {
    const policy = await observed.find(backupPolicies, name);
    if (!policy) return refused(`${field}: there is no BackupPolicy ${name}`);
    // The policy chooses the pods, so the request would succeed with a copy of another database.
    const cluster = policy.metadata.labels?.[Label.cluster] ?? observed.clusterName;
    const isForAnother =
      cluster !== observed.clusterName && (await observed.find(observed.dialect.clusters, cluster));
    return isForAnother ? refused(`${field}: BackupPolicy ${name} is for Cluster ${cluster}`) : policy;
  }
  const defaults = (await observed.owned(backupPolicies)).filter(
    ({ metadata }) => metadata.annotations?.[Annotation.defaultPolicy] === 'true',
  );
  if (defaults[0] && defaults.length === 1) return defaults[0];
  return refused(
    `${field} is needed, since Cluster ${observed.clusterName} has ${defaults.length} default policies`,
  );
}
