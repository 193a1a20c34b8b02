import type { Pod } from '../../../../api/core/objects.js';
import type { Action, ComponentInfo, Extractor, OpsDefinition } from '../../../../api/ops-definition/wire.js';
import type { Component } from '../../../../api/ops-request/kubeblocks.js';
import { type FrozenSpec, Label } from '../../../../api/ops-request/wire.js';
import { readReference } from '../../../core/env.js';
import type { ObservedState, Target } from '../../observed.js';
import { matchesName } from '../../patterns.js';
import { isAvailable } from '../../tracking.js';

export type Parameter = NonNullable<
  NonNullable<FrozenSpec['custom']>['components'][number]['parameters']
>[number];

/** A definition, as it applies to one component of a request. */
export interface Assignment {
  observed: ObservedState;
  definition: OpsDefinition;
  target: Target;
  component?: Component;
  info?: ComponentInfo;
  parameters: Parameter[];
}

/** What keeps an action from starting. It becomes the message of that action's failure. */
export class Blocker extends Error {}

export function assignmentsOf(observed: ObservedState, definition: OpsDefinition): Promise<Assignment[]> {
  return Promise.all(
    (observed.frozenSpec.custom?.components ?? []).map(async ({ componentName, parameters = [] }) => {
      const target = observed.target(componentName);
      const component = await observed.component(target);
      const compDef = component?.spec.compDef ?? target.spec.componentDef ?? '';
      const info = definition.spec.componentInfos?.find((each) =>
        matchesName(compDef, each.componentDefinitionName),
      );
      return { observed, definition, target, component, info, parameters };
    }),
  );
}

/** Without those whose reference leads nowhere. The values must never leave the step. */
export async function parameterValues({ observed, parameters }: Assignment): Promise<Map<string, string>> {
  const values = new Map<string, string>();
  for (const parameter of parameters) {
    const reference = referenceOf(parameter);
    const value = reference
      ? await readReference(observed.reader, observed.namespace, reference)
      : (parameter.value ?? '');
    if (value !== undefined) values.set(parameter.name, value);
  }
  return values;
}

export function referenceOf({ valueFrom }: Parameter): Parameter['valueFrom'] {
  return (valueFrom?.secretKeyRef ?? valueFrom?.configMapKeyRef) ? valueFrom : undefined;
}

export function extractorOf({ definition }: Assignment, { workload, exec }: Action): Extractor | undefined {
  const name = (workload ?? exec)?.podInfoExtractorName;
  const extractor = definition.spec.podInfoExtractors?.find((each) => each.name === name);
  if (!extractor && (name ?? exec))
    throw new Blocker(`the definition has no podInfoExtractor "${name ?? ''}"`);
  return extractor;
}

/** One task each. An action with no extractor has one task, for no pod. */
export async function targetPods(assignment: Assignment, action: Action): Promise<(Pod | undefined)[]> {
  const { observed, target } = assignment;
  const selector = extractorOf(assignment, action)?.podSelector;
  if (!selector) return [undefined];
  const { role, multiPodSelectionPolicy } = selector;
  const matching = (await observed.pods(target)).filter(
    ({ metadata }) => !role || metadata.labels?.[Label.role] === role,
  );
  if (matching.length === 0)
    throw new Blocker(`${target.name} has no pod${role ? ` with role ${role}` : ''}`);
  if (multiPodSelectionPolicy === 'All') return matching;
  for (const pod of matching) if (await isAvailable(observed, target, pod)) return [pod];
  // An operation may be just what a broken component needs.
  return matching.slice(0, 1);
}
