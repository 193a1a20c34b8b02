import { restores } from '../../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../../api/ops-request/wire.js';
import type { Scene } from '../../scene.js';
import { isOfEveryPod, volumeSourceOf } from '../backup-contents.js';
import { restoreFailure, restoreWait } from '../data-cause.js';
import { newClaimSpec } from '../new-claims.js';
import { type Layout, metadataFor } from './layout.js';
import { type Course, doing, type Patient } from './patient.js';
import { restoreName, type Source, sourceOf, type Stage } from './source.js';

// The two Restores of an in-place rebuild. Each of these resolves to `undefined` once its own has completed.

export function fillVolumes(
  scene: Scene,
  patient: Patient,
  { instance, scheduling }: Layout,
  source: Source,
): Promise<Course | undefined> {
  return runRestore(scene, patient, source, 'preparedata', async () => {
    const volumeClaims: object[] = [];
    for (const { template, temporaryName: name } of source.filled) {
      volumeClaims.push({
        metadata: { name, labels: metadataFor(scene, name).labels, annotations: template.annotations },
        volumeClaimSpec: await newClaimSpec(scene, patient.target, instance, template),
        ...volumeSourceOf(source, template.name),
      });
    }
    const config = { volumeClaimRestorePolicy: 'Serial', schedulingSpec: scheduling, volumeClaims };
    return { prepareDataConfig: { ...ownData(source, patient), ...config } };
  });
}

export async function restoreOnceReady(
  scene: Scene,
  patient: Patient,
  layout: Layout,
): Promise<Course | undefined> {
  const source = await sourceOf(scene, patient, layout);
  if (typeof source === 'string')
    return { status: 'Failed', message: `Pod/${patient.name} may lack data: ${source}` };
  if (!source?.needsReadyPod) return undefined;

  const matchLabels = {
    [Label.cluster]: scene.clusterName,
    [Label.component]: layout.instance.member,
    'apps.kubeblocks.io/pod-name': patient.name,
  };
  const { volumeMounts } = source.backup.status?.backupMethod?.targetVolumes ?? {};
  const readyConfig = {
    execAction: { target: { podSelector: { matchLabels } } },
    jobAction: { ...ownData(source, patient), target: { podSelector: { matchLabels }, volumeMounts } },
    connectionCredential: source.backupTarget.connectionCredential,
  };
  return runRestore(scene, patient, source, 'postready', () => Promise.resolve({ readyConfig }));
}

async function runRestore(
  scene: Scene,
  patient: Patient,
  { backup, backupTarget }: Source,
  stage: Stage,
  config: () => Promise<object>,
): Promise<Course | undefined> {
  const name = restoreName(scene, patient, stage);
  const restore = await scene.find(restores, name);
  if (restore?.status?.phase === 'Completed') return undefined;
  if (restore?.status?.phase === 'Failed') return { status: 'Failed', message: restoreFailure(restore) };
  if (restore) {
    const { waitingFor, recheckAt } = await restoreWait(scene, restore);
    return { status: 'Processing', message: `Pod/${patient.name} waits for ${waitingFor}`, recheckAt };
  }

  const source = {
    name: backup.metadata.name,
    namespace: scene.namespace,
    sourceTargetName: backupTarget.name,
  };
  const manifest = {
    metadata: metadataFor(scene, name),
    spec: { backup: source, env: patient.entry.restoreEnv, ...(await config()) },
  };
  return doing(`Create Restore ${name}`, [{ do: 'create', resource: restores, manifest }]);
}

/** `OneToOne` would pair by position within the Restore, and so give any one pod the data of the Backup's first. */
function ownData({ backupTarget }: Source, { name }: Patient): object {
  const policy = { dataRestorePolicy: 'OneToMany', sourceOfOneToMany: { targetPodName: name } };
  return isOfEveryPod(backupTarget) ? { requiredPolicyForAllPodSelection: policy } : {};
}
