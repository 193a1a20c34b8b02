import type { Reader } from '../../api/core/change.js';
import { someOf } from '../../api/core/names.js';
import { formatDuration } from '../../api/core/time.js';
import { counted } from '../../api/core/words.js';
import { type Action, ACTIONS, type Step } from '../../api/runbook/schema.js';
import type { Runbook } from '../../api/runbook/wire.js';
import { gateOf } from '../../domain/maintenance-window/window.js';
import { type Bindings, FieldError } from '../../domain/runbook/placeholders.js';
import { hasUndo, stepsOf, undoesOnFailure } from '../../domain/runbook/plan.js';
import { exampleTrial } from '../../domain/runbook/problems.js';
import { nameOfWorkload, subjectOf, type Work, workOf } from '../../domain/runbook/work.js';
import { ignoring } from '../../kube/errors.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import type { Line } from '../terminal/text.js';
import type { Checked } from './run-check.js';

// What `run --dry-run` prints.

const LABEL_WIDTH = 13;

export async function previewOf(
  kube: Reader & { now(): number },
  { metadata, spec }: Runbook,
  { parameters, targets, locks = [], unchecked }: Checked,
): Promise<Line[]> {
  const facts: [string, string][] = Object.entries(parameters).map(([name, value]) => [
    'Parameter',
    `${name}=${JSON.stringify(value)}`,
  ]);
  const gaps = [...unchecked];
  if (targets) {
    const { kind = '', concurrency = 1 } = spec.forEach ?? {};
    facts.push([
      'Targets',
      `${counted(targets.length, kind)}, ${concurrency} at a time: ${targets.join(', ')}`,
    ]);
  }
  if (locks.length > 0) facts.push(['Locks', someOf(locks)]);
  const run = { metadata: { ...metadata, annotations: {} } };
  for (const name of new Set(stepsOf(spec).flatMap(({ window }) => window ?? []))) {
    const found = await ignoring(
      Promise.all([gateOf(lenientReader(kube), run, name, kube.now())]),
      'Forbidden',
    );
    if (found) facts.push(['Window', found[0]?.message ?? `MaintenanceWindow ${name} is open`]);
    else gaps.push(`window ${name}, since you may not read it`);
  }
  facts.push(['On failure', undoesOnFailure(spec) ? 'undo' : 'hold']);

  const example = exampleTrial(spec, parameters);
  const bindings = { ...example, target: targets?.[0] ?? example.target };
  const whose =
    bindings.target === undefined ? '' : `, as for ${targets ? '' : 'a target named '}${bindings.target}`;
  const labelled = ([label, text]: [string, string]): Line => [
    { text: label.padEnd(LABEL_WIDTH), tone: 'strong' },
    text,
  ];
  return [
    ...facts.map(labelled),
    [{ text: `Steps${whose}`, tone: 'strong' }],
    ...stepLines(spec.steps, bindings, false),
    ...(spec.finally?.length ? [[{ text: 'Finally', tone: 'strong' } as const]] : []),
    ...stepLines(spec.finally ?? [], bindings, true),
    ...gaps.map((gap) => labelled(['Not checked', gap])),
  ];
}

function stepLines(steps: Step[], bindings: Bindings, isFinal: boolean): Line[] {
  const all = steps.flatMap((step) => [
    { label: step.name, step },
    ...(step.parallel ?? []).map((member: Step) => ({ label: `  ${member.name}`, step: member })),
  ]);
  const width = Math.max(...all.map(({ label }) => label.length));
  return all.map(({ label, step }) => [
    `  ${label.padEnd(width)}  ${step.parallel ? 'together' : describe(step, bindings)}`,
    step.window ? `, in window ${step.window}` : '',
    isFinal ? '' : undoOf(step, bindings),
  ]);
}

function undoOf(step: Step, bindings: Bindings): Line[number] {
  if (hasUndo(step))
    return {
      text: ` (undo: ${step.undo ? describe(step.undo, bindings) : 'the images before'})`,
      tone: 'dim',
    };
  const changesNothing = (step.parallel ?? step.approval ?? step.sleep ?? step.checks) !== undefined;
  return changesNothing ? '' : { text: ' (no undo)', tone: 'warn' };
}

function describe(action: Action, bindings: Bindings): string {
  try {
    return inWords(workOf(action, bindings));
  } catch (error) {
    // A made-up target's name may not fit.
    if (error instanceof FieldError) return ACTIONS.find((each) => action[each] !== undefined) ?? '';
    throw error;
  }
}

function inWords(work: Work): string {
  switch (work.do) {
    case 'operation':
      return `${work.spec.type} of ${subjectOf(work) ?? ''}`;
    case 'restart':
    case 'promote':
      return `${work.do} ${nameOfWorkload(work.spec.workloadRef)}`;
    case 'release':
      return `release ${Object.values(work.spec.images).join(', ')} to ${nameOfWorkload(work.spec.workloadRef)}`;
    case 'checks':
      return `${work.spec.names.join(', ')} must pass${work.spec.for ? ` for ${formatDuration(work.spec.for)}` : ''}`;
    case 'job':
      return `a Job of CronJob ${work.spec}`;
    case 'approval':
      return `${counted(work.spec.count, 'approval')}${work.spec.notRequester ? ', not yours' : ''}`;
    case 'sleep':
      return `sleep for ${formatDuration(work.spec)}`;
  }
}
