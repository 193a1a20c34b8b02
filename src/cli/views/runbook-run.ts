import { someOf } from '../../api/core/names.js';
import type { RequestKind } from '../../api/request.js';
import type { StepStatus } from '../../api/runbook-run/schema.js';
import { RUN_LABEL, type RunbookRun } from '../../api/runbook-run/wire.js';
import { batchRelease } from '../../domain/batch-release/lifecycle.js';
import { currentCondition } from '../../domain/conditions.js';
import { overrideOf } from '../../domain/maintenance-window/window.js';
import { legacyOpsRequest, opsRequest } from '../../domain/ops-request/lifecycle.js';
import { HELD_UP } from '../../domain/runbook-run/actions/progress.js';
import { expiresAt, isOpen, runbookRun } from '../../domain/runbook-run/lifecycle.js';
import { titleOfStep } from '../../domain/runbook-run/status.js';
import { asksToAbort, isAsked, refusalOf } from '../../domain/runbook-run/steps/steering.js';
import { workloadRestart } from '../../domain/workload-restart/lifecycle.js';
import releaseKind from '../../kinds/batch-release.js';
import operationKinds from '../../kinds/ops-request.js';
import restartKind from '../../kinds/workload-restart.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { undoRun } from '../actions/run-undo.js';
import { askingSteps, flagsFor } from './run-approval.js';
import { treeOf } from './run-tree.js';
import { awaitedWindows, runVerbs } from './run-verbs.js';
import { type Details, type KindView, nextTimer } from './view.js';

/** Each costs a read, every second. */
const REQUESTS_READ = 20;

const REQUEST_KINDS: RequestKind[] = [opsRequest, legacyOpsRequest, workloadRestart, batchRelease];

export const runView: KindView<RunbookRun> = {
  kind: runbookRun,
  childLabel: RUN_LABEL,
  isTarget: true,
  verbs: runVerbs,
  undo: undoRun,

  pending(run) {
    const { status = {} } = run;
    if (!isOpen(run)) return undefined;
    if (asksToAbort(run) && status.stop?.verb !== 'abort') return 'the abort';
    const verb = (['undo', 'retry', 'skip'] as const).find((each) => isAsked(run, each));
    if (verb) return `the ${verb}`;
    return awaitedWindows(status).some((window) => overrideOf(run, window)) ? 'the override' : undefined;
  },

  children: ({ status }) =>
    (status?.steps ?? []).flatMap((entry) =>
      entry.request ? { step: titleOfStep(entry), request: requestName(entry) } : [],
    ),

  async details(run, kube) {
    const { status = {} } = run;
    const { steps = [] } = status;
    const busy = steps.filter(({ phase, request, reason }) => phase === 'Running' && request && !reason);
    const live = await Promise.all(busy.slice(0, REQUESTS_READ).map((entry) => liveNote(kube, run, entry)));
    const overridden = steps.filter(({ override }) => override);
    const notes: Details['notes'] = [...new Set(overridden.map(({ override }) => override))].map((why) => ({
      label: 'Override',
      text: `${someOf(overridden.filter(({ override }) => override === why).map(titleOfStep))} began outside its window: ${why ?? ''}`,
    }));
    if (isOpen(run)) notes.push(...remediesFor(run).map((text) => ({ label: 'Remedy', text })));
    return {
      rows: treeOf(status, (entry) => live[busy.indexOf(entry)] ?? entry.message),
      notes,
      timer: nextTimer({ 'its TTL deletes it': expiresAt(run) }),
    };
  },
};

/** The run's status leaves this out, or it would be written at each change of each request. */
async function liveNote(kube: KubeClient, run: RunbookRun, entry: StepStatus): Promise<string | undefined> {
  const { apiVersion, kind: kindName, name = '' } = entry.request ?? {};
  const kind = REQUEST_KINDS.find(
    ({ resource }) => resource.apiVersion === apiVersion && resource.kind === kindName,
  );
  const reading = kind && kube.find(kind.resource, { namespace: run.metadata.namespace, name });
  const request = reading && (await ignoring(reading, 'Forbidden', 'ResourceAbsent'));
  if (!kind || !request) return undefined;
  const { phase, progress, message = phase } = kind.summarise(request);
  return `${requestName(entry)}${progress ? ` ${progress.done}/${progress.total}` : ''}: ${message}`;
}

/** As commands take it. */
function requestName({ request }: StepStatus): string {
  const kinds = [...operationKinds, restartKind, releaseKind];
  const { shortNames } = kinds.find(({ resource }) => resource.kind === request?.kind) ?? {};
  return `${shortNames?.[0] ?? request?.kind.toLowerCase() ?? ''}/${request?.name ?? ''}`;
}

function remediesFor(run: RunbookRun): string[] {
  const { metadata, status = {} } = run;
  const command = (verb: string): string => `sandglass ${verb} run/${metadata.name}`;
  const asking = askingSteps(status);
  const stalled = status.steps?.find(
    ({ phase, reason, request }) => phase === 'Running' && reason === HELD_UP && request,
  );
  const ways = [...(refusalOf(status, 'skip') ? [] : ['skip']), 'undo'].join(', ');
  const [, rival] = /^Waiting for run ([\w.-]+),/.exec(currentCondition(run)?.message ?? '') ?? [];
  return [
    !refusalOf(status, 'retry') && `${command('retry')}, or ${ways} or abort`,
    asking[0] && `${command('approve')}${asking.length > 1 ? ` ${flagsFor(asking[0])}` : ''}, or reject`,
    awaitedWindows(status).length > 0 && `Wait for it, or run: ${command('override')} --reason WHY`,
    stalled &&
      `${stalled.request?.kind === 'Job' ? 'kubectl describe' : 'sandglass status'} ${requestName(stalled)}`,
    rival && `sandglass status run/${rival}`,
  ].flatMap((remedy) => (remedy ? [remedy] : []));
}
