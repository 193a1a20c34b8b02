import { z } from 'zod';
import { SECOND } from '../../api/core/time.js';
import { DEFAULT_FAILURE_LIMIT, DEFAULT_INTERVAL_SECONDS, type MetricCheck, type Spec } from '../../api/metric-check/wire.js';

/** The verdicts that hold a request back, gravest first. Each is also the reason that the request gives. */
const OBJECTIONS = ['CheckFailed', 'InvalidCheck', 'PrometheusUnreachable', 'CheckFailing'] as const;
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

/** What a request remembers of one check. Times are in milliseconds. */
export const tallySchema = z.object({
  name: z.string(),
  generation: z.int().optional(),
  verdict: z.enum(['Passed', ...OBJECTIONS]),
  message: z.string(),
  /** In a row. */
  failures: z.int(),
  measuredAt: z.int(),
  dueAt: z.int(),
});

export type Tally = z.infer<typeof tallySchema>;

export interface Objection {
  reason: (typeof OBJECTIONS)[number];
  message: string;
}

export function rangeOf({ min, max }: Spec): string {
  if (min === undefined) return `at most ${max ?? ''}`;
  return max === undefined ? `at least ${min}` : `${min} to ${max}`;
}

/** A pass from before `freshSince` says nothing of what has happened since. A failure keeps to its interval. */
export function isDue(
  tally: Tally,
  check: MetricCheck | undefined,
  now: number,
  freshSince: number,
): boolean {
  const isStale = tally.verdict === 'Passed' && tally.measuredAt < freshSince;
  return isStale || now >= tally.dueAt || tally.generation !== check?.metadata.generation;
}

export function nextTally(
  name: string,
  check: MetricCheck | undefined,
  result: Sample[] | NoResult,
  before: Tally | undefined,
  now: number,
): Tally {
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

export function objectionOf(tallies: Tally[]): Objection | undefined {
  for (const reason of OBJECTIONS) {
    const tally = tallies.find(({ verdict }) => verdict === reason);
    if (tally) return { reason, message: tally.message };
  }
  return undefined;
}

export function hasNoResult({ verdict }: Tally): boolean {
  return verdict === 'InvalidCheck' || verdict === 'PrometheusUnreachable';
}

/** What a workflow needs: the text for its timeline, and when to look again. */
export interface Measured {
  results: string;
  dueAt: number;
}

export function measuredOf(tallies: Tally[]): Measured | undefined {
  if (tallies.length === 0) return undefined;
  const results = tallies
    .toSorted((a, b) => Number(a.verdict === 'Passed') - Number(b.verdict === 'Passed'))
    .map(({ message }) => message)
    .join('; ');
  return { results: results.slice(0, 1000), dueAt: Math.min(...tallies.map(({ dueAt }) => dueAt)) };
}
