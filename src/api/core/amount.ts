import type { IntOrString } from './meta.js';

/** A number of pods, or a whole percentage of them. */
export type Amount = number | `${number}%`;

export const AN_AMOUNT = 'a number of pods or a whole percentage, such as 2 or "20%"';

/** Also reads `"5"` and `"50 %"`, which can mean only one thing. */
export function parseAmount(value: IntOrString): Amount | undefined {
  if (typeof value === 'number') return Number.isInteger(value) && value >= 0 ? value : undefined;
  const [, digits, percent] = /^(\d{1,9})\s*(%?)$/.exec(value.trim()) ?? [];
  if (digits === undefined) return undefined;
  return percent ? `${Number(digits)}%` : Number(digits);
}

export const A_PORTION = 'a number of pods or a whole percentage up to 100%, such as 2 or "20%"';

/** An amount of the pods that there are, so never above 100%. */
export function parsePortion(value: IntOrString): Amount | undefined {
  const amount = parseAmount(value);
  return typeof amount === 'string' && Number.parseInt(amount, 10) > 100 ? undefined : amount;
}

/** So many of `total`. It also takes a workload's own limits, which the API server has checked. */
export function share(
  amount: IntOrString,
  total: number,
  round: (exact: number) => number = Math.ceil,
): number {
  if (typeof amount === 'number') return amount;
  const number = Number.parseInt(amount, 10) || 0;
  return amount.endsWith('%') ? round((number * total) / 100) : number;
}

/** Of a release that is asked for by flags, or by a runbook's step. */
export const DEFAULT_BATCHES: Amount[] = [1, '50%', '100%'];
