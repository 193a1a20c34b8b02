import { SECOND } from '../../api/core/time.js';
import { type Measurement, OBJECTIONS } from '../../api/metric-check/measurement.js';
import { DEFAULT_FAILURE_LIMIT, DEFAULT_INTERVAL_SECONDS } from '../../api/metric-check/schema.js';
import type { MetricCheck, Spec } from '../../api/metric-check/wire.js';
import type { QueryVariables } from './query.js';

/** How soon a check that gave no result is tried again, unless its interval is shorter. */
const RETRY_MS = 30 * SECOND;

export interface Sample {
  labels: Record<string, string>;
  value: number;
}

/** Why there is no result, which is neither a pass nor a failure. */
export interface NoResult {
  verdict: 'InvalidCheck' | 'PrometheusUnreachable';
  message: string;
}

export function invalid(message: string): NoResult {
  return { verdict: 'InvalidCheck', message };
}

export function unreachable(why: string): NoResult {
  return { verdict: 'PrometheusUnreachable', message: `Prometheus is unreachable: ${why}` };
}

interface Objection {
  reason: (typeof OBJECTIONS)[number];
  message: string;
}

export function rangeOf({ min, max }: Spec): string {
  if (min === undefined) return `at most ${max ?? ''}`;
  return max === undefined ? `at least ${min}` : `${min} to ${max}`;
}

/** A pass from before `freshSince` says nothing of what has happened since. A failure keeps to its interval. */
export function isDue(
  measurement: Measurement,
  check: MetricCheck | undefined,
  now: number,
  freshSince: number,
): boolean {
  const isStale = measurement.verdict === 'Passed' && measurement.measuredAt < freshSince;
  return isStale || now >= measurement.dueAt || measurement.generation !== check?.metadata.generation;
}

export function nextMeasurement(
  name: string,
  check: MetricCheck | undefined,
  result: Sample[] | NoResult,
  before: Measurement | undefined,
  now: number,
): Measurement {
  const { generation } = check?.metadata ?? {};
  const { spec = { query: '' } } = check ?? {};
  const intervalMs = (spec.intervalSeconds ?? DEFAULT_INTERVAL_SECONDS) * SECOND;
  const earlier = before?.generation === generation ? (before?.failures ?? 0) : 0;
  const common = { name, generation, measuredAt: now };
  if (!Array.isArray(result)) {
    const message = `MetricCheck ${name}: ${result.message}`;
    const dueAt = now + Math.min(intervalMs, RETRY_MS);
    return { ...common, verdict: result.verdict, message, failures: earlier, dueAt };
  }

  const { passes, found } = judge(result, spec);
  const failures = passes ? 0 : earlier + 1;
  const tolerated = spec.failureLimit ?? DEFAULT_FAILURE_LIMIT;
  const failing = failures > tolerated ? 'CheckFailed' : 'CheckFailing';
  const run = passes ? '' : ` (failure ${failures} in a row, ${tolerated} tolerated)`;
  const message = `${name} ${found}, expected ${rangeOf(spec)}${run}`;
  return { ...common, verdict: passes ? 'Passed' : failing, message, failures, dueAt: now + intervalMs };
}

function judge(
  samples: Sample[],
  { min = -Infinity, max = Infinity }: Spec,
): { passes: boolean; found: string } {
  const room = ({ value }: Sample): number =>
    Number.isFinite(value) ? Math.min(value - min, max - value) : -Number.MAX_VALUE;
  const [worst] = samples.toSorted((a, b) => room(a) - room(b));
  if (!worst) return { passes: false, found: 'has no data' };
  const passes = room(worst) >= 0;
  const rounded = Number(worst.value.toPrecision(4));
  // Rounding must not show a failure as within its range.
  const shown = room({ ...worst, value: rounded }) >= 0 === passes ? rounded : worst.value;
  const which = samples.length > 1 && !passes ? ` for ${JSON.stringify(worst.labels).slice(0, 200)}` : '';
  return { passes, found: `is ${shown}${which}` };
}

export function objectionOf(measurements: Measurement[]): Objection | undefined {
  for (const reason of OBJECTIONS) {
    const measurement = measurements.find(({ verdict }) => verdict === reason);
    if (measurement) return { reason, message: measurement.message };
  }
  return undefined;
}

export function hasNoResult({ verdict }: Measurement): boolean {
  return verdict === 'InvalidCheck' || verdict === 'PrometheusUnreachable';
}

/** What a workflow needs: the text for its timeline, and when to look again. */
export interface Measured {
  results: string;
  dueAt: number;
}

export function measuredOf(measurements: Measurement[]): Measured | undefined {
  if (measurements.length === 0) return undefined;
  const results = measurements
    .toSorted((a, b) => Number(a.verdict === 'Passed') - Number(b.verdict === 'Passed'))
    .map(({ message }) => message)
    .join('; ');
  return { results: results.slice(0, 1000), dueAt: Math.min(...measurements.map(({ dueAt }) => dueAt)) };
}

export interface Round {
  names: readonly string[];
  variables: QueryVariables;
  now: number;
  /** From the round before. */
  measurements?: Measurement[];
  /** An earlier pass is measured again. */
  freshSince?: number;
}

/** Measures the checks that are due, and resolves to the latest measurement of each. */
export type Measure = (round: Round) => Promise<Measurement[]>;
