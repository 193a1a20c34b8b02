import { ignoring } from '../../kube/errors.js';
import { type Standing, standingOf } from '../../resources/core/standing.js';
import { type MetricCheck, metricChecks } from '../../resources/metric-check/wire.js';
import type { Look } from './look.js';

/** The first check that would stall the next release, so that it is mended before a version waits for it. */
export async function unusableCheck({ context, policy }: Look): Promise<Standing | undefined> {
  const { namespace } = policy.metadata;
  for (const name of policy.spec.checks ?? []) {
    const check = await ignoring(context.kube.find(metricChecks, { namespace, name }), 'ResourceAbsent');
    const trouble = check ? troubleOf(check) : `does not exist in namespace ${namespace ?? ''}`;
    if (trouble)
      return {
        is: 'Stalled',
        reason: 'InvalidCheck',
        message: `spec.checks: MetricCheck ${name} ${trouble}`,
      };
  }
  return undefined;
}

function troubleOf(check: MetricCheck): string | undefined {
  const standing = standingOf(check);
  return standing?.is === 'Stalled' ? `cannot be used: ${standing.message}` : undefined;
}
