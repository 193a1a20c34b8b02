import type { MetricCheck } from '../../api/metric-check/wire.js';
import { metricCheck } from '../../domain/metric-check/lifecycle.js';
import type { KindView } from './view.js';

export const checkView: KindView<MetricCheck> = {
  kind: metricCheck,
  details: ({ spec }) => ({ rows: [], notes: [{ label: 'Query', text: spec.query.replace(/\s+/g, ' ') }] }),
};
