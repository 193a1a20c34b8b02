import { type Plan, readRecord } from '../api/container-recreate/record.js';
import type { ContainerRecreateRequest } from '../api/container-recreate/wire.js';
import type { Pod } from '../api/core/objects.js';
import { refusalOfPlan, refusalToStop, statedPlan } from '../domain/container-recreate/admission.js';
import { isUnderWay } from '../domain/container-recreate/lifecycle.js';

/** A request that this agent may act on, checked against its Pod. */
export interface Restart {
  request: ContainerRecreateRequest;
  plan: Plan;
  pod: Pod;
}

/** What was admitted. A request that Kruise's webhook filled in reaches us before it has a record. */
export function planOf(request: ContainerRecreateRequest): Plan | undefined {
  return readRecord(request)?.plan ?? statedPlan(request);
}

/** Anything that does not hold up is left for the operator, which ends it with the reason. */
export function toRestart(
  request: ContainerRecreateRequest,
  pod: Pod,
  nodeName: string,
): Restart | undefined {
  const plan = planOf(request);
  if (!plan || !isUnderWay(request) || plan.nodeName !== nodeName) return undefined;
  const isThatPod =
    pod.metadata.namespace === request.metadata.namespace && pod.metadata.name === plan.podName;
  // What an earlier release admitted is seen through, since the operator does not judge it again.
  const refusal = refusalOfPlan(plan, pod) ?? (!readRecord(request) && refusalToStop(request, plan, pod));
  return isThatPod && !refusal ? { request, plan, pod } : undefined;
}

/** The order in which requests for one Pod get their turn: the furthest along, then the oldest. */
export function inTurn(a: Restart, b: Restart): number {
  const rank = ({ request }: Restart): number =>
    ['Pending', 'Recreating'].indexOf(request.status?.phase ?? '');
  const age = ({ request: { metadata } }: Restart): string =>
    `${metadata.creationTimestamp} ${metadata.name}`;
  return rank(b) - rank(a) || age(a).localeCompare(age(b));
}
