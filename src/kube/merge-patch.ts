import { isDeepStrictEqual } from 'node:util';
import { isRecord } from '../api/core/annotations.js';

/** A JSON merge patch: `null` removes a field, and an array replaces the whole array. */
export type MergePatch<T> = T extends readonly unknown[]
  ? T
  : T extends object
    ? { [K in keyof T]?: MergePatch<T[K]> | null }
    : T;

/** The merge patch that turns `before` into `after`, or `undefined` if they are the same JSON. */
export function diff<T extends object>(before: T | undefined, after: T): MergePatch<T> | undefined {
  const asJson = (value: object): Record<string, unknown> =>
    JSON.parse(JSON.stringify(value)) as Record<string, unknown>;
  return diffObjects(asJson(before ?? {}), asJson(after)) as MergePatch<T> | undefined;
}

function diffObjects(before: Record<string, unknown>, after: Record<string, unknown>): object | undefined {
  const changes = Object.keys({ ...before, ...after }).flatMap((key): [string, unknown][] => {
    // A label may be named `constructor`.
    const [from, to] = [before, after].map((side) => (Object.hasOwn(side, key) ? side[key] : undefined));
    if (isDeepStrictEqual(from ?? null, to ?? null)) return [];
    const change = isRecord(from) && isRecord(to) ? diffObjects(from, to) : (to ?? null);
    return change === undefined ? [] : [[key, change]];
  });
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}
