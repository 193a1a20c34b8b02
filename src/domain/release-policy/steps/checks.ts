import type { MetricCheck } from '../../../api/metric-check/wire.js';
import type { Settings } from '../../../api/settings.js';
import { confinedQuery } from '../../checks/confinement.js';
import { exampleIn } from '../../checks/query.js';
import { type Condition, currentCondition } from '../../conditions.js';
import type { Context } from './context.js';

/** The first check that would stall the next release, so that it is mended before a version waits for it. */
export async function unusableCheck({ object, observed, settings }: Context): Promise<Condition | undefined> {
  const { namespace = '' } = object.metadata;
  for (const name of object.spec.checks ?? []) {
    const check = await observed.findCheck(name);
    const trouble = check ? troubleOf(check, settings) : `does not exist in namespace ${namespace}`;
    const message = `spec.checks: MetricCheck ${name} ${trouble ?? ''}`;
    if (trouble) return { type: 'Stalled', reason: 'InvalidCheck', message };
  }
  return undefined;
}

export function troubleOf(check: MetricCheck, { prometheus }: Settings): string | undefined {
  try {
    // Its status may be from a time when the operator had other settings.
    confinedQuery(check.spec.query, exampleIn(check.metadata.namespace), prometheus);
  } catch (error) {
    return `cannot be used: ${error instanceof Error ? error.message : String(error)}`;
  }
  const condition = currentCondition(check);
  return condition?.type === 'Stalled' ? `cannot be used: ${condition.message}` : undefined;
}
