import type { Measurement } from '../../../api/metric-check/measurement.js';
import { hasNoResult, measuredOf, objectionOf, type Round } from '../../checks/judgement.js';
import type { QueryVariables } from '../../checks/query.js';
import type { Batch } from '../batch.js';
import { type Clock, noteChecks, soakOf } from '../clock.js';
import type { ReleaseResult } from '../result.js';
import { abort } from '../state.js';
import { type Context, validated } from './context.js';
import { serviceFor } from './routes.js';

/** Holds the first batch back while a check could not judge it. The values do not count yet. */
export async function vetChecks(step: Context): Promise<Partial<ReleaseResult> | undefined> {
  const unusable = (await measure(step, {})).filter(hasNoResult);
  const objection = objectionOf(unusable);
  if (!objection) return undefined;
  step.state.condition = objection;
  return { idle: true, checks: measuredOf(unusable) };
}

/** Measures a ready batch. It resolves to `undefined` if the latest result of every check is a pass. */
export async function judgeBatch(
  step: Context,
  { title }: Batch,
  clock: Clock,
): Promise<Partial<ReleaseResult> | undefined> {
  const { state } = step;
  const { controls, now } = validated(step);
  // What an earlier batch measured says nothing of this one.
  const before = clock.checkedAt === undefined ? [] : (state.record.checks ?? []);
  const { readySince = now } = clock;
  const soakedAt = readySince + soakOf(clock, controls);
  const measurements = await measure(step, {
    measurements: before,
    freshSince: now < soakedAt ? readySince : soakedAt,
  });
  state.record.checks = measurements.length > 0 ? measurements : undefined;
  noteChecks(clock, before, measurements, now);

  const objection = objectionOf(measurements);
  if (!objection) return undefined;
  if (objection.reason === 'CheckFailed' && controls.onFailure === 'Rollback') {
    abort(state, `${objection.message} in ${title.toLowerCase()}`);
    return {};
  }
  state.condition = { reason: objection.reason, message: `${title}: ${objection.message}` };
  return { stage: 'Checking', idle: true, checks: measuredOf(measurements) };
}

function measure(step: Context, round: Pick<Round, 'measurements' | 'freshSince'>): Promise<Measurement[]> {
  const { release, target, workload, controls, now } = validated(step);
  const variables = {
    namespace: release.metadata.namespace ?? '',
    workload: target.name,
    revision: workload.describe(step.state.record.stable).updateRevision ?? workload.revision,
    ...servicesOf(step),
  };
  return step.observed.measure({ ...round, names: controls.checks, variables, now });
}

/** Before there are pods the names are of no Service, but a query can be tried with them. */
function servicesOf(step: Context): Pick<QueryVariables, 'canaryService' | 'stableService'> {
  const { traffic } = validated(step).controls;
  const { updated = 'canary', main = 'stable' } = step.state.record.routing ?? {};
  return traffic
    ? { canaryService: serviceFor(step, traffic, updated), stableService: serviceFor(step, traffic, main) }
    : {};
}
