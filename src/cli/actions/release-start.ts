import { type BatchRelease, batchReleases, Control, type Style } from '../../api/batch-release/wire.js';
import { canonicalJson, type Change, edit, mark } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import { isStalled } from '../../domain/batch-release/condition.js';
import { readState } from '../../domain/batch-release/status.js';
import { claimantOf } from '../../domain/workloads/claim.js';
import { hasImages, setImages } from '../../domain/workloads/images.js';
import { NOTHING_YET, type Workload } from '../../domain/workloads/workload.js';
import { applyChanges } from '../../kube/changes.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring, retryOnConflict } from '../../kube/errors.js';
import { diff } from '../../kube/merge-patch.js';
import { untilChanged } from '../../kube/until-changed.js';
import { versionsOf, within } from '../follow.js';
import type { Session } from '../session.js';
import { workloadOf } from '../views/release-verbs.js';
import { hasHold, loadTarget } from '../workloads.js';
import { delay, tighten } from './release-interim.js';
import { type Images, trafficMisfit } from './release-plan.js';

// How a version gets its release. The command may be killed after any write, so none needs the next to undo it.

const HELD_WITHIN_MS = 30 * SECOND;
const REPLANNED = [
  Control.change,
  Control.soak,
  Control.batchDeadline,
  Control.onFailure,
  Control.approveAfter,
  Control.abort,
  Control.paused,
];
/** On a release that has an interim plan: the images that it is for. The operator refuses unknown `sandglass.dev/` keys. */
const INTERIM = 'cli.sandglass.dev/interim-plan';

export interface Context {
  session: Session;
  /** The release that the flags describe. It is not stored. */
  wanted: BatchRelease;
  images: Images;
  style?: Style;
  signal: AbortSignal;
}

/** For a workload with no open release. `undefined` if its pods turn out to need none. */
export async function start(context: Context, workload: Workload): Promise<BatchRelease | undefined> {
  const { session, wanted } = context;
  const first = structuredClone(wanted);
  if (!isRolledOut(workload)) {
    // A release would start on the version that is there. That is fine for one that is going out anyway,
    // except in BlueGreen style, which takes no second template.
    const isRolling = !workload.isHeld && !hasHold(workload.resource, workload.object);
    if (!isRolling || context.style === 'BlueGreen') return changeFirst(context, workload);
    delay(first);
    markInterim(first, context);
  }
  const created = await session.submit(batchReleases, first);
  try {
    await whenHeld(context, created);
    await retryOnConflict(() => changeImages(context, created));
  } catch (error) {
    // Deleting a release undoes a hold that has nothing behind it.
    await session.kube.delete(batchReleases, created.metadata);
    throw error;
  }
  return finishReplanning(context, created);
}

/** Gives an open release the next version, and its plan. */
export async function takeOver(context: Context, open: BatchRelease): Promise<BatchRelease> {
  const { kube } = context.session;
  checkTakeOver(open, context);
  await whenHeld(context, open);

  let undo: ReturnType<typeof diff>;
  await retryOnConflict(async () => {
    const latest = await kube.get(batchReleases, open.metadata);
    checkTakeOver(latest, context);
    const prepared = structuredClone(latest);
    prepare(prepared, context, await claimed(latest, kube));
    // Not `applyChanges`, which would overlook a status that has moved on since.
    await kube.patch(batchReleases, latest, diff(latest, prepared) ?? {});
    undo = diff(prepared, latest);
  });
  try {
    await retryOnConflict(() => changeImages(context, open));
  } catch (error) {
    const restore = async (): Promise<unknown> =>
      kube.patch(batchReleases, await kube.get(batchReleases, open.metadata), undo ?? {});
    await ignoring(retryOnConflict(restore), 'NotFound');
    throw error;
  }
  return amend(kube, open, (copy) => {
    // An abort that came in between would take these images for the rejected ones.
    if (readState(copy).record.abort) retry(copy, kube);
    replan(copy, context);
  });
}

