import { isRecord } from '../../../api/core/annotations.js';

// Errors here name types and never values, since a parameter may come from a Secret.

interface TemplateFunction {
  least: number;
  most: number;
  /** Its arguments are worked out only when it asks, as `and` and `or` need. */
  call: (args: (() => unknown)[]) => unknown;
}

function eager(least: number, most: number, call: (...values: unknown[]) => unknown): TemplateFunction {
  return { least, most, call: (args) => call(...args.map((arg) => arg())) };
}

function until(truth: boolean): TemplateFunction {
  const call = (args: (() => unknown)[]): unknown => {
    let value: unknown;
    for (const arg of args) if (isTrue((value = arg())) === truth) break;
    return value;
  };
  return { least: 1, most: Infinity, call };
}

export const FUNCTIONS: ReadonlyMap<string, TemplateFunction> = new Map([
  ['and', until(false)],
  ['or', until(true)],
  ['not', eager(1, 1, (value) => !isTrue(value))],
  ['eq', eager(2, Infinity, (first, ...others) => others.some((other) => isEqual(first, other)))],
  ['ne', eager(2, 2, (a, b) => !isEqual(a, b))],
  ['lt', eager(2, 2, (a, b) => isLess(a, b))],
  ['le', eager(2, 2, (a, b) => !isLess(b, a))],
  ['gt', eager(2, 2, (a, b) => isLess(b, a))],
  ['ge', eager(2, 2, (a, b) => !isLess(a, b))],
  ['len', eager(1, 1, lengthOf)],
  ['index', eager(1, Infinity, (value, ...keys) => keys.reduce(memberOf, value))],
]);

export function isTrue(value: unknown): boolean {
  return typeof value === 'object' && value !== null ? Object.keys(value).length > 0 : Boolean(value);
}

/** Only what the data itself holds: never a property that JavaScript gives every object. */
export function memberOf(value: unknown, key: unknown): unknown {
  if (Array.isArray(value) && typeof key === 'number') return value[key];
  if (isRecord(value) && typeof key === 'string') return Object.hasOwn(value, key) ? value[key] : undefined;
  if (value == null) return undefined;
  throw new Error(`cannot look into ${typeOf(value)} by ${typeOf(key)}`);
}

function isEqual(a: unknown, b: unknown): boolean {
  if (a == null || b == null) return a == null && b == null;
  if (typeof a === 'object' || typeof a !== typeof b)
    throw new Error(`cannot compare ${typeOf(a)} with ${typeOf(b)}`);
  return a === b;
}

function isLess(a: unknown, b: unknown): boolean {
  if (typeof a === 'number' && typeof b === 'number') return a < b;
  if (typeof a === 'string' && typeof b === 'string') return a < b;
  throw new Error(`cannot order ${typeOf(a)} and ${typeOf(b)}`);
}

function lengthOf(value: unknown): number {
  if (typeof value === 'string') return new TextEncoder().encode(value).length;
  if (typeof value === 'object' && value !== null) return Object.keys(value).length;
  throw new Error(`${typeOf(value)} has no length`);
}

function typeOf(value: unknown): string {
  if (value == null) return 'a missing value';
  if (typeof value === 'object') return Array.isArray(value) ? 'a list' : 'a map';
  return `a ${typeof value}`;
}
