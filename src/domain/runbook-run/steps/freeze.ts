import { REQUESTED_BY } from '../../../api/core/annotations.js';
import type { Reader } from '../../../api/core/change.js';
import { LIMITS, overLimit } from '../../../api/core/limits.js';
import { isDeleting } from '../../../api/core/meta.js';
import { cronJobs } from '../../../api/core/objects.js';
import { WINDOW_GUARD } from '../../../api/maintenance-window/wire.js';
import type { TargetStatus } from '../../../api/runbook-run/schema.js';
import { type RunbookRun, SCHEDULED_FOR, type Status } from '../../../api/runbook-run/wire.js';
import { type Runbook, RUNBOOK_GUARDS, type Spec } from '../../../api/runbook/wire.js';
import { templateProblem } from '../../core/cron-job.js';
import { selecting } from '../../core/selector.js';
import { whyUnchecked } from '../../runbook/guard.js';
import { readParameters } from '../../runbook/parameters.js';
import { fleetResourceOf, stepsOf } from '../../runbook/plan.js';
import { type DryRun, shapeProblem, workProblem } from '../../runbook/problems.js';
import { subjectOf, type Work, workOf } from '../../runbook/work.js';
import { bindingsOf } from '../status.js';

export type Frozen = Pick<Status, 'runbook' | 'runName' | 'parameters' | 'targets' | 'locks' | 'requester'>;

export interface Refusal {
  reason: string;
  message: string;
}

/** Why admission cannot vouch for this run, if it cannot. */
export async function whyUnguarded(
  reader: Reader,
  run: RunbookRun,
  runbook: Runbook,
): Promise<string | undefined> {
  const steps = stepsOf(runbook.spec);
  const problems = await Promise.all([
    whyUnchecked(reader, RUNBOOK_GUARDS.runbook, runbook),
    whyUnchecked(reader, RUNBOOK_GUARDS.run, run),
    steps.some(({ approval }) => approval) ? whyUnchecked(reader, RUNBOOK_GUARDS.approval) : undefined,
    steps.some(({ window }) => window) ? whyUnchecked(reader, WINDOW_GUARD, run) : undefined,
  ]);
  return problems.find(Boolean);
}

/** All that a run will ever use of its Runbook and its fleet, checked before its first step. It writes nothing. */
export async function freeze(
  reader: Reader,
  dryRun: DryRun,
  run: RunbookRun,
  { spec }: Runbook,
): Promise<Frozen | Refusal> {
  const { namespace, annotations = {} } = run.metadata;
  const mistake = shapeProblem(spec);
  if (mistake) return { reason: 'InvalidRunbook', message: `Runbook ${run.spec.runbook}: ${mistake}` };
  const parameters = readParameters(spec, run.spec.parameters, 'spec.parameters');
  if (typeof parameters === 'string') return { reason: 'InvalidParameter', message: parameters };
  const targets = await findTargets(reader, namespace, spec);
  if (typeof targets === 'string') return { reason: 'NoTargets', message: targets };

  const frozen: Frozen = {
    runbook: { ...spec, schedule: undefined, historyLimit: undefined },
    runName: run.metadata.name,
    parameters,
    targets,
  };
  const works: Work[] = [];
  for (const [index, { name }] of targets.entries()) {
    const bindings = bindingsOf(frozen, name);
    // The targets differ only in their names, so the API server is asked about one.
    const message = await workProblem(spec, bindings, index === 0 ? dryRun : undefined);
    if (message) return { reason: 'InvalidStep', message };
    works.push(
      ...stepsOf(spec).flatMap((step) =>
        [step, step.undo ?? []].flat().map((action) => workOf(action, bindings)),
      ),
    );
  }
  for (const name of new Set(works.flatMap((work) => (work.do === 'job' ? work.spec : [])))) {
    const problem = templateProblem(await reader.find(cronJobs, { namespace, name }));
    if (problem) return { reason: 'InvalidStep', message: `job: CronJob ${name} ${problem}` };
  }

  const isScheduled = SCHEDULED_FOR in annotations;
  const requester = isScheduled ? undefined : annotations[REQUESTED_BY];
  if (
    !requester &&
    !isScheduled &&
    works.some((work) => work.do === 'promote' || (work.do === 'approval' && work.spec.notRequester))
  ) {
    const message = `Its steps must know who has started it. Set annotation ${REQUESTED_BY} to your user name, as sandglass run does`;
    return { reason: 'NoRequester', message };
  }
  const kind = spec.forEach && fleetResourceOf(spec.forEach)?.kind;
  const locks = new Set([
    ...targets.flatMap(({ name }) => (kind ? `${kind}/${name}` : [])),
    ...works.flatMap((work) => subjectOf(work) ?? []),
  ]);
  const excess = overLimit('The run', locks.size, 4 * LIMITS.targets, 'objects to work on');
  return excess
    ? { reason: 'InvalidStep', message: excess }
    : { ...frozen, requester, locks: [...locks].sort() };
}

export async function findTargets(
  reader: Reader,
  namespace: string | undefined,
  { forEach }: Spec,
): Promise<TargetStatus[] | string> {
  const resource = forEach && fleetResourceOf(forEach);
  if (!resource) return [{ name: '', phase: 'Pending' }];
  const found = (await reader.list(resource, { namespace, ...selecting(forEach.selector) })).filter(
    (each) => !isDeleting(each),
  );
  if (found.length === 0) return `spec.forEach selects no ${resource.kind} in namespace ${namespace ?? ''}`;
  const targets = found.map(({ metadata: { name, uid } }): TargetStatus => ({ name, uid, phase: 'Pending' }));
  return (
    overLimit('spec.forEach', found.length, LIMITS.targets, 'targets') ??
    targets.sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }))
  );
}
