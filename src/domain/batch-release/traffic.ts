import type { ReleaseRecord } from '../../api/batch-release/record.js';
import type { Routing } from '../../api/batch-release/traffic.js';
import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { share } from '../../api/core/amount.js';
import { shortHash } from '../../api/core/names.js';
import { TRAFFIC_FIELD } from '../traffic/spec.js';
import { attemptOf } from './approval.js';
import { invalid, isCondition, type ReleaseCondition } from './condition.js';
import type { ObservedState } from './observed.js';
import type { State } from './state.js';
import { nameOf } from './target.js';

/** In percent. With none in force, requests go by the number of pods. */
export interface Weights {
  weight: number;
  weightInForce?: number;
}

/** `undefined` while the release routes nothing. */
export function trafficOf({ routing, abort, ending }: ReleaseRecord): Weights | undefined {
  if (!routing || routing.stage === 'Restoring') return undefined;
  const isPromoted = routing.stage === 'HandedOver' && ending === 'Promoted' && !abort;
  return { weight: isPromoted ? 100 : (routing.weight ?? 0), weightInForce: routing.inForce };
}

/** When the last change to the routes will be in force, if that is yet to come. */
export function inForceAt({ routing }: ReleaseRecord, now: number): number | undefined {
  const time = routing?.acceptedAt === undefined ? now : routing.acceptedAt + routing.propagationMs;
  return time > now ? time : undefined;
}

export function describeWeights({ weight, weightInForce }: Weights): string {
  const inForce =
    weightInForce === undefined ? 'and requests go by the number of pods' : `${weightInForce}% in force`;
  return `${weight}% asked for, ${inForce}`;
}

/** One for each batch of each attempt. */
export function smokeJobName({ metadata }: BatchRelease, { record, batch }: State, test: string): string {
  return `${test.slice(0, 52)}-${shortHash([metadata.uid, attemptOf(record), batch, test].join())}`;
}

/** Takes the new pods out of the routes. */
export function dropCanary(routing: Routing): void {
  routing.weight = routing.matches = routing.hasJoined = undefined;
}

/** Why the traffic that it asks for does not go with its style, its plan or what it has begun. */
export function trafficProblem(
  { record, phase }: State,
  observed: ObservedState,
): ReleaseCondition | undefined {
  const { controls, plan, target, mayRoute } = observed;
  if (isCondition(controls) || isCondition(plan) || !target) return undefined;
  const { traffic, smokeTests } = controls;
  const refusal = (predicate: string, field = TRAFFIC_FIELD): ReleaseCondition => ({
    reason: 'InvalidPlan',
    message: `${field} ${predicate}`,
  });

  const begun = record.routing?.service;
  if (
    phase === 'Progressing' ? begun !== traffic?.service : begun !== undefined && begun !== traffic?.service
  )
    return refusal(
      begun === undefined
        ? 'cannot be added after the first batch has begun'
        : `must keep traffic.service ${begun} until the release has ended or is aborted`,
    );
  if (!traffic) return smokeTests && refusal(`needs ${Control.traffic}`, `annotation ${Control.smokeTests}`);
  if (target.style === 'Partition')
    return refusal(`needs Canary or BlueGreen style, and ${nameOf(target)} is released in Partition`);
  if (!mayRoute) return refusal("needs the operator's --traffic on, which is the chart's traffic.enabled");
  const idle = plan.batches.findIndex(
    (amount, batch) => share(amount, 100) === 0 && traffic.weights?.[batch],
  );
  return idle < 0
    ? undefined
    : invalid(
        `${TRAFFIC_FIELD}: traffic.weights[${idle}]`,
        traffic.weights?.[idle],
        '0 for a batch with no pods',
      );
}
