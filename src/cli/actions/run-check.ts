import { dryRunIn } from '../../activities/runbook/dry-run.js';
import { HOUR, timestamp } from '../../api/core/time.js';
import { type RunbookRun, runbookRuns } from '../../api/runbook-run/wire.js';
import type { Runbook } from '../../api/runbook/wire.js';
import { findTargets, freeze, whyUnguarded } from '../../domain/runbook-run/steps/freeze.js';
import { readParameters, type Values } from '../../domain/runbook/parameters.js';
import { stepsOf } from '../../domain/runbook/plan.js';
import { type DryRun, exampleTrial, shapeProblem, workProblem } from '../../domain/runbook/problems.js';
import type { KubeClient, Manifest } from '../../kube/client.js';
import { hasReason, ignoring, messageOf } from '../../kube/errors.js';
import { lenientReader } from '../../kube/lenient-reader.js';
import { prefixFor } from '../session.js';

// What the operator checks before a run's first step, as far as the starter's rights go.

export interface Checked {
  parameters: Values;
  /** `undefined` with no `forEach`, and for a user who may not list them. */
  targets?: string[];
  locks?: string[];
  /** Each says what was not checked, and why. */
  unchecked: string[];
}

/** The given values in their types. Defaults are left to the operator. */
export function readGiven(runbook: Runbook, given: Record<string, unknown>): Values | undefined {
  const typed = Object.entries(valuesOf(runbook, given)).filter(([name]) => Object.hasOwn(given, name));
  return typed.length > 0 ? Object.fromEntries(typed) : undefined;
}

/** It fails where the run would be refused. Only a dry run has the API server check each request. */
export async function checkRun(
  kube: KubeClient,
  runbook: Runbook,
  manifest: Manifest<RunbookRun>,
  options: { dryRun?: boolean },
): Promise<Checked> {
  const { spec, metadata } = runbook;
  const reader = lenientReader(kube);
  const parameters = valuesOf(runbook, manifest.spec.parameters);
  const unchecked = new Set<string>();
  const dryRun: DryRun = options.dryRun
    ? dryRunIn(kube, metadata.namespace, ({ kind, plural }, error) => {
        const why = /cannot create resource/.test(messageOf(error)) && hasReason(error, 'Forbidden');
        unchecked.add(`each ${kind}, since ${why ? `you may not create ${plural}` : messageOf(error)}`);
      })
    : () => Promise.resolve(undefined);
  if (options.dryRun) await kube.create(runbookRuns, manifest, { dryRun: 'All' });

  // It will have a longer name than its Runbook, and be younger than any policy that exists now.
  const run = {
    ...manifest,
    metadata: {
      ...manifest.metadata,
      name: `${prefixFor(metadata.name)}x7k2p`,
      creationTimestamp: timestamp(kube.now() + HOUR),
    },
  } as RunbookRun;
  const guards = await ignoring(Promise.all([whyUnguarded(reader, run, runbook)]), 'Forbidden');
  if (guards?.[0]) refuse(runbook, guards[0]);
  if (!guards) unchecked.add('the admission policies, since you may not read them');

  const frozen = await ignoring(freeze(reader, dryRun, run, runbook), 'Forbidden');
  if (frozen && 'reason' in frozen) refuse(runbook, frozen.message);
  const found =
    frozen?.targets ?? (await ignoring(findTargets(reader, metadata.namespace, spec), 'Forbidden'));
  if (typeof found === 'string') refuse(runbook, found);
  const targets = spec.forEach && found?.map(({ name }) => name);
  if (!frozen) {
    const trial = targets
      ? { params: parameters, target: targets[0], run: run.metadata.name }
      : exampleTrial(spec, parameters);
    const problem = await workProblem(spec, trial, dryRun);
    if (problem) refuse(runbook, problem);
    if (!found) unchecked.add(`the targets, since you may not list each ${spec.forEach?.kind ?? ''}`);
    if (stepsOf(spec).some(({ job, undo }) => job ?? undo?.job))
      unchecked.add(`the CronJobs, since you may not read ${found ? 'them' : 'the targets'}`);
  }
  return { parameters, targets, locks: frozen?.locks, unchecked: [...unchecked] };
}

function valuesOf(runbook: Runbook, given?: Record<string, unknown>): Values {
  const values = shapeProblem(runbook.spec) ?? readParameters(runbook.spec, given, 'parameters');
  return typeof values === 'string' ? refuse(runbook, values) : values;
}

function refuse({ metadata }: Runbook, why: string): never {
  throw new Error(`cannot run runbook/${metadata.name}: ${why}`);
}
