import { type MetricCheck, metricChecks } from '../api/metric-check/wire.js';
import { metricCheck } from '../domain/metric-check/lifecycle.js';
import { AT_ONCE, objectKey, route, type Routes } from './routes.js';

export const metricCheckRoutes: Routes<MetricCheck> = {
  kind: metricCheck,
  project: ({ metadata }) => ({ keys: [], fields: metadata.generation }),
  related: [],
};

/** For the kinds that name checks: it wakes the requests that have `checkKeys`. */
export const checkRoute = route(metricChecks, AT_ONCE, ({ metadata: { namespace, name, generation } }) => ({
  keys: checkKeys(namespace, [name]),
  fields: generation,
}));

export function checkKeys(namespace: string | undefined, names: readonly string[] = []): string[] {
  return names.map((name) => objectKey(metricChecks.kind, namespace, name));
}
