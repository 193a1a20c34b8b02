import type { Change } from '../../../../api/core/change.js';
import { pods } from '../../../../api/core/objects.js';
import { volumeClaims } from '../../../../api/core/storage.js';
import { nextRecheck } from '../../../core/pod-cause.js';
import type { Scene } from '../../scene.js';
import { stateOfPod } from '../../tasks.js';
import { claimCause, holdUpOf } from '../data-cause.js';
import { newClaimSpec } from '../new-claims.js';
import { type Layout, metadataFor } from './layout.js';
import { type Course, doing, type Patient } from './patient.js';
import { fillVolumes } from './restores.js';
import { sourceOf } from './source.js';

// Where the new volumes of an in-place rebuild come from: empty, or filled from a Backup.

export function throwawayPodName(scene: Scene, { target, index }: Patient): string {
  return `rebuild-${scene.shortUid}-${target.name}-${index}`;
}

/** `undefined` once the new volumes are ready. */
export async function prepareVolumes(
  scene: Scene,
  patient: Patient,
  layout: Layout,
  areBound: boolean,
): Promise<Course | undefined> {
  if (layout.claims.length === 0) return undefined;
  const source = await sourceOf(scene, patient, layout);
  if (typeof source === 'string') return leftAsItIs(patient, source);

  const filled = source?.filled ?? [];
  if (source && filled.length > 0) {
    const filling =
      (await fillVolumes(scene, patient, layout, source)) ?? (await checkPresent(scene, patient, filled));
    if (filling) return filling;
  }
  const empty = layout.claims.filter((claim) => !filled.includes(claim));
  // No job has mounted these, and a volume may be made only for its first pod.
  if (empty.length > 0 || source?.isSnapshot) {
    const consuming = await runThrowawayPod(scene, patient, layout, empty);
    if (consuming) return consuming;
  }
  if (areBound) return undefined;

  const missing = await checkPresent(scene, patient, layout.claims);
  if (missing) return missing;
  for (const { temporaryName } of layout.claims) {
    const claim = await scene.find(volumeClaims, temporaryName);
    if (claim?.status?.phase !== 'Bound') return beingBound(scene, temporaryName);
  }
  return leftAsItIs(patient, 'a new volume has been deleted');
}

export async function beingBound(scene: Scene, claim: string): Promise<Course> {
  const cause = await claimCause(scene, claim);
  const message = `Claim ${claim} is being bound${cause ? `: ${cause}` : ''}`;
  return { status: 'Processing', message, recheckAt: nextRecheck(scene.startedAt, scene.now) };
}

function leftAsItIs({ name }: Patient, why: string): Course {
  return { status: 'Failed', message: `Pod/${name} is left as it is: ${why}` };
}

/** Read afresh, since the scene may have looked for them before what makes them was done. */
async function checkPresent(
  { reader, namespace }: Scene,
  patient: Patient,
  claims: Layout['claims'],
): Promise<Course | undefined> {
  for (const { temporaryName: name } of claims)
    if (!(await reader.find(volumeClaims, { namespace, name })))
      return leftAsItIs(patient, `claim ${name} is missing`);
  return undefined;
}

/** It mounts every new claim, so that all their volumes are made where the pod can run. */
async function runThrowawayPod(
  scene: Scene,
  patient: Patient,
  { instance, claims, scheduling }: Layout,
  empty: Layout['claims'],
): Promise<Course | undefined> {
  const name = throwawayPodName(scene, patient);
  const pod = await scene.find(pods, name);
  if (pod) {
    const state = await stateOfPod(scene.reader, pod);
    if (state.status !== 'Processing') return state.status === 'Succeed' ? undefined : state;
    const message = (await holdUpOf(scene, pod)) ?? state.message;
    return {
      ...state,
      message,
      recheckAt: nextRecheck(Date.parse(pod.metadata.creationTimestamp), scene.now),
    };
  }

  const changes: Change[] = [];
  for (const { template, temporaryName } of empty) {
    if (await scene.find(volumeClaims, temporaryName)) continue;
    const manifest = {
      metadata: { ...metadataFor(scene, temporaryName), annotations: template.annotations },
      spec: await newClaimSpec(scene, patient.target, instance, template),
    };
    changes.push({ do: 'create', resource: volumeClaims, manifest });
  }
  const named = (isBlock: boolean): string[] =>
    claims.flatMap(({ template }) =>
      (template.spec?.volumeMode === 'Block') === isBlock ? template.name : [],
    );
  const container = {
    name: 'rebuild',
    image: scene.settings.kubeblocksToolsImage,
    command: ['sh', '-c', 'true'],
    volumeMounts: named(false).map((volume) => ({ name: volume, mountPath: `/volumes/${volume}` })),
    volumeDevices: named(true).map((volume) => ({ name: volume, devicePath: `/volumes/${volume}` })),
  };
  const spec = {
    ...scheduling,
    restartPolicy: 'Never',
    automountServiceAccountToken: false,
    containers: [container],
    volumes: claims.map(({ template, temporaryName }) => ({
      name: template.name,
      persistentVolumeClaim: { claimName: temporaryName },
    })),
  };
  const manifest = { metadata: metadataFor(scene, name), spec };
  return doing(`Make new volumes for pod ${patient.name}`, [
    ...changes,
    { do: 'create', resource: pods, manifest },
  ]);
}
