import { mark } from '../../../api/core/change.js';
import type { KubeObject } from '../../../api/core/meta.js';
import type { EventSpec } from '../../../api/core/objects.js';
import { formatMemory, readMemory } from '../../../api/static-pods/record.js';
import { type Condition, RECORD } from '../../../api/static-pods/wire.js';
import type { StepContext } from '../../decision.js';
import { assess, type Assessment, nodesOf, type NodeStatus } from '../assessment.js';
import { phaseOf, type StaticPodResult } from '../kinds.js';

export type Context<T extends KubeObject, O> = StepContext<T, T, O & { isAfterOutage: boolean }>;

/**
 * The part of a pass that both modes share. It keeps the clocks in the record of the state, which is to be saved
 * before the Events: a pass that loses a race for it is run again, and would tell twice.
 */
export function assessAndRecord(
  { object, state, observed, now }: Context<KubeObject, unknown>,
  nodes: NodeStatus[],
  graceMs: number,
): Assessment & { events: EventSpec[] } {
  const before = readMemory(object);
  // Two failed reads with an outage between them are not a minute of failures.
  if (observed.isAfterOutage) before.unreadableSince = undefined;
  const assessment = assess(nodes, before, graceMs, now);
  const { memory, event } = assessment;
  mark(state, 'annotations', { [RECORD]: formatMemory(object, memory) });
  return { ...assessment, events: event ? [{ ...event, occasion: object.metadata.resourceVersion }] : [] };
}

export function resultOf(
  conditions: Condition[] | undefined,
  nodes: NodeStatus[],
  until?: number,
): StaticPodResult {
  const { phase, message } = phaseOf(conditions, nodesOf(nodes));
  return { stage: 'Watching', phase, message: message?.split('\n')[0]?.slice(0, 200), until };
}
