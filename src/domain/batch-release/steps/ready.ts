import { Control } from '../../../api/batch-release/wire.js';
import { share } from '../../../api/core/amount.js';
import { timestamp } from '../../../api/core/time.js';
import { counted } from '../../../api/core/words.js';
import { measuredOf } from '../../checks/judgement.js';
import type { Batch } from '../batch.js';
import { type Clock, noteLapses, soakOf } from '../clock.js';
import { pinOf } from '../pin.js';
import type { ReleaseResult } from '../result.js';
import { judgeBatch } from './checks.js';
import { type Context, validated } from './context.js';
import { awaitWindow } from './window.js';

/** What stands between a ready batch and the next: its checks, its soak, then approval, then a pause. */
export async function whenReady(step: Context, batch: Batch, clock: Clock): Promise<Partial<ReleaseResult>> {
  const { release, workload, target, plan, controls, now } = validated(step);
  // Upstream passes such a batch, but a policy must not judge a revision that no pod has run.
  if (workload.replicas === 0 && pinOf(release) !== undefined) {
    const message = `${batch.title} waits until the workload is scaled up`;
    step.state.condition = { reason: 'WaitingForPods', message };
    return { stage: 'Blocked', idle: true };
  }
  if (soakOf(clock, controls) > 0 && share(plan.failureThreshold, workload.counts.updated) === 0) {
    const updated = await workload.updatedPods();
    // A pod may have turned ready after this pass began, and the next must not take that for a lapse.
    noteLapses(clock, updated, batch.desired, Math.max(now, step.observed.serverTime()));
  }
  const objection = await judgeBatch(step, batch, clock);
  if (objection) return objection;
  const result = { ...whenPassing(step, batch, clock), checks: measuredOf(step.state.record.checks ?? []) };
  const isLast = step.state.batch === plan.batches.length - 1;
  const movesPods = !isLast || batch.desired < workload.replicas || target.style !== 'Partition';
  const closed =
    result.stage === 'Approved' &&
    movesPods &&
    (await awaitWindow(step, isLast ? 'The promotion' : 'The next batch'));
  return closed ? { ...result, ...closed, stage: 'Paused' } : result;
}

function whenPassing(
  step: Context,
  { title, desired, allowance }: Batch,
  clock: Clock,
): Partial<ReleaseResult> {
  const { state } = step;
  const { workload, plan, controls, now } = validated(step);
  const ms = soakOf(clock, controls);
  const until = (clock.readySince ?? now) + ms;
  const kept =
    allowance.updated > desired
      ? `, and no pod is reverted from the ${allowance.updated} updated before`
      : '';
  const ready = `${title} is ready with ${desired} of ${counted(workload.replicas, 'pod')}${kept}`;

  if (now < until) {
    clock.soaked = undefined;
    state.condition = {
      reason: 'Soaking',
      message: `${ready}. It must stay ready until ${timestamp(until)}`,
    };
    return { stage: 'Soaking', idle: true, soak: { ms, until } };
  }
  clock.spentMs = undefined;
  if (ms > 0) clock.soaked = true;

  if (plan.partition !== undefined && plan.partition <= state.batch) {
    const isLast = state.batch === plan.batches.length - 1;
    const move = isLast
      ? 'Remove spec.releasePlan.batchPartition to promote'
      : 'Raise spec.releasePlan.batchPartition to go on';
    const isStated = step.object.spec?.releasePlan.batchPartition !== undefined;
    const message = `${ready}. ${isStated ? move : 'It waits for approval'}`;
    state.condition = { reason: 'WaitingForApproval', message };
    return { stage: 'AwaitingApproval', idle: true };
  }
  if (controls.paused) {
    state.condition = { reason: 'Paused', message: `${ready}. Remove ${Control.paused} to go on` };
    return { stage: 'Paused', idle: true };
  }
  state.condition = { reason: 'BatchReady', message: ready };
  return { stage: 'Approved' };
}
