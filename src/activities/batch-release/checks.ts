import type { Batch } from '../../domain/batch-release/batch.js';
import { type Clock, noteChecks, soakOf } from '../../domain/batch-release/clock.js';
import type { Progress } from '../../domain/batch-release/progress.js';
import { abort } from '../../domain/batch-release/transitions.js';
import { hasNoResult, measuredOf, objectionOf, type Tally } from '../../domain/checks/judgement.js';
import { type Round, runChecks } from '../metric-check/measure.js';
import type { Look } from './look.js';
import { sound } from './sound.js';

/** Holds the first batch back while a check could not judge it. The values do not count yet. */
export async function vetChecks(look: Look): Promise<Partial<Progress> | undefined> {
  const unusable = (await measure(look, {})).filter(hasNoResult);
  const objection = objectionOf(unusable);
  if (!objection) return undefined;
  look.state.situation = objection;
  return { idle: true, checks: measuredOf(unusable) };
}

/** Measures a ready batch. It resolves to `undefined` if the latest result of every check is a pass. */
export async function judgeBatch(
  look: Look,
  { title }: Batch,
  clock: Clock,
): Promise<Partial<Progress> | undefined> {
  const { state } = look;
  const { controls, now } = sound(look);
  // What an earlier batch measured says nothing of this one.
  const before = clock.checkedAt === undefined ? [] : (state.record.checks ?? []);
  const { readySince = now } = clock;
  const soakedAt = readySince + soakOf(clock, controls);
  const tallies = await measure(look, {
    tallies: before,
    freshSince: now < soakedAt ? readySince : soakedAt,
  });
  state.record.checks = tallies.length > 0 ? tallies : undefined;
  noteChecks(clock, before, tallies, now);

  const objection = objectionOf(tallies);
  if (!objection) return undefined;
  if (objection.reason === 'CheckFailed' && controls.onFailure === 'Rollback') {
    abort(state, `${objection.message} in ${title.toLowerCase()}`);
    return {};
  }
  state.situation = { reason: objection.reason, message: `${title}: ${objection.message}` };
  return { stage: 'Checking', idle: true, checks: measuredOf(tallies) };
}

function measure(look: Look, round: Pick<Round, 'tallies' | 'freshSince'>): Promise<Tally[]> {
  const { release, target, workload, controls, now } = sound(look);
  const subject = {
    namespace: release.metadata.namespace ?? '',
    workload: target.name,
    revision: workload.describe(look.state.record.stable).updateRevision ?? workload.revision,
  };
  return runChecks(look.context, { ...round, names: controls.checks, subject, now });
}
