import { matchChoice } from '../../api/core/annotations.js';
import type { ApiResource } from '../../api/core/meta.js';
import { clusters } from '../../api/ops-request/kubeblocks.js';
import { legacyClusters } from '../../api/ops-request/legacy/kubeblocks.js';
import type { Step } from '../../api/runbook/schema.js';
import type { Spec } from '../../api/runbook/wire.js';
import { findWorkloadType } from '../../api/workloads.js';

// The shape of a runbook: groups of steps, one after another, whose members run together.

export interface Planned extends Step {
  isFinal?: boolean;
}

/** A `parallel` passes its window and its timeout on to its members. */
export function groupsOf(steps: Step[] = []): Step[][] {
  return steps.map(({ parallel, ...step }) =>
    parallel ? parallel.map((member) => ({ window: step.window, timeout: step.timeout, ...member })) : [step],
  );
}

export function stepsOf(spec: Spec): Planned[] {
  const last = groupsOf(spec.finally)
    .flat()
    .map((step) => ({ ...step, isFinal: true }));
  return [...groupsOf(spec.steps).flat(), ...last];
}

/** A release has one of its own. */
export function hasUndo({ undo, release }: Step): boolean {
  return (undo ?? release) !== undefined;
}

export function undoesOnFailure({ onFailure = '' }: Spec): boolean {
  return matchChoice(['Undo'], onFailure) !== undefined;
}

/** `undefined` for a kind that no step can act on. */
export function fleetResourceOf({ apiVersion, kind }: NonNullable<Spec['forEach']>): ApiResource | undefined {
  const isNamed = (resource: ApiResource): boolean =>
    resource.apiVersion === apiVersion.trim() && matchChoice([resource.kind], kind) !== undefined;
  return [clusters, legacyClusters].find(isNamed) ?? findWorkloadType(apiVersion, kind)?.resource;
}
