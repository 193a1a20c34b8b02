import type { KubeObject } from '../../api/core/meta.js';
import { type RunbookRun, runbookRuns } from '../../api/runbook-run/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { KubeError, messageOf, retryOnConflict } from '../../kube/errors.js';
import { logged } from '../action-log.js';
import { ExitCode } from '../exit-code.js';
import type { Session } from '../session.js';
import { print } from '../terminal/text.js';
import { asking } from '../views/run-verbs.js';
import type { Judge, UndoOptions } from '../views/view.js';

/** Asks for the undo, and follows it. It is safe to run again. */
export async function undoRun(
  { metadata }: RunbookRun,
  session: Session,
  options: UndoOptions,
  follow: (run: RunbookRun, judge: Judge<KubeObject>) => Promise<number>,
): Promise<number> {
  const name = `run/${metadata.name}`;
  if (options.toRevision !== undefined) throw new Error('--to-revision is for a workload, not for a run');
  const { run, isNew } = await retryOnConflict(async () => {
    const latest = await session.kube.get(runbookRuns, metadata);
    const isUnderWay = latest.status?.stop?.verb === 'undo' || isUndone(latest);
    const changes = isUnderWay ? [] : asking('undo', latest, session.kube);
    if (changes.length > 0 && !options.dryRun) await logged(session, latest, changes, { verb: 'undo' });
    return { run: latest, isNew: changes.length > 0 };
  }).catch((cause: unknown) => {
    if (cause instanceof KubeError) throw cause;
    throw new Error(`cannot undo ${name}: ${messageOf(cause)}`, { cause });
  });

  const dryRun = options.dryRun ? 'This is a dry run. Otherwise: ' : '';
  const effect = isNew
    ? 'is asked to stop, and to undo its steps in reverse. A target that has succeeded stays as it is'
    : 'needs no further undo, so nothing has changed';
  print([[`${dryRun}${name} ${effect}`]], options.output ? process.stderr : process.stdout);
  if (options.dryRun || options.wait === false) return ExitCode.done;
  return follow(run, (latest, view) => {
    if (!view.outcome) return view;
    // The run itself has failed, which is what was asked for.
    if (isUndone(latest as RunbookRun)) return { ...view, phase: 'Undone', outcome: 'Succeeded' };
    return view.outcome === 'Succeeded'
      ? { ...view, outcome: 'Failed', message: 'It had succeeded first, so nothing is undone' }
      : view;
  });
}

function isUndone(run: RunbookRun): boolean {
  const { outcome, startTime, stop } = run.status ?? {};
  const hadNotBegun = outcome !== undefined && !startTime && stop?.verb === 'undo';
  return hadNotBegun || currentCondition(run)?.reason === 'Undone';
}
