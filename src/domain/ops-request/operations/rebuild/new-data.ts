import type { Change } from '../../../../api/core/change.js';
import { pods } from '../../../../api/core/objects.js';
import { volumeClaims } from '../../../../api/core/storage.js';
import { nextRecheck } from '../../../core/pod-cause.js';
import type { ObservedState } from '../../observed.js';
import { stateOfPod } from '../../tasks.js';
import { claimCause, holdUpOf } from '../data-cause.js';
import { newClaimSpec } from '../new-claims.js';
import { type InPlace, metadataFor, type NewClaim } from './layout.js';
import { doing, type RebuildStatus } from './rebuild-target.js';
import { fillVolumes } from './restores.js';
import { sourceOf } from './source.js';

// Where the new volumes of an in-place rebuild come from: empty, or filled from a Backup.

export function throwawayPodName({ observed, target, index }: InPlace): string {
  return `rebuild-${observed.shortUid}-${target.name}-${index}`;
}

/** `undefined` once the new volumes are ready. */
export async function prepareVolumes(
  rebuild: InPlace,
  areBound: boolean,
): Promise<RebuildStatus | undefined> {
  const { observed, claims } = rebuild;
  if (claims.length === 0) return undefined;
  const source = await sourceOf(rebuild);
  if (typeof source === 'string') return leftAsItIs(rebuild, source);

  const filled = source?.filled ?? [];
  if (source && filled.length > 0) {
    const filling = (await fillVolumes(rebuild, source)) ?? (await checkPresent(rebuild, filled));
    if (filling) return filling;
  }
  const empty = claims.filter((claim) => !filled.includes(claim));
  // No job has mounted these, and a volume may be made only for its first pod.
  if (empty.length > 0 || source?.isSnapshot) {
    const consuming = await runThrowawayPod(rebuild, empty);
    if (consuming) return consuming;
  }
  if (areBound) return undefined;

  const missing = await checkPresent(rebuild, claims);
  if (missing) return missing;
  for (const { temporaryName } of claims) {
    const claim = await observed.find(volumeClaims, temporaryName);
    if (claim?.status?.phase !== 'Bound') return beingBound(observed, temporaryName);
  }
  return leftAsItIs(rebuild, 'a new volume has been deleted');
}

export async function beingBound(observed: ObservedState, claim: string): Promise<RebuildStatus> {
  const cause = await claimCause(observed, claim);
  const message = `Claim ${claim} is being bound${cause ? `: ${cause}` : ''}`;
  return { status: 'Processing', message, recheckAt: nextRecheck(observed.startedAt, observed.now) };
}

function leftAsItIs({ name }: InPlace, why: string): RebuildStatus {
  return { status: 'Failed', message: `Pod/${name} is left as it is: ${why}` };
}

/** Read afresh, since they may have been observed before what makes them was done. */
async function checkPresent(rebuild: InPlace, claims: NewClaim[]): Promise<RebuildStatus | undefined> {
  const { reader, namespace } = rebuild.observed;
  for (const { temporaryName: name } of claims)
    if (!(await reader.find(volumeClaims, { namespace, name })))
      return leftAsItIs(rebuild, `claim ${name} is missing`);
  return undefined;
}

/** It mounts every new claim, so that all their volumes are made where the pod can run. */
async function runThrowawayPod(rebuild: InPlace, empty: NewClaim[]): Promise<RebuildStatus | undefined> {
  const { observed, claims, scheduling } = rebuild;
  const name = throwawayPodName(rebuild);
  const pod = await observed.find(pods, name);
  if (pod) {
    const state = await stateOfPod(observed.reader, pod);
    if (state.status !== 'Processing') return state.status === 'Succeed' ? undefined : state;
    const recheckAt = nextRecheck(Date.parse(pod.metadata.creationTimestamp), observed.now);
    return { ...state, message: (await holdUpOf(observed, pod)) ?? state.message, recheckAt };
  }

  const changes: Change[] = [];
  for (const { template, temporaryName } of empty) {
    if (await observed.find(volumeClaims, temporaryName)) continue;
    const manifest = {
      metadata: { ...metadataFor(observed, temporaryName), annotations: template.annotations },
      spec: await newClaimSpec(rebuild, template),
    };
    changes.push({ do: 'create', resource: volumeClaims, manifest });
  }
  const named = (isBlock: boolean): string[] =>
    claims.flatMap(({ template }) =>
      (template.spec?.volumeMode === 'Block') === isBlock ? template.name : [],
    );
  const container = {
    name: 'rebuild',
    image: observed.settings.kubeblocksToolsImage,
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
  const manifest = { metadata: metadataFor(observed, name), spec };
  changes.push({ do: 'create', resource: pods, manifest });
  return doing(`Make new volumes for pod ${rebuild.name}`, changes);
}
