import { LIMITS, overLimit } from '../../api/core/limits.js';
import { isLabelKey, isLabelValue } from '../../api/core/names.js';
import { expectedDuration, parseDuration } from '../../api/core/time.js';
import type { Action } from '../../api/runbook/schema.js';
import type { Spec } from '../../api/runbook/wire.js';
import { kindsOf, WATCHED_TYPES } from '../../api/workloads.js';
import { invalid } from '../batch-release/condition.js';
import { quoted } from '../core/pod-cause.js';
import { declarationProblem, exampleOf, type Values } from './parameters.js';
import { type Bindings, FieldError } from './placeholders.js';
import { fleetResourceOf, type Planned, stepsOf } from './plan.js';
import { releaseProblem, type Request, requestOf } from './requests.js';
import { workOf } from './work.js';

// The mistakes of a Runbook, by step and field.

/** Has the API server check a request. Resolves to why it would refuse it. */
export type DryRun = (request: Request) => Promise<string | undefined>;

export interface Trial extends Bindings {
  /** The placeholders whose values are made up, so that a field which has one may be at fault for that alone. */
  guessed?: string[];
}

const GUESSES = { string: 'example', integer: 1, boolean: true };

/** Those that show whatever the values. */
export function shapeProblem(spec: Spec): string | undefined {
  const steps = stepsOf(spec);
  const outer = [...spec.steps, ...(spec.finally ?? [])];
  const names = outer.flatMap(({ name, parallel = [] }) => [name, ...parallel.map((member) => member.name)]);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  const undoneGroup = outer.find(({ parallel, undo }) => parallel && undo);
  return [
    overLimit('spec', JSON.stringify(spec).length, LIMITS.frozenSpecCharacters, 'characters'),
    overLimit('spec', steps.length, LIMITS.steps, 'steps'),
    repeated && `step ${repeated}: its name is used twice`,
    undoneGroup && `step ${undoneGroup.name}: undo belongs on the members of a parallel`,
    ...Object.entries(spec.parameters ?? {}).map(([name, parameter]) => declarationProblem(name, parameter)),
    spec.forEach && fleetProblem(spec.forEach, steps.length),
    ...steps.map((step) => placeProblem(step)?.replace(/^/, `step ${step.name}: `)),
  ].find(Boolean);
}

/** For a Runbook that has no run yet. */
export function exampleTrial({ parameters = {}, forEach }: Spec, known?: Values): Trial {
  const entries = Object.entries(parameters).map(([name, parameter]) => {
    const value = known?.[name] ?? exampleOf(parameter);
    return { name, value: value ?? GUESSES[parameter.type ?? 'string'], isGuess: value === undefined };
  });
  return {
    params: Object.fromEntries(entries.map(({ name, value }) => [name, value])),
    target: forEach && GUESSES.string,
    run: GUESSES.string,
    guessed: [
      'run.name',
      'target.name',
      ...entries.flatMap(({ name, isGuess }) => (isGuess ? `params.${name}` : [])),
    ],
  };
}

/** The first step or undo that cannot work with these values. */
export async function workProblem(spec: Spec, trial: Trial, dryRun?: DryRun): Promise<string | undefined> {
  const problems = stepsOf(spec).flatMap((step) => [
    actionProblem(step, trial, dryRun).then((problem) => problem && `step ${step.name}: ${problem}`),
    ...(step.undo
      ? [
          actionProblem(step.undo, trial, dryRun).then(
            (problem) => problem && `undo of step ${step.name}: ${problem}`,
          ),
        ]
      : []),
  ]);
  return (await Promise.all(problems)).find(Boolean);
}

async function actionProblem(action: Action, trial: Trial, dryRun?: DryRun): Promise<string | undefined> {
  const unsure: string[] = [];
  try {
    const work = workOf(action, trial, (field, name) => trial.guessed?.includes(name) && unsure.push(field));
    const request = requestOf(work);
    const own = work.do === 'release' ? releaseProblem(work.spec) : undefined;
    const problem = own ?? (request && (await dryRun?.(request)))?.replaceAll('spec.', `${work.do}.`);
    if (!problem || unsure.some((field) => problem.includes(field))) return undefined;
    return own ?? `its ${request?.resource.kind ?? ''} would be refused: ${quoted(problem)}`;
  } catch (error) {
    if (!(error instanceof FieldError)) throw error;
    return unsure.includes(error.field) && !error.message.includes('placeholder') ? undefined : error.message;
  }
}

function placeProblem({ isFinal, window, approval, undo, timeout }: Planned): string | undefined {
  for (const [field, text] of Object.entries({ timeout, 'undo.timeout': undo?.timeout }))
    if (text !== undefined && !parseDuration(text))
      return invalid(field, text, expectedDuration(text)).message;
  if (undo?.approval) return 'undo.approval: nothing may delay an undo';
  if (isFinal && (window ?? approval))
    return `${window ? 'window' : 'approval'}: nothing may delay spec.finally`;
  return isFinal && undo ? 'undo: spec.finally is never undone' : undefined;
}

function fleetProblem(forEach: NonNullable<Spec['forEach']>, steps: number): string | undefined {
  const { apiVersion, kind, concurrency = 1, selector } = forEach;
  if (!fleetResourceOf(forEach))
    return `spec.forEach.kind is ${kind} of ${apiVersion}; expected Cluster of apps.kubeblocks.io, ${kindsOf(WATCHED_TYPES)}`;
  const terms = [
    ...Object.entries(selector.matchLabels ?? {}).map(([key, value]) => ({
      key,
      operator: 'In',
      values: [value],
    })),
    ...(selector.matchExpressions ?? []),
  ];
  const bad = terms.find(
    ({ key, operator, values = [] }) =>
      !isLabelKey(key) || !values.every(isLabelValue) || operator.endsWith('In') !== values.length > 0,
  );
  if (bad)
    return invalid('a term of spec.forEach.selector', bad, 'a label, with values for In and NotIn only')
      .message;
  return overLimit(
    'spec.forEach.concurrency times the steps',
    concurrency * steps,
    LIMITS.stepsAtOnce,
    'steps at once',
  );
}
