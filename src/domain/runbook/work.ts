import { z } from 'zod';
import { trafficSchema } from '../../api/batch-release/traffic.js';
import { STYLES } from '../../api/batch-release/wire.js';
import { A_PORTION, type Amount, DEFAULT_BATCHES, parsePortion } from '../../api/core/amount.js';
import { matchChoice } from '../../api/core/annotations.js';
import { isImage } from '../../api/core/image.js';
import { LIMITS } from '../../api/core/limits.js';
import { expectedDuration, parseDuration } from '../../api/core/time.js';
import { intOrString, objectName } from '../../api/crd.js';
import { checkNames } from '../../api/metric-check/schema.js';
import { type Action, ACTIONS } from '../../api/runbook/schema.js';
import { findWorkloadType, kindsOf, WATCHED_TYPES } from '../../api/workloads.js';
import { idleBatch } from '../batch-release/growth.js';
import { firstIssue } from '../core/issue.js';
import { type Bindings, FieldError, fill } from './placeholders.js';

// What a step asks for, once its placeholders are filled.

function parsed<T>(
  parse: (text: string) => T | undefined,
  expected: (text: string) => string,
): z.ZodType<T, string> {
  return z.string().transform((text, context) => {
    const value = parse(text);
    if (value === undefined) context.addIssue(`expected ${expected(text)}`);
    return value ?? z.NEVER;
  });
}

const duration = parsed(parseDuration, expectedDuration);

const workloadRef = z
  .strictObject({ apiVersion: z.string(), kind: z.string(), name: objectName })
  .transform(({ apiVersion, kind, name }, context) => {
    const type = findWorkloadType(apiVersion, kind);
    if (!type) context.addIssue(`expected ${kindsOf(WATCHED_TYPES)}`);
    return type ? { type, name } : z.NEVER;
  });

const batches = z
  .array(intOrString)
  .min(1)
  .max(LIMITS.batches)
  .transform((typed, context): Amount[] => {
    const amounts = typed.map(parsePortion);
    const bad = amounts.every((amount) => amount !== undefined)
      ? idleBatch(amounts)
      : { index: amounts.indexOf(undefined), expected: A_PORTION };
    if (bad) context.addIssue({ code: 'custom', path: [bad.index], message: `expected ${bad.expected}` });
    return amounts as Amount[];
  });

/** The API server checks the rest of a request's own spec. */
const SCHEMAS = {
  operation: z
    .looseObject({ type: z.string(), clusterName: objectName.optional(), clusterRef: objectName.optional() })
    .refine(
      ({ clusterName, clusterRef }) => !clusterName !== !clusterRef,
      'expected either clusterName or clusterRef',
    ),
  restart: z.looseObject({ workloadRef }),
  release: z
    .strictObject({
      workloadRef,
      images: z
        .record(z.string(), z.string().refine(isImage, 'expected an image, such as shop:2'))
        .refine((images) => Object.keys(images).length > 0, 'expected at least one container'),
      batches: batches.default(DEFAULT_BATCHES),
      style: parsed(
        (text) => matchChoice(STYLES, text),
        () => STYLES.join(', '),
      ).optional(),
      soak: z.string().optional(),
      deadline: z.string().optional(),
      rollback: z.boolean().optional(),
      manual: z.boolean().optional(),
      checks: checkNames.optional(),
      traffic: trafficSchema.optional(),
      smokeTests: checkNames.optional(),
    })
    .refine(({ rollback, deadline, checks, smokeTests }) => !rollback || (deadline ?? checks ?? smokeTests), {
      path: ['rollback'],
      error: 'it needs a deadline, checks or smokeTests, which say when a batch has failed',
    }),
  promote: z.strictObject({ workloadRef }),
  checks: z.strictObject({
    names: checkNames.min(1),
    for: duration.default(0),
    workloadRef: workloadRef.optional(),
  }),
  job: objectName,
  approval: z.strictObject({
    count: z.int().min(1).max(LIMITS.approvers).default(1),
    notRequester: z.boolean().optional(),
    timeout: duration.optional(),
    message: z.string().optional(),
  }),
  sleep: duration,
};

export type Works = { [K in keyof typeof SCHEMAS]: z.output<(typeof SCHEMAS)[K]> };
export type Work = { [K in keyof Works]: { do: K; spec: Works[K] } }[keyof Works];
export type NamedWorkload = Works['promote']['workloadRef'];

/** Throws a `FieldError`. */
export function workOf(action: Action, bindings: Bindings, onFilled?: Parameters<typeof fill>[3]): Work {
  const [name, ...more] = ACTIONS.filter((each) => action[each] !== undefined);
  if (!name || more.length > 0)
    throw new FieldError('', `it must have exactly one of: ${ACTIONS.join(', ')}`);
  const { data, error } = SCHEMAS[name].safeParse(fill(action[name], name, bindings, onFilled));
  if (!error) return { do: name, spec: data } as Work;
  const { path, message } = firstIssue(error);
  throw new FieldError(`${name}${path}`, `: ${message}`);
}

export function nameOfWorkload({ type, name }: NamedWorkload): string {
  return `${type.resource.kind}/${name}`;
}

/** `Kind/name` of what it changes. */
export function subjectOf(work: Work): string | undefined {
  if (work.do === 'operation') return `Cluster/${work.spec.clusterName ?? work.spec.clusterRef ?? ''}`;
  return work.do === 'restart' || work.do === 'release' || work.do === 'promote'
    ? nameOfWorkload(work.spec.workloadRef)
    : undefined;
}
