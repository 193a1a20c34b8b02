import type { ConditionFields } from '../../api/conditions.js';
import { type Action, actionsOf, attribution } from '../../api/core/audit.js';
import type { KubeObject } from '../../api/core/meta.js';
import { clipped } from '../../api/description.js';
import { isFailure, type Remarks, type RequestKind, type StepResult } from '../../api/request.js';
import { currentCondition } from '../../domain/conditions.js';

/** What a step adds to its result for people, from the request as it left it. */
export function remarksOn<T extends KubeObject>(
  kind: RequestKind<T>,
  request: T,
  result: StepResult,
): Remarks {
  const action = actionsOf(request).at(-1);
  return {
    change: clipped(kind.summarise(request).change),
    lastAction: clipped(action && describeAction(action)),
    failure: kind.isLongLived ? undefined : clipped(failureOf(request, result)),
  };
}

/** A request that is stalled has failed too, until a person acts: a release that holds at its deadline, for one. */
function failureOf(
  request: KubeObject & { status?: ConditionFields },
  { outcome, message }: StepResult,
): string | undefined {
  if (outcome) return isFailure(outcome) ? (message ?? outcome) : undefined;
  const condition = currentCondition(request);
  return condition?.type === 'Stalled' ? condition.message : undefined;
}

function describeAction(action: Action): string {
  const { verb, detail, at } = action;
  return [verb, detail, at && `at ${at}`].filter(Boolean).join(' ') + attribution(action);
}
