import { type MetricCheck, metricChecks } from '../../api/metric-check/wire.js';
import type { Settings } from '../../api/settings.js';
import { confinedQuery } from '../../domain/checks/confinement.js';
import { exampleIn } from '../../domain/checks/query.js';
import { type Condition, currentCondition } from '../../domain/conditions.js';
import { ignoring, messageOf } from '../../kube/errors.js';
import type { Look } from './look.js';

/** The first check that would stall the next release, so that it is mended before a version waits for it. */
export async function unusableCheck({ context, policy }: Look): Promise<Condition | undefined> {
  const { namespace } = policy.metadata;
  for (const name of policy.spec.checks ?? []) {
    const check = await ignoring(context.kube.find(metricChecks, { namespace, name }), 'ResourceAbsent');
    const trouble = check
      ? troubleOf(check, context.settings)
      : `does not exist in namespace ${namespace ?? ''}`;
    if (trouble)
      return {
        type: 'Stalled',
        reason: 'InvalidCheck',
        message: `spec.checks: MetricCheck ${name} ${trouble}`,
      };
  }
  return undefined;
}

export function troubleOf(check: MetricCheck, { prometheus }: Settings): string | undefined {
  try {
    // Its status may be from a time when the operator had other settings.
    confinedQuery(check.spec.query, exampleIn(check.metadata.namespace), prometheus);
  } catch (error) {
    return `cannot be used: ${messageOf(error)}`;
  }
  const condition = currentCondition(check);
  return condition?.type === 'Stalled' ? `cannot be used: ${condition.message}` : undefined;
}
