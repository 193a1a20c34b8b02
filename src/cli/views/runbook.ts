import { byAge } from '../../api/core/meta.js';
import { someOf } from '../../api/core/names.js';
import { RUNBOOK_FIELD, type RunbookRun, runbookRuns } from '../../api/runbook-run/wire.js';
import type { Parameter } from '../../api/runbook/schema.js';
import type { Runbook } from '../../api/runbook/wire.js';
import { currentCondition } from '../../domain/conditions.js';
import { isOpen, runbookRun } from '../../domain/runbook-run/lifecycle.js';
import { runbook } from '../../domain/runbook/lifecycle.js';
import type { KubeClient } from '../../kube/client.js';
import { ignoring } from '../../kube/errors.js';
import { runView } from './runbook-run.js';
import { type Details, type KindView, nextTimer, type Row } from './view.js';

const RUNS_SHOWN = 5;

export const runbookView: KindView<Runbook> = {
  kind: runbook,
  isTarget: true,

  async standsFor(object, kube, isNeeded) {
    const listing = runsOf(object, kube);
    const runs = (await (isNeeded ? listing : ignoring(listing, 'Forbidden'))) ?? [];
    const open = runs.filter(isOpen);
    const run = open.length === 1 ? open[0] : isNeeded && open.length === 0 ? runs.at(-1) : undefined;
    if (run) return [runView, run];
    if (!isNeeded) return undefined;
    const names = someOf(open.map(({ metadata }) => `run/${metadata.name}`));
    throw new Error(
      `runbook/${object.metadata.name} has ${names ? `${open.length} open runs. Name one of: ${names}` : 'no run'}`,
    );
  },

  async details(object, kube) {
    const { spec, status } = object;
    const runs = (await ignoring(runsOf(object, kube), 'Forbidden')) ?? [];
    const rows = runs.slice(-RUNS_SHOWN).map((run): Row => {
      const { outcome, message } = runbookRun.summarise(run);
      const state = !outcome ? 'active' : outcome === 'Succeeded' ? 'done' : 'failed';
      return { state, label: `run/${run.metadata.name}`, note: message };
    });
    const notes: Details['notes'] = Object.entries(spec.parameters ?? {}).map(([name, parameter]) => ({
      label: 'Takes',
      text: describeParameter(name, parameter),
    }));
    if (currentCondition(object)?.reason === 'NotGuarded')
      notes.push({ label: 'Remedy', text: 'Run sandglass doctor' });
    const next = status?.nextScheduleTime;
    return { rows, notes, timer: nextTimer({ 'its next run starts': next ? Date.parse(next) : undefined }) };
  },
};

/** Oldest first. */
export async function runsOf(
  { metadata: { namespace, name } }: Pick<Runbook, 'metadata'>,
  kube: KubeClient,
): Promise<RunbookRun[]> {
  const runs = await kube.list(runbookRuns, { namespace, preferably: { field: RUNBOOK_FIELD, is: name } });
  return runs.filter(({ spec }) => spec.runbook === name).sort(byAge);
}

/** "-p version=STRING (required): what to upgrade to" */
function describeParameter(name: string, parameter: Parameter): string {
  const { type = 'string', enum: choices, default: usual, description } = parameter;
  const values = choices?.map((each) => JSON.stringify(each)).join('|') ?? type.toUpperCase();
  const need = usual === undefined ? 'required' : `default: ${JSON.stringify(usual)}`;
  return `-p ${name}=${values} (${need})${description ? `: ${description}` : ''}`;
}
