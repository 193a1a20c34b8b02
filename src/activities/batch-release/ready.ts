import type { Batch } from '../../domain/batch-release/batch.js';
import { type Clock, noteLapses, soakOf } from '../../domain/batch-release/clock.js';
import { pinOf } from '../../domain/batch-release/pin.js';
import type { Progress } from '../../domain/batch-release/progress.js';
import { Control } from '../../api/batch-release/wire.js';
import { share } from '../../api/core/amount.js';
import { timestamp } from '../../api/core/time.js';
import { measuredOf } from '../../domain/checks/judgement.js';
import { judgeBatch } from './checks.js';
import type { Look } from './look.js';
import { sound } from './sound.js';

/** What stands between a ready batch and the next: its checks, its soak, then approval, then a pause. */
export async function whenReady(look: Look, batch: Batch, clock: Clock): Promise<Partial<Progress>> {
  const { release, workload, plan, controls, now } = sound(look);
  // Upstream passes such a batch, but a policy must not judge a revision that no pod has run.
  if (workload.replicas === 0 && pinOf(release) !== undefined) {
    const message = `${batch.title} waits until the workload is scaled up`;
    look.state.situation = { reason: 'WaitingForPods', message };
    return { stage: 'Blocked', idle: true };
  }
  if (soakOf(clock, controls) > 0 && share(plan.failureThreshold, workload.counts.updated) === 0) {
    const updated = await workload.updatedPods();
    // A pod may have turned ready after the look began, and the next look must not take that for a lapse.
    noteLapses(clock, updated, batch.desired, Math.max(now, look.context.kube.now()));
  }
  const objection = await judgeBatch(look, batch, clock);
  return (
    objection ?? { ...whenPassing(look, batch, clock), checks: measuredOf(look.state.record.checks ?? []) }
  );
}

function whenPassing(look: Look, { title, desired, allowance }: Batch, clock: Clock): Partial<Progress> {
  const { state } = look;
  const { workload, plan, controls, now } = sound(look);
  const ms = soakOf(clock, controls);
  const until = (clock.readySince ?? now) + ms;
  const kept =
    allowance.updated > desired
      ? `, and no pod is reverted from the ${allowance.updated} updated before`
      : '';
  const ready = `${title} is ready with ${desired} of ${workload.replicas} pods${kept}`;

  if (now < until) {
    clock.soaked = undefined;
    state.situation = {
      reason: 'Soaking',
      message: `${ready}. It must stay ready until ${timestamp(until)}`,
    };
    return { stage: 'Soaking', idle: true, soak: { ms, until } };
  }
  clock.spentMs = undefined;
  // The step that sees a soak end may itself have been held up by an outage, which only the next one is told of.
  if (ms > 0 && state.situation?.reason !== 'Soaking') clock.soaked = true;
  const idle = ms === 0 || clock.soaked === true;

  if (plan.partition !== undefined && plan.partition <= state.batch) {
    const isLast = state.batch === plan.batches.length - 1;
    const move = isLast
      ? 'Remove spec.releasePlan.batchPartition to promote'
      : 'Raise spec.releasePlan.batchPartition to go on';
    const isStated = look.release.spec?.releasePlan.batchPartition !== undefined;
    const message = `${ready}. ${isStated ? move : 'It waits for approval'}`;
    state.situation = { reason: 'WaitingForApproval', message };
    return { stage: 'AwaitingApproval', idle };
  }
  if (controls.paused) {
    state.situation = { reason: 'Paused', message: `${ready}. Remove ${Control.paused} to go on` };
    return { stage: 'Paused', idle };
  }
  state.situation = { reason: 'BatchReady', message: ready };
  return { stage: 'Approved' };
}