/** Replaces an interim plan for these images, which may be left from a command that was killed. */
export function finishReplanning(context: Context, open: BatchRelease): Promise<BatchRelease> {
  return amend(context.session.kube, open, (copy) => {
    if (copy.metadata.annotations?.[INTERIM] === nameOf(context.images)) replan(copy, context);
  });
}

export function isRolledOut({ hasCurrentStatus, formerRevision }: Workload): boolean {
  return hasCurrentStatus && formerRevision === undefined;
}

/** The images go in behind the hold, so that the release never sees the version that was pending. */
async function changeFirst(
  context: Context,
  { resource, object }: Workload,
): Promise<BatchRelease | undefined> {
  const { session, wanted, signal } = context;
  const { kube } = session;
  const load = async (): Promise<Workload> =>
    loadTarget(kube, resource, await kube.get(resource, object.metadata));
  const undo = await retryOnConflict(async () => {
    const workload = await load();
    const to = withImages(workload, workload.isHeld ? [] : workload.pause(), context.images);
    await applyChanges(kube, [{ do: 'update', resource, from: workload.object, to }]);
    return diff(to, workload.object);
  });

  let created: BatchRelease | undefined;
  try {
    let workload = await load();
    const patience = within(HELD_WITHIN_MS, signal);
    while (!workload.hasCurrentStatus && !patience.aborted) {
      await untilChanged(kube, resource, workload.object, SECOND);
      workload = await load();
    }
    // These are the images that every pod has, so a release would wait for ever for others.
    if (isRolledOut(workload)) {
      await retryOnConflict(async () => {
        while (await applyChanges(kube, (await load()).promote()));
      });
      return undefined;
    }
    created = await session.submit(batchReleases, wanted);
    await whenHeld(context, created);
    return created;
  } catch (error) {
    if (created) await kube.delete(batchReleases, created.metadata);
    await retryOnConflict(async () =>
      kube.patch(resource, await kube.get(resource, object.metadata), undo ?? {}),
    );
    throw error;
  }
}

function checkTakeOver(open: BatchRelease, { style, wanted }: Context): void {
  const name = `release/${open.metadata.name}`;
  const { phase, record } = readState(open);
  const own = record.workload?.style;
  if (phase === 'Finalizing')
    throw new Error(`${name} is still finishing. Wait for it with: sandglass status ${name} --watch`);
  if (own && style && style !== own) throw new Error(`${name} is open in ${own} style, which cannot change`);
  if (own === 'BlueGreen' && phase === 'Progressing' && !record.abort)
    throw new Error(`${name} is a BlueGreen release under way. Abort it first`);
  const problem = trafficMisfit(open, wanted);
  if (problem) throw new Error(`${name} ${problem}`);
}

/** What can be written before the template changes. With no version under way, that is everything. */
function prepare(open: BatchRelease, context: Context, workload: Workload): void {
  const { record, condition } = readState(open);
  if (record.abort ?? condition?.reason === 'WaitingForNewRevision') {
    replan(open, context);
    // The return of the rejected template alone would not start it again. A retry brings that back by itself.
    const rejected = withUpdate(workload, workload.restoreTemplate?.(record.abort?.rejected ?? '') ?? []);
    if (rejected && templateOf(rejected) === templateOf(withImages(workload, [], context.images)))
      retry(open, context.session.kube);
    return;
  }
  tighten(open, context.wanted, workload.replicas);
  lowerPartition(open);
  markInterim(open, context);
}

function replan(open: BatchRelease, { wanted: { metadata, spec } }: Context): void {
  const controls = Object.fromEntries(REPLANNED.map((key) => [key, metadata.annotations?.[key]]));
  mark(open, 'annotations', { ...controls, [INTERIM]: undefined });
  // An interim plan has one weight more. With no flags for traffic, the release keeps its own.
  const traffic = metadata.annotations?.[Control.traffic];
  if (traffic) mark(open, 'annotations', { [Control.traffic]: traffic });
  if (open.spec) open.spec.releasePlan.batches = spec?.releasePlan.batches;
  lowerPartition(open);
}

