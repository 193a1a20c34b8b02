import type { ContainerRecreateRequest } from '../../../api/container-recreate/wire.js';
import type { Change, Reader } from '../../../api/core/change.js';
import { type EventSpec, type Pod, type PodCondition, pods } from '../../../api/core/objects.js';
import type { Decision as DecisionOf, StepContext } from '../../decision.js';
import { failureOf } from '../lifecycle.js';
import type { RecreateResult } from '../result.js';

interface Observed {
  reader: Reader;
  /** The one that has the name now, which need not be the one that was admitted. */
  pod?: Pod;
}

export type Context = StepContext<ContainerRecreateRequest, ContainerRecreateRequest, Observed>;
export type Decision = DecisionOf<Context, RecreateResult>;

export function addFinalizer({ metadata }: ContainerRecreateRequest, finalizer: string): void {
  metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), finalizer])];
}

export function patchConditions(pod: Pod, conditions: PodCondition[] | undefined): Change[] {
  return conditions ? [{ do: 'patchStatus', resource: pods, object: pod, status: { conditions } }] : [];
}

export function outcomeEvent(request: ContainerRecreateRequest, details = ''): EventSpec {
  const failure = failureOf(request);
  return failure
    ? { type: 'Warning', reason: 'Failed', message: details ? `${failure}. ${details}` : failure }
    : { type: 'Normal', reason: 'Succeeded', message: details || 'All containers were restarted' };
}
