import type { LabelSelector } from './meta.js';
import { isLabelValue, shortHash } from './names.js';

/** On a release or an operation: the name of its workload or Cluster, which upstream's CRDs cannot select by. */
export const WORKS_ON = 'sandglass.dev/works-on';

/** Its value on a request that nobody needs to find any more. */
export const NOTHING = '';

export function labelValueOf(name: string): string {
  return name !== NOTHING && isLabelValue(name) ? name : shortHash(name);
}

export function without(...keys: string[]): LabelSelector {
  return { matchExpressions: keys.map((key) => ({ key, operator: 'DoesNotExist' })) };
}
