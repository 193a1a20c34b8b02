import { DAY, expectedDuration, HOUR, parseDuration, timestamp } from '../../api/core/time.js';
import type { Spec } from '../../api/runbook/wire.js';
import { invalid } from '../batch-release/condition.js';
import { type Occurrences, readCron } from '../maintenance-window/cron.js';
import { readParameters, type Values } from './parameters.js';

const LONGEST_DEADLINE_MS = 7 * DAY;

export interface Schedule {
  after: Occurrences;
  deadlineMs: number;
  values: Values;
}

/** Or what is wrong with it. */
export function readSchedule(spec: Spec): Schedule | string | undefined {
  if (!spec.schedule) return undefined;
  const { cron, timeZone, parameters, startingDeadline } = spec.schedule;
  const after = readCron(cron, timeZone, 'spec.schedule.cron', 'spec.schedule.timeZone');
  if (typeof after === 'string') return after;
  const deadlineMs = startingDeadline === undefined ? HOUR : parseDuration(startingDeadline);
  if (!deadlineMs || deadlineMs > LONGEST_DEADLINE_MS)
    return invalid('spec.schedule.startingDeadline', startingDeadline, `${expectedDuration()}, up to 7d`)
      .message;
  const values = readParameters(spec, parameters, 'spec.schedule.parameters');
  return typeof values === 'string' ? values : { after, deadlineMs, values };
}

/** After its instant, so that a repeat makes no second run. */
export function scheduledName(runbook: string, time: number): string {
  return `${runbook.slice(0, 240).replace(/\.$/, '')}-${timestamp(time).replace(/\D/g, '').slice(0, 12)}`;
}
