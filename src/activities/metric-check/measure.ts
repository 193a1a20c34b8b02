import type { KubeObject } from '../../api/core/meta.js';
import type { Measurement } from '../../api/metric-check/measurement.js';
import { type MetricCheck, metricChecks } from '../../api/metric-check/wire.js';
import type { Settings } from '../../api/settings.js';
import { confinedQuery } from '../../domain/checks/confinement.js';
import {
  invalid,
  isDue,
  nextMeasurement,
  type NoResult,
  type Round,
  type Sample,
} from '../../domain/checks/judgement.js';
import type { QueryVariables } from '../../domain/checks/query.js';
import { ignoring, messageOf } from '../../kube/errors.js';
import type { ActivityContext } from '../engine/context.js';
import { askPrometheus } from './prometheus.js';

export function runChecks(
  { kube, settings }: Pick<ActivityContext<KubeObject>, 'kube' | 'settings'>,
  { names, variables, now, measurements = [], freshSince = 0 }: Round,
): Promise<Measurement[]> {
  return Promise.all(
    [...new Set(names)].map(async (name) => {
      const before = measurements.find((measurement) => measurement.name === name);
      const check = await ignoring(
        kube.find(metricChecks, { namespace: variables.namespace, name }),
        'ResourceAbsent',
      );
      if (before && !isDue(before, check, now, freshSince)) return before;
      const result = check
        ? await measure(check, variables, settings)
        : invalid(`it does not exist in namespace ${variables.namespace}`);
      return nextMeasurement(name, check, result, before, now);
    }),
  );
}

export async function measure(
  { spec }: MetricCheck,
  variables: QueryVariables,
  { prometheus }: Settings,
): Promise<Sample[] | NoResult> {
  let query: string;
  try {
    query = confinedQuery(spec.query, variables, prometheus);
  } catch (error) {
    return invalid(messageOf(error));
  }
  return askPrometheus(prometheus, variables.namespace, query);
}
