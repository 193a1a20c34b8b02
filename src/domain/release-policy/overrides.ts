import { Control } from '../../api/batch-release/wire.js';
import type { KubeObject } from '../../api/core/meta.js';
import { HOUR, timestamp } from '../../api/core/time.js';
import type { Status } from '../../api/release-policy/wire.js';
import type { WorkloadType } from '../../api/workloads.js';
import { OVERRIDES_BEFORE_YIELDING } from '../batch-release/overrides.js';
import type { Condition } from '../conditions.js';
import { OUR_FIELD_MANAGER, owns, writersOf } from '../core/writers.js';
import type { Workload } from '../workloads/workload.js';

// A manifest that states the field which holds its workload would undo the hold at every apply.

/** The manager whose server-side apply has that field. */
export function applierOf(object: KubeObject, { holdField }: WorkloadType): string | undefined {
  return writersOf(object).find((writer) => writer.operation === 'Apply' && owns(writer, holdField))?.manager;
}

/** Our hold takes the field over, and the evidence with it, so the status remembers. */
export function nextOverrides(
  status: Status,
  workload: Workload,
  type: WorkloadType,
  now: number,
  keepsHold: boolean,
): Status['overrides'] {
  const { object, hasCurrentStatus, revision } = workload;
  const { generation = 0 } = object.metadata;
  const recent = now < (forgivenAt(status) ?? 0) ? status.overrides : undefined;

  const applier = applierOf(object, type);
  if (applier !== undefined || (keepsHold && !workload.isHeld)) {
    if (recent?.generation === generation) return recent;
    // A write that removes the field leaves it with no owner.
    const owner = writersOf(object).find(
      (each) => each.manager !== OUR_FIELD_MANAGER && owns(each, type.holdField),
    );
    // Another kind of write may be a person's, once.
    const count = applier === undefined ? (recent?.count ?? 0) + 1 : OVERRIDES_BEFORE_YIELDING;
    return { manager: applier ?? owner?.manager, count, generation, time: timestamp(now) };
  }
  if (!recent || status.heldBy === 'Admission') return undefined;
  if (!hasCurrentStatus) return recent;
  // A new template that has left the hold alone shows that the manifest is mended.
  return (recent.revision ?? revision) === revision ? { ...recent, revision } : undefined;
}

export function forgivenAt({ overrides }: Status): number | undefined {
  return overrides && Date.parse(overrides.time) + HOUR;
}

export function conflictOf(
  { overrides }: Status,
  { holdField }: WorkloadType,
  title: string,
): Condition | undefined {
  if (!overrides || overrides.count < OVERRIDES_BEFORE_YIELDING) return undefined;
  const who = overrides.manager === undefined ? 'Another writer' : `Field manager "${overrides.manager}"`;
  const message =
    `${who} sets ${holdField} of ${title}, which undoes the hold, so no new release starts. ` +
    `Take that field out of the manifest, and set ${Control.retry} to a new value`;
  return { type: 'Stalled', reason: 'FieldConflict', message };
}
