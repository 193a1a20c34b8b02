import { HOUR, SECOND } from '../../../api/core/time.js';
import type { ReceiverType } from '../../../api/notifications/delivery.js';
import type { Answer } from '../../../api/notifications/message.js';

const GONE = 410;
const LONGEST_RETRY_AFTER_MS = HOUR;

/** What no later try would change. Anything else may pass, or be mended by an administrator. */
const PERMANENT: Record<ReceiverType, number[]> = {
  slack: [400, 403, 404],
  teams: [413],
  pagerduty: [400],
  webhook: [],
};

export function answerOf(
  type: ReceiverType,
  { status, retryAfter }: { status: number; retryAfter?: string },
  now: number,
): Answer {
  if (status >= 200 && status < 300) return { result: 'sent' };
  const isRedirect = status >= 300 && status < 400;
  const problem = `it answered HTTP ${status}${isRedirect ? ', and redirects are not followed' : ''}`;
  // Slack says so of an archived channel too, which can come back at the same address.
  if (status === GONE) return { result: 'refused', problem, ...(type === 'webhook' && { isGone: true }) };
  if (PERMANENT[type].includes(status)) return { result: 'refused', problem };
  const ms = waitOf(retryAfter ?? '', now);
  return { result: 'failed', problem, ...(ms > 0 && { retryAfterMs: Math.min(ms, LONGEST_RETRY_AFTER_MS) }) };
}

/** Seconds, or a date. */
function waitOf(retryAfter: string, now: number): number {
  if (/^\d+(?:\.\d+)?$/.test(retryAfter)) return Math.ceil(Number(retryAfter) * SECOND);
  return retryAfter.endsWith(' GMT') ? Date.parse(retryAfter) - now : 0;
}
