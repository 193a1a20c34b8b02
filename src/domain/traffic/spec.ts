import { Lexer, parse, Parser } from 'yaml';
import { type Routing, type TrafficSpec, trafficSchema } from '../../api/batch-release/traffic.js';
import { type BatchRelease, Control } from '../../api/batch-release/wire.js';
import { parseAmount } from '../../api/core/amount.js';
import { matchChoice } from '../../api/core/annotations.js';
import { overLimit } from '../../api/core/limits.js';
import { expectedDuration, parseDuration, SECOND } from '../../api/core/time.js';
import { ROUTE_KINDS } from '../../api/gateway.js';
import { invalid, type ReleaseCondition } from '../batch-release/condition.js';
import { firstIssue } from '../core/issue.js';
import { quoted } from '../core/pod-cause.js';

export const PROPAGATION_MS = 10 * SECOND;
const TEXT_CHARACTERS = 16_384;
const NESTING = 20;

export const TRAFFIC_FIELD = `annotation ${Control.traffic}`;

export interface Traffic extends Pick<Routing, 'service' | 'routes' | 'matches' | 'propagationMs'> {
  /** By batch. */
  weights?: number[];
}

/** From a release's annotation, in JSON or YAML. */
export function readTraffic({ metadata, spec }: BatchRelease): Traffic | ReleaseCondition | undefined {
  const text = metadata.annotations?.[Control.traffic] ?? '';
  if (text.trim() === '') return undefined;
  const excess =
    overLimit(TRAFFIC_FIELD, text.length, TEXT_CHARACTERS, 'characters') ??
    (isTooDeep(text) ? `${TRAFFIC_FIELD} is nested more than ${NESTING} deep` : undefined);
  if (excess) return { reason: 'InvalidPlan', message: excess };
  let value: unknown;
  try {
    // Every scalar is text, so that a header's `true` or `007` stays as it was typed.
    value = parse(text, { schema: 'failsafe', logLevel: 'error', prettyErrors: false });
  } catch (error) {
    const message = `${TRAFFIC_FIELD} is neither JSON nor YAML: ${quoted((error as Error).message)}`;
    return { reason: 'InvalidPlan', message };
  }
  return parseTraffic(value, spec?.releasePlan.batches?.length ?? 0, `${TRAFFIC_FIELD}: traffic`);
}

/** `parse` recurses, and V8 aborts the process if the stack ends while it compiles a pattern. */
function isTooDeep(text: string): boolean {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(text)) {
    Array.from(parser.next(lexeme));
    if (parser.stack.length > NESTING) return true;
  }
  return false;
}

export function parseTraffic(value: unknown, batchCount: number, field: string): Traffic | ReleaseCondition {
  const { data, error } = trafficSchema.safeParse(value);
  if (!data) {
    const { path, message } = firstIssue(error);
    return { reason: 'InvalidPlan', message: `${field}${path}: ${message}` };
  }
  const excess = overLimit(field, JSON.stringify(data).length, TEXT_CHARACTERS, 'characters');
  if (excess) return { reason: 'InvalidPlan', message: excess };
  const { service, match, propagation } = data;

  const propagationMs = propagation === undefined ? PROPAGATION_MS : parseDuration(propagation);
  if (propagationMs === undefined)
    return invalid(`${field}.propagation`, propagation, expectedDuration(propagation));

  const weights = data.weights?.map((weight) => Number.parseInt(String(parseAmount(weight)), 10));
  const bad = weights?.findIndex((weight) => !(weight <= 100)) ?? -1;
  if (bad >= 0) return invalid(`${field}.weights[${bad}]`, data.weights?.[bad], 'a percentage from 0 to 100');
  if (weights && weights.length !== batchCount)
    return invalid(`${field}.weights`, data.weights, `one for each of the ${batchCount} batches`);

  const routes = routesOf(data);
  if (typeof routes === 'number')
    return invalid(`${field}.routes[${routes}].kind`, data.routes[routes]?.kind, ROUTE_KINDS.join(' or '));
  return { service, routes, weights, propagationMs, matches: match?.length ? match : undefined };
}

/** Sorted, so that two releases never each claim one that the other waits for. Or the index of one of no known kind. */
function routesOf({ routes }: TrafficSpec): Routing['routes'] | number {
  const known = new Map<string, Routing['routes'][number]>();
  for (const [index, { kind: typed = 'HTTPRoute', name }] of routes.entries()) {
    const kind = matchChoice(ROUTE_KINDS, typed);
    if (!kind) return index;
    known.set(`${kind}/${name}`, { kind, name });
  }
  return [...known].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, route]) => route);
}

export function smokeTestsOf({ metadata }: BatchRelease): string[] {
  const names = (metadata.annotations?.[Control.smokeTests] ?? '').split(/[\s,]+/).filter(Boolean);
  return [...new Set(names)];
}
