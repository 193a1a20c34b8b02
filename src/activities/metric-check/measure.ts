import { ignoring, messageOf } from '../../kube/errors.js';
import type { KubeObject } from '../../api/core/meta.js';
import { confinedQuery } from '../../domain/checks/confinement.js';
import {
  invalid,
  isDue,
  nextTally,
  type NoResult,
  type Sample,
  type Tally,
} from '../../domain/checks/judgement.js';
import type { Subject } from '../../domain/checks/query.js';
import { type MetricCheck, metricChecks } from '../../api/metric-check/wire.js';
import type { Settings } from '../../api/settings.js';
import type { StepContext } from '../engine/context.js';
import { askPrometheus } from './prometheus.js';

export interface Round {
  names: readonly string[];
  subject: Subject;
  now: number;
  /** From the round before. */
  tallies?: Tally[];
  /** An earlier pass is measured again. */
  freshSince?: number;
}

/** Measures the checks that are due, and resolves to the latest tally of each. */
export function runChecks(
  { kube, settings }: Pick<StepContext<KubeObject>, 'kube' | 'settings'>,
  { names, subject, now, tallies = [], freshSince = 0 }: Round,
): Promise<Tally[]> {
  return Promise.all(
    [...new Set(names)].map(async (name) => {
      const before = tallies.find((tally) => tally.name === name);
      const check = await ignoring(
        kube.find(metricChecks, { namespace: subject.namespace, name }),
        'ResourceAbsent',
      );
      if (before && !isDue(before, check, now, freshSince)) return before;
      const result = check
        ? await measure(check, subject, settings)
        : invalid(`it does not exist in namespace ${subject.namespace}`);
      return nextTally(name, check, result, before, now);
    }),
  );
}

export async function measure(
  { spec }: MetricCheck,
  subject: Subject,
  { prometheus }: Settings,
): Promise<Sample[] | NoResult> {
  let query: string;
  try {
    query = confinedQuery(spec.query, subject, prometheus);
  } catch (error) {
    return invalid(messageOf(error));
  }
  return askPrometheus(prometheus, subject.namespace, query);
}
