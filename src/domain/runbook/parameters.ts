import { RE2JS } from 're2js';
import { matchChoice } from '../../api/core/annotations.js';
import { LIMITS } from '../../api/core/limits.js';
import { whatExists } from '../../api/core/names.js';
import type { Parameter } from '../../api/runbook/schema.js';
import type { Spec } from '../../api/runbook/wire.js';
import { invalid } from '../batch-release/condition.js';

export type Value = string | number | boolean;
export type Values = Record<string, Value>;

/** Each is also the name of a variable in a Job. */
const NAME = /^[a-z_]\w{0,62}$/i;

/** Every parameter's value, in its type. Or what is wrong, where `field` is the path of `given`. */
export function readParameters(
  { parameters = {} }: Spec,
  given: Record<string, unknown> = {},
  field: string,
): Values | string {
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(parameters, name));
  if (unknown !== undefined)
    return `${field}: the Runbook has no parameter ${JSON.stringify(unknown.slice(0, 80))}; ${whatExists(Object.keys(parameters), unknown)}`;
  const values = new Map<string, Value>();
  for (const [name, parameter] of Object.entries(parameters)) {
    const typed = Object.hasOwn(given, name) ? given[name] : parameter.default;
    const { value, expected } = readValue(parameter, typed);
    if (value === undefined) return invalid(`${field}.${name}`, typed, expected).message;
    values.set(name, value);
  }
  return Object.fromEntries(values);
}

export function declarationProblem(name: string, parameter: Parameter): string | undefined {
  const field = `spec.parameters.${name}`;
  if (!NAME.test(name))
    return invalid('a key of spec.parameters', name, 'letters, digits and underscores').message;
  const { pattern, type = 'string' } = parameter;
  if (pattern !== undefined && type !== 'string') return `${field}.pattern is only for a string`;
  try {
    RE2JS.compile(pattern ?? '');
  } catch {
    return invalid(`${field}.pattern`, pattern, 'a regular expression in RE2 syntax').message;
  }
  const stated = {
    default: parameter.default,
    ...Object.fromEntries((parameter.enum ?? []).map((each, index) => [`enum[${index}]`, each])),
  };
  for (const [key, typed] of Object.entries(stated)) {
    const { value, expected } = readValue(parameter, typed);
    if (typed !== undefined && value === undefined)
      return invalid(`${field}.${key}`, typed, expected).message;
  }
  return undefined;
}

/** A value that the Runbook itself allows, if it states one. */
export function exampleOf(parameter: Parameter): Value | undefined {
  return readValue(parameter, parameter.default ?? parameter.enum?.[0]).value;
}

function readValue(
  { type = 'string', enum: choices, pattern }: Parameter,
  typed: unknown,
): { value?: Value; expected: string } {
  const value = CONVERTERS[type](typed);
  if (choices) {
    const allowed = choices.map(CONVERTERS[type]);
    if (value === undefined || !allowed.includes(value))
      return {
        expected: `one of ${choices
          .map((each) => JSON.stringify(each))
          .join(', ')
          .slice(0, 300)}, as ${A_VALUE[type]}`,
      };
  }
  if (pattern !== undefined && typeof value === 'string' && !RE2JS.compile(pattern).matcher(value).find())
    return { expected: `a string that matches ${pattern}` };
  return { value, expected: A_VALUE[type] };
}

const A_VALUE = {
  string: `a string of up to ${LIMITS.messageCharacters} characters, in quotes if it looks like a number`,
  integer: 'a whole number',
  boolean: 'true or false',
};

const CONVERTERS: Record<keyof typeof A_VALUE, (typed: unknown) => Value | undefined> = {
  // YAML has made 17.1 of an unquoted 17.10, so no number is taken for text.
  string: (typed) =>
    typeof typed === 'string' && typed.length <= LIMITS.messageCharacters ? typed : undefined,
  integer(typed) {
    const number = typeof typed === 'string' && /^-?\d+$/.test(typed.trim()) ? Number(typed) : typed;
    return Number.isSafeInteger(number) ? (number as number) : undefined;
  },
  boolean(typed) {
    const word =
      typeof typed === 'string' || typeof typed === 'boolean'
        ? matchChoice(['true', 'false'], String(typed))
        : undefined;
    return word && word === 'true';
  },
};
