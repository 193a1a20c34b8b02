import type { TrafficSpec } from '../../api/batch-release/traffic.js';
import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { type Amount, share } from '../../api/core/amount.js';
import { parseJson } from '../../api/core/annotations.js';
import { mark } from '../../api/core/change.js';
import { LONGEST_DURATION_MS, MINUTE, SECOND } from '../../api/core/time.js';
import { gatesOf } from '../../domain/batch-release/approval.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { readControls } from '../../domain/batch-release/controls.js';
import { readPlan } from '../../domain/batch-release/plan.js';

// A plan and a template cannot change in one write, and the command may die between the two. So meanwhile the
// release has a plan that suits either version. It is slowed by a soak, which unlike a pause ends by itself.

/** Far longer than the command's next two writes take. */
const BRAKE_MS = MINUTE;

interface Stage {
  amount: Amount;
  soak: number;
  needsApproval: boolean;
}

/** What follows a plan's last batch. */
const PROMOTION: Stage = { amount: '100%', soak: 0, needsApproval: false };

/** Gives each batch the stricter terms of the two plans. A plan with a mistake stays, since it stalls any version. */
export function tighten(open: BatchRelease, wanted: BatchRelease, replicas: number): void {
  const [own, next] = [stagesOf(open), stagesOf(wanted)];
  if (!own || !next) return;
  const length = Math.max(own.length, next.length);
  const stages = Array.from({ length }, (_, index): Stage => {
    const [a = PROMOTION, b = PROMOTION] = [own[index], next[index]];
    return {
      amount: share(a.amount, replicas) <= share(b.amount, replicas) ? a.amount : b.amount,
      // A release that ended now would hand the workload back with the next version in it.
      soak: Math.max(a.soak, b.soak) + (index === length - 1 ? BRAKE_MS : 0),
      needsApproval: a.needsApproval || b.needsApproval,
    };
  });
  setStages(open, stages);
}

/** Puts an empty batch first, so that a version which is already rolling gets no further pod for now. */
export function delay(release: BatchRelease): void {
  setStages(release, [{ amount: 0, soak: BRAKE_MS, needsApproval: false }, ...(stagesOf(release) ?? [])]);
  // The command has written it, so it is JSON.
  const traffic = parseJson(release.metadata.annotations?.[Control.traffic]) as TrafficSpec | undefined;
  if (traffic?.weights)
    mark(release, 'annotations', {
      [Control.traffic]: JSON.stringify({ ...traffic, weights: [0, ...traffic.weights] }),
    });
}

function stagesOf(release: BatchRelease): Stage[] | undefined {
  const plan = readPlan(release.spec?.releasePlan);
  if (isCondition(plan)) return undefined;
  const controls = readControls(release, plan.batches.length);
  if (isCondition(controls)) return undefined;
  const gates = gatesOf(release, plan.batches.length) ?? [];
  return plan.batches.map((amount, index) => ({
    amount,
    soak: controls.soaks[index] ?? 0,
    needsApproval: gates.includes(index + 1),
  }));
}

function setStages(release: BatchRelease, stages: Stage[]): void {
  if (release.spec)
    release.spec.releasePlan.batches = stages.map(({ amount }) => ({ canaryReplicas: amount }));
  const gates = stages.flatMap(({ needsApproval }, index) => (needsApproval ? index + 1 : []));
  mark(release, 'annotations', {
    [Control.soak]: stages.map(({ soak }) => `${Math.min(soak, LONGEST_DURATION_MS) / SECOND}s`).join(','),
    [Control.approveAfter]: gates.length > 0 ? gates.join(',') : undefined,
  });
}
