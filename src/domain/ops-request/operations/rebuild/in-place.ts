import { deletions } from '../../../../api/core/change.js';
import { isDeleting } from '../../../../api/core/meta.js';
import { pods } from '../../../../api/core/objects.js';
import { volumeClaims, volumes } from '../../../../api/core/storage.js';
import { Label } from '../../../../api/ops-request/wire.js';
import { type Outcome, refused } from '../../status.js';
import { isNewPod, judgeNewcomer } from '../../tracking.js';
import { type InPlace, type NewClaim, withLayout } from './layout.js';
import { beingBound, prepareVolumes, throwawayPodName } from './new-data.js';
import { doing, placeOnce, type RebuildStatus, type RebuildTarget } from './rebuild-target.js';
import { restoreOnceReady } from './restores.js';
import { sourceOf } from './source.js';
import { isSwapped, Mark, nextMove, retain, type Swap } from './volume-swap.js';

// The pod keeps its name and gets new volumes. Its old data is destroyed, but only once the new volumes are ready.

export async function checkInPlace(
  rebuild: RebuildTarget,
  all: RebuildTarget[],
): Promise<Outcome | undefined> {
  const names: string[] = [];
  for (const each of all.filter(({ entry }) => entry.inPlace))
    names.push(...((await withLayout(each))?.claims ?? []).map(({ temporaryName }) => temporaryName));
  const clash = names.find((name, index) => names.indexOf(name) < index);
  if (clash)
    return refused(
      `${rebuild.path}: two new volumes would both have the claim ${clash}. Their names are too alike`,
    );
  const inPlace = await withLayout(rebuild);
  const source = inPlace && (await sourceOf(inPlace));
  return typeof source === 'string' ? refused(`${rebuild.path}.backupName: ${source}`) : undefined;
}

export async function trackInPlace(asked: RebuildTarget): Promise<RebuildStatus> {
  const { observed, name, target } = asked;
  const rebuild = await withLayout(asked);
  if (!rebuild)
    return { status: 'Failed', message: `Pod/${name} is no longer an instance of ${target.name}` };

  const found = await Promise.all(rebuild.claims.map((claim) => findSwap(rebuild, claim)));
  const swaps = found.filter((swap) => swap !== undefined);
  if (swaps.every(retain)) {
    const preparing = await prepareVolumes(rebuild, swaps.length === found.length);
    if (preparing) return preparing;
  }
  // Upstream and our first release make none for a claim template that only an instance template has.
  const isShared = ({ template }: NewClaim): boolean =>
    target.spec.volumeClaimTemplates?.some((shared) => shared.name === template.name) ?? false;
  if (rebuild.claims.some((claim, index) => !found[index] && isShared(claim)))
    return { status: 'Failed', message: `A new volume of Pod/${name} has been deleted before it was in use` };

  const move = [...swaps.map(retain), ...swaps.map(nextMove)].find((each) => each !== undefined);
  if (move) return { ...doing(move.summary, move.changes), isMidway: !swaps.every(retain) };
  const binding = swaps.find((swap) => !isSwapped(swap));
  if (binding) return { ...(await beingBound(observed, binding.claimName)), isMidway: true };
  return finish(rebuild, swaps);
}

async function finish(rebuild: InPlace, swaps: Swap[]): Promise<RebuildStatus> {
  const { observed, name, target, instance, targetNodeName } = rebuild;
  const pod = await observed.pod(name);
  if (!pod) return { status: 'Processing', message: `Pod/${name} is being created on its new volumes` };

  const stale = swaps.map(({ newVolume }) => newVolume.metadata.annotations?.[Mark.stalePod]);
  if (stale.includes(pod.metadata.uid) || !isNewPod(observed, pod)) {
    const graceSeconds = observed.request.spec?.force ? 0 : undefined;
    if (isDeleting(pod) && (graceSeconds === undefined || pod.metadata.deletionGracePeriodSeconds === 0))
      return { status: 'Processing', message: `Pod/${name} is going` };
    const placing = await placeOnce(observed, instance.member, { [name]: targetNodeName });
    const deleting = doing(`Delete pod ${name}`, [
      ...placing,
      { do: 'delete', resource: pods, object: pod, graceSeconds },
    ]);
    return { ...deleting, isMidway: true };
  }

  const judgement = await judgeNewcomer(observed, target, pod, 'rebuilt');
  if (judgement.status !== 'Succeed') return judgement;
  const restoring = await restoreOnceReady(rebuild);
  if (restoring) return restoring;
  const throwaway = await observed.find(pods, throwawayPodName(rebuild));
  if (!throwaway || isDeleting(throwaway)) return judgement;
  return doing(`Delete pod ${throwaway.metadata.name}`, deletions(pods, [throwaway]));
}

/** `undefined` while there is no new volume. */
async function findSwap(
  { observed, name, instance }: InPlace,
  { template, temporaryName }: NewClaim,
): Promise<Swap | undefined> {
  const { namespace, request } = observed;
  const claimName = `${template.name}-${name}`;
  const claim = await observed.find(volumeClaims, claimName);
  const temporary = await observed.find(volumeClaims, temporaryName);
  const [marked] = await observed.reader.list(volumes, { labels: { [Mark.temporaryClaim]: temporaryName } });
  // A claim can name any volume. Only a binding makes that volume its own.
  const bound =
    temporary?.status?.phase === 'Bound' && !isDeleting(temporary) ? temporary.spec.volumeName : undefined;
  const newVolume = marked ?? (await observed.find(volumes, bound ?? ''));
  if (!newVolume) return undefined;

  const labels = {
    ...template.labels,
    ...observed.labelsOf(instance.member),
    [Label.claimTemplate]: template.name,
  };
  const oldVolume = await observed.find(volumes, claim?.spec.volumeName ?? '');
  const podUid = (await observed.pod(name))?.metadata.uid;
  const found = { claim, temporary, oldVolume, newVolume, podUid };
  return { request: request.metadata.name, namespace, claimName, temporaryName, template, labels, ...found };
}
