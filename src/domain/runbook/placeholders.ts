import { isRecord } from '../../api/core/annotations.js';
import { whatExists } from '../../api/core/names.js';
import type { Value, Values } from './parameters.js';

// Values are put into what is already parsed, and are never looked at again. So a parameter stays text.

/** `$${` is a literal `${`. It also matches one that is not closed, so that no opening reads to the end twice. */
const PLACEHOLDER = /\$\$\{|\$\{([^{}$]*)(\})?/g;
/** These say what is touched and where, which admission must know when the Runbook is written. */
const FIXED = /^operation\.type$|\.(?:kind|apiVersion|\w*[nN]amespace)$/;

export interface Bindings {
  params: Values;
  /** Absent without `forEach`. */
  target?: string;
  /** The run's name, for what must have a new name each time. */
  run?: string;
}

/** Names the field that is at fault, from the step down. */
export class FieldError extends Error {
  constructor(
    readonly field: string,
    predicate: string,
  ) {
    super(`${field}${predicate}`);
  }
}

/** Fills in every string of `value`. `onFilled` hears of each placeholder, and of the field that has it. */
export function fill(
  value: unknown,
  field: string,
  bindings: Bindings,
  onFilled?: (field: string, name: string) => void,
): unknown {
  if (Array.isArray(value))
    return value.map((each, index) => fill(each, `${field}[${index}]`, bindings, onFilled));
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, each]) => {
      if (key.includes('${')) throw new FieldError(field, ' has a placeholder in a key, where none may be');
      return [key, fill(each, `${field}.${key}`, bindings, onFilled)];
    });
    return Object.fromEntries(entries);
  }
  if (typeof value !== 'string') return value;

  let whole: Value | undefined;
  const text = value.replace(PLACEHOLDER, (found, name: string | undefined, closing: string | undefined) => {
    if (name === undefined) return '${';
    if (FIXED.test(field)) throw new FieldError(field, ' cannot be a placeholder');
    if (!closing) throw new FieldError(field, ' has a placeholder with no }; write $${ for a literal ${');
    const filled = valueOf(name.trim(), field, bindings);
    onFilled?.(field, name.trim());
    if (found === value) whole = filled;
    return String(filled);
  });
  return whole ?? text;
}

function valueOf(name: string, field: string, { params, target, run }: Bindings): Value {
  const known = new Map(Object.entries(params).map(([key, value]) => [`params.${key}`, value]));
  if (target !== undefined) known.set('target.name', target);
  const value = name === 'run.name' ? run : known.get(name);
  if (value !== undefined) return value;
  const hint = name === 'target.name' ? 'it needs spec.forEach' : whatExists([...known.keys()], name);
  throw new FieldError(field, ` has the unknown placeholder \${${name.slice(0, 80)}}; ${hint}`);
}
