import { z } from 'zod';
import { parsingOnce } from '../core/annotations.js';
import { measurementSchema } from '../metric-check/measurement.js';
import { routingSchema } from './traffic.js';
import { type BatchRelease, STYLES } from './wire.js';

/** A condition, because a Rollout overwrites any annotation that we put on its release. */
export const RECORD_CONDITION = 'sandglass.dev/Record';

const count = z.int().nonnegative();
const time = z.number();

/** What a fresh run needs and upstream's status has no field for. Revisions are `Workload.revision`s. */
const schema = z.object({
  version: z.literal(1),
  /** What was claimed. Finalising acts on this, whatever the spec says by then. */
  workload: z
    .object({
      apiVersion: z.string(),
      kind: z.string(),
      name: z.string(),
      uid: z.string(),
      style: z.enum(STYLES),
      wasHeld: z.boolean(),
    })
    .optional(),
  /** `batchPartition` has been set, so its absence means promote and not "run every batch". */
  gated: z.boolean().optional(),
  /** The hold was in place before any new revision. */
  waited: z.boolean().optional(),
  stable: z.string().optional(),
  /** The revision being released. */
  revision: z.string().optional(),
  /** The stable images and its own, for a person to read. */
  images: z.object({ from: z.string().optional(), to: z.string() }).optional(),
  /** The batches go back to an earlier revision. */
  rollsBack: z.boolean().optional(),
  rolloutId: z.string().optional(),
  /** Counts the changes of its phase or its reason. */
  transition: count.optional(),
  /** Counts restarts at batch 0, to tell their Events apart. */
  round: count.optional(),
  /** The most that this revision has been allowed at this size. A smaller batch takes nothing back. */
  allowed: z
    .object({ updated: count, asWritten: z.union([count, z.templateLiteral([z.number(), '%'])]).optional() })
    .optional(),
  /** The most updated pods that any batch has allowed, at any size. Those beyond it are replaced. */
  granted: count.optional(),
  /** Pods that were not ready when the release began, and the `placeOf` those that were sick. */
  ailing: z.object({ pods: count, places: z.array(z.string()).optional() }).optional(),
  /** Where the current batch's deadline and soak count from. */
  clock: z
    .object({
      batch: count,
      unreadySince: time.optional(),
      readySince: time.optional(),
      /** The part of the deadline that is used up, while it is not running. */
      spentMs: count.optional(),
      /** The most updated pods that have been available together. */
      best: count.optional(),
      /** The clock has run out and that was seen, so an outage no longer starts it again. */
      missed: z.boolean().optional(),
      soaked: z.boolean().optional(),
      /** The soak up to here has been counted, or taken off for want of results. */
      checkedAt: time.optional(),
    })
    .optional(),
  /** The latest result of each MetricCheck. It outlasts its batch, to stay on show. */
  checks: z.array(measurementSchema).optional(),
  abort: z
    .object({
      cause: z.string(),
      /** How one of its pods had failed. It is empty if none had. */
      evidence: z.string().optional(),
      rejected: z.string().optional(),
      /** The stable template is there because we put it back, and not because the user did. */
      wroteBack: z.boolean().optional(),
      /** We have done that before, so a rejected template that is there again was applied again. */
      rewritten: z.boolean().optional(),
      done: z.boolean().optional(),
    })
    .optional(),
  /** The cause of an abort that a revert of the template has ended. */
  revertedAfter: z.string().optional(),
  /** The time of the last logged action that an abort was put down to, so that no later one is. */
  attributed: z.string().optional(),
  /** The last values seen of the annotations that act when they change. */
  undoSeen: z.string().optional(),
  abortSeen: z.boolean().optional(),
  retrySeen: z.string().optional(),
  /** How often another field manager has undone the hold, or our rules in a `route`. */
  overrides: z
    .object({
      manager: z.string(),
      count,
      generation: count,
      at: time,
      yielded: z.boolean().optional(),
      route: z.string().optional(),
    })
    .optional(),
  /** Why a batch last began outside its window. */
  windowOverride: z.string().optional(),
  routing: routingSchema.optional(),
  ending: z.enum(['Promoted', 'RolledBack', 'Superseded', 'WorkloadGone', 'Deleted']).optional(),
  /** The workload is its own controller's again, so a later hold on it is not ours to undo. */
  handedBack: z.boolean().optional(),
});

export type ReleaseRecord = z.infer<typeof schema>;
export type Ailing = ReleaseRecord['ailing'];
export type ReleaseOutcome = NonNullable<ReleaseRecord['ending']>;

const parse = parsingOnce((json) => schema.safeParse(json).data);

/** `undefined` for a release that upstream began, and for a damaged record. */
export function readRecord({ status }: BatchRelease): ReleaseRecord | undefined {
  const condition = status?.conditions?.find(({ type }) => type === RECORD_CONDITION);
  return condition && parse(condition, condition.message);
}

/** We have written its status, but the record is not there to read. Upstream writes neither condition. */
export function hasLostRecord(release: BatchRelease): boolean {
  const isOurs = release.status?.conditions?.some(
    ({ type }) => type === RECORD_CONDITION || type === 'Stalled',
  );
  return isOurs === true && readRecord(release) === undefined;
}
