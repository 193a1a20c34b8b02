import { counted } from '../../api/core/words.js';
import type { StepStatus, TargetStatus } from '../../api/runbook-run/schema.js';
import type { Status } from '../../api/runbook-run/wire.js';
import type { Step } from '../../api/runbook/schema.js';
import { findStep, hasEnded, hasPassed, runbookOf, stepsFor } from '../../domain/runbook-run/status.js';
import type { Row } from './view.js';

// A run as a tree: its targets, their steps, the members of a parallel, then undo and finally.

/** A larger fleet shows only what is under way or has gone wrong. */
const TARGETS_SHOWN = 10;

const STATES: Record<StepStatus['phase'] | TargetStatus['phase'], Row['state']> = {
  Pending: 'active',
  Running: 'active',
  Undoing: 'active',
  Held: 'failed',
  Succeeded: 'done',
  Failed: 'failed',
  Aborted: 'failed',
  Skipped: 'skipped',
};

type NoteOf = (entry: StepStatus) => string | undefined;

export function treeOf(status: Status, noteOf: NoteOf): Row[] {
  const { targets = [] } = status;
  if (!runbookOf(status).forEach) return targets.flatMap((target) => stepRows(status, target, noteOf));
  if (targets.length > TARGETS_SHOWN) return summaryRows(status, noteOf);
  return targets.flatMap((target) =>
    target.phase === 'Pending'
      ? { state: 'pending', label: target.name, note: 'not begun' }
      : under(targetRow(target), stepRows(status, target, noteOf)),
  );
}

function stepRows(status: Status, target: TargetStatus, noteOf: NoteOf): Row[] {
  const { steps, finally: last = [] } = runbookOf(status);
  const rowsOf = ({ name, parallel }: Step, isGivenUp: boolean): Row[] => {
    if (parallel)
      return group(
        name,
        parallel.flatMap((member) => rowsOf(member, isGivenUp)),
      );
    const entry = findStep(status, { step: name, target: target.name });
    if (entry) return [entryRow(entry, noteOf)];
    return [{ state: 'pending', label: name, note: isGivenUp ? 'not run' : undefined }];
  };
  const isOver = hasEnded(target) || status.outcome !== undefined;
  const undone = stepsFor(status, target.name).filter(({ isUndo }) => isUndo);
  return [
    ...steps.flatMap((step) => rowsOf(step, isOver || target.ending !== undefined)),
    ...group(
      'undo',
      undone.map((entry) => entryRow(entry, noteOf)),
    ),
    ...group(
      'finally',
      last.flatMap((step) => rowsOf(step, isOver)),
    ),
  ];
}

function summaryRows(status: Status, noteOf: NoteOf): Row[] {
  const { targets = [] } = status;
  const inPhase = (...phases: TargetStatus['phase'][]): TargetStatus[] =>
    phases.flatMap((phase) => targets.filter((target) => target.phase === phase));
  const tally = (state: Row['state'], some: TargetStatus[], note?: string): Row[] =>
    some.length > 0 ? [{ state, label: counted(some.length, 'target'), note }] : [];
  const [failed, busy] = [inPhase('Held', 'Failed', 'Aborted'), inPhase('Undoing', 'Running')];
  const rowsOf = (target: TargetStatus): Row[] =>
    under(
      targetRow(target),
      stepsFor(status, target.name)
        .filter((entry) => !hasPassed(entry))
        .map((entry) => ({
          ...entryRow(entry, noteOf),
          label: `${entry.isUndo ? 'undo ' : ''}${entry.name}`,
        })),
    );
  return [
    ...tally('done', inPhase('Succeeded')),
    ...failed.slice(0, TARGETS_SHOWN).flatMap(rowsOf),
    ...tally('failed', failed.slice(TARGETS_SHOWN), 'not shown'),
    ...busy.slice(0, TARGETS_SHOWN).flatMap(rowsOf),
    ...tally('active', busy.slice(TARGETS_SHOWN), 'not shown'),
    ...tally('pending', inPhase('Pending'), 'not begun'),
  ];
}

function targetRow({ name, phase }: TargetStatus): Row {
  const isPlain = phase === 'Running' || phase === 'Succeeded' || phase === 'Failed';
  return { state: STATES[phase], label: name, note: isPlain ? undefined : phase.toLowerCase() };
}

function entryRow(entry: StepStatus, noteOf: NoteOf): Row {
  const { name, phase, attempt } = entry;
  const parts = [attempt && `attempt ${attempt + 1}`, noteOf(entry)].filter(Boolean);
  return { state: STATES[phase], label: name, note: parts.join(': ') || undefined };
}

function group(label: string, members: Row[]): Row[] {
  if (members.length === 0) return [];
  const has = (...states: Row['state'][]): boolean => members.some(({ state }) => states.includes(state));
  const isBusy = has('active') || (has('pending') && has('done', 'skipped'));
  const state = has('failed') ? 'failed' : isBusy ? 'active' : has('pending') ? 'pending' : 'done';
  return under({ state, label }, members);
}

function under(parent: Row, rows: Row[]): Row[] {
  return [parent, ...rows.map((row) => ({ ...row, parents: [parent.label, ...(row.parents ?? [])] }))];
}
