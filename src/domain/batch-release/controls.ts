import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { matchChoice, unknownAnnotations } from '../../api/core/annotations.js';
import { LIMITS } from '../../api/core/limits.js';
import { isObjectName } from '../../api/core/names.js';
import { expectedDuration, parseDuration } from '../../api/core/time.js';
import { readTraffic, smokeTestsOf, type Traffic } from '../traffic/spec.js';
import { gatesOf } from './approval.js';
import { invalid, isCondition, type ReleaseCondition } from './condition.js';
import type { State } from './state.js';

/** As in `0,5h`, which is half an hour in much of the world. */
const DECIMAL_COMMA = /\d,\d+\s*[a-z]/i;

/** What a standalone release's annotations ask for. Durations are in milliseconds. */
export interface Controls {
  /** By batch. */
  soaks: number[];
  batchDeadline?: number;
  /** The deadline starts again whenever one more pod is available than before. */
  countsFromProgress?: boolean;
  onFailure: 'Hold' | 'Rollback';
  paused: boolean;
  /** Names of MetricChecks. */
  checks: string[];
  window?: string;
  traffic?: Traffic;
  /** Names of CronJobs. */
  smokeTests?: string[];
}

/** A managed release has none: its Rollout does the pausing and the cancelling. */
export const NO_CONTROLS: Controls = { soaks: [], onFailure: 'Hold', paused: false, checks: [] };

export function readControls(release: BatchRelease, batchCount: number): Controls | ReleaseCondition {
  const typed = (key: string): string | undefined => release.metadata.annotations?.[key];
  const bad = (key: string, expected: string): ReleaseCondition =>
    invalid(`annotation ${key}`, typed(key), expected);

  // A misspelt soak or deadline must not let the release run without it.
  const known: string[] = Object.values(Control);
  const [unknown] = unknownAnnotations(release, known);
  if (unknown)
    return { reason: 'InvalidPlan', message: `annotation ${unknown} is none of ${known.join(', ')}` };

  const soaks = readSoaks(typed(Control.soak), batchCount);
  if (!soaks) return bad(Control.soak, expectedSoak(typed(Control.soak), batchCount));
  const deadline = typed(Control.batchDeadline);
  const batchDeadline = deadline?.trim() ? parseDuration(deadline) : undefined;
  if (deadline?.trim() && !batchDeadline) return bad(Control.batchDeadline, expectedDuration(deadline));
  const onFailure = matchChoice(['Hold', 'Rollback', ''], typed(Control.onFailure) ?? '');
  if (onFailure === undefined) return bad(Control.onFailure, 'Hold or Rollback');
  if (!gatesOf(release, batchCount))
    return bad(Control.approveAfter, `batch numbers from 1 to ${batchCount}`);
  const notASwitch = [Control.paused, Control.abort, Control.keepStrategy].find(
    (key) => readSwitch(typed(key)) === undefined,
  );
  if (notASwitch) return bad(notASwitch, '"true" or "false"');
  const checks = checksOf(release);
  if (checks.length > LIMITS.checks) return bad(Control.checks, `at most ${LIMITS.checks} names`);
  if (!checks.every(isObjectName)) return bad(Control.checks, 'names of MetricChecks');
  const window = windowOf(release);
  if (window && !isObjectName(window)) return bad(Control.window, 'the name of a MaintenanceWindow');
  const smokeTests = smokeTestsOf(release);
  if (smokeTests.length > LIMITS.checks || !smokeTests.every(isObjectName))
    return bad(Control.smokeTests, `at most ${LIMITS.checks} names of CronJobs`);
  const traffic = readTraffic(release);
  if (traffic && isCondition(traffic)) return traffic;

  return {
    soaks,
    batchDeadline,
    onFailure: onFailure === '' ? 'Hold' : onFailure,
    paused: asksToPause(release),
    checks,
    ...(window && { window }),
    ...(traffic && { traffic }),
    ...(smokeTests.length > 0 && { smokeTests }),
  };
}

export function checksOf({ metadata }: BatchRelease): string[] {
  return (metadata.annotations?.[Control.checks] ?? '').split(/[\s,]+/).filter(Boolean);
}

/** Read apart from the other controls, so that a mistake in one of those cannot block an abort. */
export function asksToAbort({ metadata }: BatchRelease): boolean {
  return readSwitch(metadata.annotations?.[Control.abort]) === true;
}

export function windowOf({ metadata }: BatchRelease): string | undefined {
  const name = metadata.annotations?.[Control.window]?.trim();
  return name === '' ? undefined : name;
}

export function asksToPause({ metadata }: BatchRelease): boolean {
  return readSwitch(metadata.annotations?.[Control.paused]) === true;
}

export function asksToKeepStrategy({ metadata }: BatchRelease): boolean {
  return readSwitch(metadata.annotations?.[Control.keepStrategy]) === true;
}

export function asksToRetry({ record }: State, { metadata }: BatchRelease): boolean {
  const retry = metadata.annotations?.[Control.retry];
  return retry !== undefined && retry !== record.retrySeen;
}

function readSwitch(text = 'false'): boolean | undefined {
  if (matchChoice(['true', 'yes', 'on', '1'], text)) return true;
  return matchChoice(['false', 'no', 'off', '0'], text) ? false : undefined;
}

/** For a text that `readSoaks` refuses. */
export function expectedSoak(text = '', batchCount: number): string {
  return DECIMAL_COMMA.test(text)
    ? 'no comma between digits: write 0.5h for one duration, or 0s,5h for two'
    : `${expectedDuration(text)}, or one for each of the ${batchCount} batches`;
}

/** One value for all batches, one for each, or one for each but the last, which has no next to wait for. */
export function readSoaks(text = '', batchCount: number): number[] | undefined {
  if (text.trim() === '') return [];
  if (DECIMAL_COMMA.test(text)) return undefined;
  const values = text.replace(/,\s*$/, '').split(',').map(parseDuration);
  if (!values.every((value) => value !== undefined)) return undefined;
  if (values.length === 1) return Array.from({ length: batchCount }, () => values[0] ?? 0);
  return values.length === batchCount || values.length === batchCount - 1 ? values : undefined;
}
