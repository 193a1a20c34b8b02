import { hasFinalizer, keyOf } from '../../api/core/meta.js';
import { cronJobs } from '../../api/core/objects.js';
import { maintenanceWindows, WINDOW_GUARD } from '../../api/maintenance-window/wire.js';
import { RUN_LABEL, runbookRuns } from '../../api/runbook-run/wire.js';
import { type Runbook, RUNBOOK_GUARDS, runbooks } from '../../api/runbook/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { templateProblem } from '../../domain/core/cron-job.js';
import { standingAt } from '../../domain/maintenance-window/window.js';
import { type Planned, stepsOf } from '../../domain/runbook/plan.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import { stateOf } from '../admission.js';
import {
  type CheckResult,
  failed,
  type KindChecks,
  ok,
  POLICY_FIXES,
  some,
  unchecked,
  warning,
} from './check.js';
import type { Scope } from './scope.js';

/** Each policy, and the steps that need it. */
const GUARDS: Record<string, (step: Planned) => unknown> = {
  [RUNBOOK_GUARDS.runbook]: () => true,
  [RUNBOOK_GUARDS.run]: () => true,
  [RUNBOOK_GUARDS.approval]: ({ approval }) => approval,
  [WINDOW_GUARD]: ({ window }) => window,
};

export const runbookChecks: KindChecks = {
  objectChecks: { Runbooks: checkRunbooks },

  async stranded({ list, add }) {
    for (const run of await list(runbookRuns))
      if (hasFinalizer(run, RUN_LABEL)) add(runbookRuns, run, `has the finalizer ${RUN_LABEL}`);
  },
};

async function checkRunbooks(scope: Scope): Promise<CheckResult[]> {
  const all = await scope.list(runbooks, () => true);
  if (all.length === 0) return [];
  const namesOf = (among: Runbook[]): string => some(among.map(({ metadata }) => keyOf(metadata)));
  const results: CheckResult[] = [];
  for (const [name, isNeededBy] of Object.entries(GUARDS)) {
    const needing = all.filter(({ spec }) => stepsOf(spec).some(isNeededBy));
    const { fault } = needing.length > 0 ? await stateOf(scope.kube, { name, type: 'validating' }) : {};
    if (fault)
      results.push(
        failed(`runs of ${namesOf(needing)} are refused: ${name} ${fault}`, POLICY_FIXES.validating),
      );
  }
  const isGuarded = results.length === 0;
  for (const runbook of all) {
    const name = keyOf(runbook.metadata);
    const { type, reason, message = '' } = currentCondition(runbook) ?? {};
    if (type === 'Stalled' && (isGuarded || reason !== 'NotGuarded'))
      results.push(warning(`${name} cannot run: ${message}`, 'Mend the Runbook, and apply it again'));
    const lacks = await ignoring(whatItLacks(scope.kube, runbook), 'Forbidden');
    results.push(...(lacks ?? [unchecked(`you may not read the windows or CronJobs of ${name}`)]));
  }
  return results.length > 0 ? results : [ok(`nothing keeps ${namesOf(all)} from running`)];
}

/** Its own status does not say these, since they may come later. */
async function whatItLacks(kube: KubeClient, { metadata, spec }: Runbook): Promise<CheckResult[]> {
  const [reader, { namespace }, steps] = [lenientReader(kube), metadata, stepsOf(spec)];
  const results: CheckResult[] = [];
  for (const name of new Set(steps.flatMap(({ window }) => window ?? []))) {
    const window = await reader.find(maintenanceWindows, { namespace, name });
    const { reason, message } = window
      ? standingAt(window.spec, kube.now())
      : { reason: undefined, message: 'does not exist' };
    if (!reason || reason === 'InvalidWindow')
      results.push(
        warning(
          `${keyOf(metadata)} would wait for ever: MaintenanceWindow ${name} ${message}`,
          'Create or mend the window',
        ),
      );
  }
  const jobs = steps.flatMap(({ job, undo }) => [job ?? [], undo?.job ?? []].flat());
  for (const name of new Set(jobs.filter((job) => !job.includes('${')))) {
    const problem = templateProblem(await reader.find(cronJobs, { namespace, name }));
    if (problem)
      results.push(
        warning(`${keyOf(metadata)} cannot run: CronJob ${name} ${problem}`, 'Create the CronJob, suspended'),
      );
  }
  return results;
}
