import { type RunbookRun, runbookRuns } from '../../api/runbook-run/wire.js';
import { runbooks } from '../../api/runbook/wire.js';
import { ExitCode } from '../exit-code.js';
import { follow, type FollowOptions, patience } from '../follow.js';
import { parseReference, resourcesNamed } from '../references.js';
import { Session } from '../session.js';
import { printData } from '../terminal/data.js';
import { print, printDryRun } from '../terminal/text.js';
import { runView } from '../views/runbook-run.js';
import type { View } from '../views/view.js';
import { checkRun, readGiven } from './run-check.js';
import { previewOf } from './run-preview.js';

interface RunOptions extends FollowOptions {
  parameter?: [name: string, value: string][];
  /** In seconds. */
  ttl?: number;
}

/** Starts a run, and follows it until it ends or is held. */
export async function run(words: string[], options: RunOptions): Promise<number> {
  const { kind, name } = parseReference(words, 'runbook');
  resourcesNamed(kind, [runbooks]);
  const session = await Session.open(options);
  const [, runbook] = await session.get([runbooks], name);
  const parameters = readGiven(runbook, Object.fromEntries(options.parameter ?? []));
  const spec = { runbook: name, parameters, ttlSecondsAfterFinished: options.ttl };
  const manifest = await session.manifest(runbookRuns, name, { spec });
  const checked = await checkRun(session.kube, runbook, manifest, options);

  if (options.dryRun) {
    const lines = await previewOf(session.kube, runbook, checked);
    printDryRun();
    print(lines, options.output ? process.stderr : process.stdout);
    if (options.output) printData(manifest, options.output);
    return ExitCode.done;
  }
  const signal = patience(options);
  return follow(session, runView, await session.submit(runbookRuns, manifest), options, signal, judge);
}

/** As with a release that has missed its deadline, nothing more happens until a person acts. */
function judge(latest: RunbookRun, view: View): View {
  return view.phase === 'Held' && !view.outcome && !runView.pending?.(latest)
    ? { ...view, outcome: 'Failed' }
    : view;
}
