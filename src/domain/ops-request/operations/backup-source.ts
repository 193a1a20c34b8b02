import { timestamp } from '../../../api/core/time.js';
import { type Backup, backups } from '../../../api/ops-request/kubeblocks.js';
import { Label } from '../../../api/ops-request/wire.js';
import { mayRefer } from '../../../api/settings.js';
import type { ObservedState } from '../observed.js';
import { type Outcome, refused } from '../status.js';

// The Backup that a request takes data from.

export async function findBackup(
  observed: ObservedState,
  source: { name: string; namespace?: string },
  namespaceField: string,
): Promise<Backup | Outcome | undefined> {
  const namespace = source.namespace ? source.namespace : observed.namespace;
  return (
    checkReach(observed, namespace, namespaceField) ??
    observed.reader.find(backups, { namespace, name: source.name })
  );
}

export function checkReach(
  { settings, namespace }: ObservedState,
  other: string,
  field: string,
): Outcome | undefined {
  if (mayRefer(settings, namespace, other)) return undefined;
  return refused(`${field}: requests in ${namespace} may not use ${other}. See --allow-references`);
}

export function isContinuous({ metadata }: Backup): boolean {
  return metadata.labels?.[Label.backupType] === 'Continuous';
}

export function checkPointInTime(
  { status }: Backup,
  text: string | undefined,
  path: string,
): Outcome | undefined {
  if (!text) return undefined;
  const { start = '', end = '' } = status?.timeRange ?? {};
  const time = parseTime(text);
  if (Number.isNaN(time))
    return refused(`${path}.restorePointInTime: expected a time such as 2030-01-31T12:00:00Z`);
  const isOutside = time < Date.parse(start) || time > Date.parse(end);
  return isOutside
    ? refused(`${path}.restorePointInTime: the Backup covers only ${start} to ${end}`)
    : undefined;
}

/** In UTC, as a Restore takes it. */
export function restoreTimeOf(text: string | undefined): string | undefined {
  return text ? timestamp(parseTime(text)) : undefined;
}

/** RFC 3339, or the form that kbcli prints. A time with no zone could mean any. */
export function parseTime(text: string): number {
  const hasZone = /^\d{4}-[^T]*T.*(Z|[+-]\d\d:\d\d)$|^\w{3} \d\d,\d{4} [\d:]{8} UTC[+-]\d{4}$/.test(text);
  return hasZone ? Date.parse(text) : NaN;
}