/** A raised partition was an approval of the old version, and removing it would promote this one at once. */
function lowerPartition({ spec }: BatchRelease): void {
  if (spec?.releasePlan.batchPartition !== undefined) spec.releasePlan.batchPartition = 0;
}

function retry(open: BatchRelease, kube: KubeClient): void {
  mark(open, 'annotations', { [Control.retry]: new Date(kube.now()).toISOString() });
}

function markInterim(open: BatchRelease, { images }: Context): void {
  mark(open, 'annotations', { [INTERIM]: nameOf(images) });
}

function nameOf(images: Images): string {
  return [...images]
    .map((entry) => entry.join('='))
    .sort()
    .join(',');
}

/** Edits the latest version, since the operator writes the status all the time. */
async function amend(
  kube: KubeClient,
  { metadata }: BatchRelease,
  mutate: (copy: BatchRelease) => void,
): Promise<BatchRelease> {
  await retryOnConflict(async () =>
    applyChanges(kube, edit(batchReleases, await kube.get(batchReleases, metadata), mutate)),
  );
  return kube.get(batchReleases, metadata);
}

/** Also resolves once the release is past holding, which `claimed` notices. */
async function whenHeld({ session: { kube }, signal }: Context, release: BatchRelease): Promise<void> {
  const patience = within(HELD_WITHIN_MS, signal);
  for await (const { object, isGone } of versionsOf(kube, batchReleases, release, patience)) {
    const { phase, condition } = readState(object);
    if (isGone) throw new Error(`release/${object.metadata.name} ended before the template was changed`);
    if (
      phase !== 'Preparing' ||
      ['WaitingForNewRevision', 'Paused', 'Aborted'].includes(condition?.reason ?? '')
    )
      return;
    if (condition && (isStalled(condition) || condition.reason === 'WorkloadClaimed'))
      throw new Error(condition.message);
  }
  throw new Error('no operator has taken the hold, so nothing was changed. Run sandglass doctor');
}

async function claimed(release: BatchRelease, kube: KubeClient): Promise<Workload> {
  if (['Finalizing', 'Completed'].includes(readState(release).phase))
    throw new Error(`release/${release.metadata.name} ended before the template was changed`);
  const workload = await workloadOf(release, kube);
  if (!workload || claimantOf(workload.object)?.uid !== release.metadata.uid)
    throw new Error('the hold was lost, so nothing was changed');
  return workload;
}

/** In one write with the full hold, since a batch that is open would give the new version to its pods at once. */
async function changeImages(
  { session: { kube }, images }: Context,
  { metadata }: BatchRelease,
): Promise<void> {
  const release = await kube.get(batchReleases, metadata);
  const workload = await claimed(release, kube);
  const { resource, object } = workload;
  if (hasImages(object, images)) return;
  const holding = readState(release).phase === 'Progressing' ? workload.hold(NOTHING_YET) : [];
  await applyChanges(kube, [
    { do: 'update', resource, from: object, to: withImages(workload, holding, images) },
  ]);
}

function withImages(workload: Workload, changes: Change[], images: Images): KubeObject {
  const to = structuredClone(withUpdate(workload, changes) ?? workload.object);
  setImages(to, images);
  return to;
}

/** The workload as these changes would leave it, if they touch it. */
function withUpdate({ object }: Workload, changes: Change[]): KubeObject | undefined {
  return changes.flatMap((change) =>
    change.do === 'update' && change.from.metadata.uid === object.metadata.uid ? change.to : [],
  )[0];
}

/** A stored revision may have a null where the workload has nothing. */
function templateOf(workload: KubeObject): string {
  const { metadata, spec } = (workload as Workload['object']).spec.template;
  return canonicalJson([metadata?.labels, metadata?.annotations, spec]);
}
