import { type Amount, share } from '../../api/core/amount.js';

/**
 * The first batch that could add no pod whatever the workload's size, and what it should be.
 * Upstream's clients may send such a plan, so only policies and the command line refuse it.
 */
export function idleBatch(batches: Amount[]): { index: number; expected: string } | undefined {
  const latest: { count?: Amount; percentage?: Amount } = {};
  for (const [index, amount] of batches.entries()) {
    const unit = typeof amount === 'number' ? 'count' : 'percentage';
    const before = latest[unit];
    if (latest.percentage === '100%') return { index, expected: 'no batch after 100%' };
    if (before !== undefined && share(amount, 100) <= share(before, 100))
      return {
        index,
        expected: `more than the ${before} before it, since each batch counts all updated pods`,
      };
    latest[unit] = amount;
  }
  return undefined;
}
