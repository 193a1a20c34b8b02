import type { EventSpec } from '../../../api/core/objects.js';
import { SECOND } from '../../../api/core/time.js';
import { DEFAULT_GRACE_SECONDS } from '../../../api/static-pods/schema.js';
import { DEGRADED, type StaticPodMonitor } from '../../../api/static-pods/wire.js';
import { setConditions } from '../../conditions.js';
import type { Decision, Transitions } from '../../decision.js';
import { degradedIn, type Health, nodesOf, type NodeStatus } from '../assessment.js';
import { type StaticPodResult, versionOf } from '../kinds.js';
import { assessAndRecord, type Context, resultOf } from './context.js';

/** Text in place of the nodes says why the selector cannot be used. */
export type MonitorContext = Context<StaticPodMonitor, { nodes: NodeStatus[] | string }>;

export function checkMonitor(step: MonitorContext): Decision<MonitorContext, StaticPodResult> {
  const { nodes } = step.observed;
  if (typeof nodes === 'string') {
    const health = { status: 'Unknown', reason: 'InvalidSpec', message: nodes } as const;
    const state = withStatus(step, health, { ready: undefined, nodes: undefined });
    return { state, result: resultOf(state.status?.conditions, []) };
  }

  const { missingPodGraceSeconds = DEFAULT_GRACE_SECONDS, expectedImage, staticPodName } = step.object.spec;
  const { health, settledImage, recheckAt, events } = assessAndRecord(
    step,
    nodes,
    missingPodGraceSeconds * SECOND,
  );
  const listed = nodesOf(nodes);
  const isExpected = settledImage !== undefined && (!expectedImage || settledImage === expectedImage);
  const fields = {
    nodes: listed,
    ready: `${listed.filter(({ ready }) => ready).length}/${listed.length}`,
    ...(isExpected && { versions: [{ name: staticPodName, version: versionOf(settledImage) }] }),
  };
  const state = health ? withStatus(step, health, fields) : step.state;
  return { intent: step.state, events, state, result: resultOf(state.status?.conditions, nodes, recheckAt) };
}

function withStatus(
  { state, now }: MonitorContext,
  health: Health,
  fields: StaticPodMonitor['status'],
): StaticPodMonitor {
  const { status, metadata } = state;
  const conditions = setConditions(status?.conditions, [{ type: DEGRADED, ...health }], now);
  return { ...state, status: { ...status, ...fields, observedGeneration: metadata.generation, conditions } };
}

export function eventsOf(before: StaticPodMonitor | undefined, after: StaticPodMonitor): EventSpec[] {
  const { status, reason, message = '' } = degradedIn(after.status?.conditions) ?? {};
  const wasDegraded = degradedIn(before?.status?.conditions)?.status === 'True';
  const transition = after.status?.transition;
  if (reason === 'InvalidSpec') return [{ type: 'Warning', reason, message }];
  // A status with no number is an earlier release's, whose Event has another name.
  if (status === 'True' && !wasDegraded && (before ?? transition))
    return [{ type: 'Warning', reason: 'Degraded', message, transition }];
  if (status === 'False' && wasDegraded)
    return [{ type: 'Normal', reason: 'Recovered', message: 'No static pod is failing', transition }];
  return [];
}

export const transitions: Transitions<StaticPodMonitor> = {
  nameOf: ({ status }) =>
    [degradedIn(status?.conditions)?.status, degradedIn(status?.conditions)?.reason].join(),
  numberOf: ({ status }) => status?.transition,
  withNumber: (monitor, transition) => ({ ...monitor, status: { ...monitor.status, transition } }),
};
