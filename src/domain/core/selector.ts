import type { Selection } from '../../api/core/change.js';
import type { KubeObject, LabelSelector } from '../../api/core/meta.js';

/** An operator that Kubernetes does not have matches nothing. */
export function isSelected({ metadata: { labels = {} } }: KubeObject, selector: LabelSelector): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const exists = Object.hasOwn(labels, key);
      const isIn = exists && values.includes(labels[key] ?? '');
      const outcomes = { In: isIn, NotIn: !isIn, Exists: exists, DoesNotExist: !exists };
      return new Map(Object.entries(outcomes)).get(operator) ?? false;
    })
  );
}

export function selecting({ matchLabels, matchExpressions }: LabelSelector = {}): Selection {
  return { labels: matchLabels, anyOf: [{ matchExpressions }] };
}
