import { restores } from '../../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../../api/ops-request/wire.js';
import { isOfEveryPod, volumeSourceOf } from '../backup-contents.js';
import { restoreFailure, restoreWait } from '../data-cause.js';
import { newClaimSpec } from '../new-claims.js';
import { type InPlace, metadataFor } from './layout.js';
import { doing, type RebuildStatus } from './rebuild-target.js';
import { restoreName, type Source, sourceOf, type Stage } from './source.js';

// The two Restores of an in-place rebuild. Each of these resolves to `undefined` once its own has completed.

export function fillVolumes(rebuild: InPlace, source: Source): Promise<RebuildStatus | undefined> {
  const { observed, scheduling } = rebuild;
  return runRestore(rebuild, source, 'preparedata', async () => {
    const volumeClaims: object[] = [];
    for (const { template, temporaryName: name } of source.filled) {
      volumeClaims.push({
        metadata: { name, labels: metadataFor(observed, name).labels, annotations: template.annotations },
        volumeClaimSpec: await newClaimSpec(rebuild, template),
        ...volumeSourceOf(source, template.name),
      });
    }
    const config = { volumeClaimRestorePolicy: 'Serial', schedulingSpec: scheduling, volumeClaims };
    return { prepareDataConfig: { ...ownData(source, rebuild), ...config } };
  });
}

export async function restoreOnceReady(rebuild: InPlace): Promise<RebuildStatus | undefined> {
  const { observed, instance } = rebuild;
  const source = await sourceOf(rebuild);
  if (typeof source === 'string')
    return { status: 'Failed', message: `Pod/${rebuild.name} may lack data: ${source}` };
  if (!source?.needsReadyPod) return undefined;

  const matchLabels = {
    [Label.cluster]: observed.clusterName,
    [Label.component]: instance.member,
    'apps.kubeblocks.io/pod-name': rebuild.name,
  };
  const { volumeMounts } = source.backup.status?.backupMethod?.targetVolumes ?? {};
  const readyConfig = {
    execAction: { target: { podSelector: { matchLabels } } },
    jobAction: { ...ownData(source, rebuild), target: { podSelector: { matchLabels }, volumeMounts } },
    connectionCredential: source.backupTarget.connectionCredential,
  };
  return runRestore(rebuild, source, 'postready', () => Promise.resolve({ readyConfig }));
}

async function runRestore(
  rebuild: InPlace,
  { backup, backupTarget }: Source,
  stage: Stage,
  config: () => Promise<object>,
): Promise<RebuildStatus | undefined> {
  const { observed } = rebuild;
  const name = restoreName(rebuild, stage);
  const restore = await observed.find(restores, name);
  if (restore?.status?.phase === 'Completed') return undefined;
  if (restore?.status?.phase === 'Failed') return { status: 'Failed', message: restoreFailure(restore) };
  if (restore) {
    const { waitingFor, recheckAt } = await restoreWait(observed, restore);
    return { status: 'Processing', message: `Pod/${rebuild.name} waits for ${waitingFor}`, recheckAt };
  }

  const { namespace } = observed;
  const source = { name: backup.metadata.name, namespace, sourceTargetName: backupTarget.name };
  const manifest = {
    metadata: metadataFor(observed, name),
    spec: { backup: source, env: rebuild.entry.restoreEnv, ...(await config()) },
  };
  return doing(`Create Restore ${name}`, [{ do: 'create', resource: restores, manifest }]);
}

/** `OneToOne` would pair by position within the Restore, and so give any one pod the data of the Backup's first. */
function ownData({ backupTarget }: Source, { name }: InPlace): object {
  const policy = { dataRestorePolicy: 'OneToMany', sourceOfOneToMany: { targetPodName: name } };
  return isOfEveryPod(backupTarget) ? { requiredPolicyForAllPodSelection: policy } : {};
}
