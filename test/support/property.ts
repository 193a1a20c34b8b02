import fc from 'fast-check';

/** Fixed, so that a run can be repeated. `PROPERTY_SEED` and `PROPERTY_RUNS` explore further. */
const seed = integerFrom('PROPERTY_SEED', 1);
const numRuns = integerFrom('PROPERTY_RUNS', 500);

/** Asserts that `check` throws for no generated value. A failure names the seed and the smallest such value. */
export function forAll<T>(arbitrary: fc.Arbitrary<T>, check: (value: T) => void): void {
  fc.assert(fc.property(arbitrary, check), { seed, numRuns, includeErrorInReport: true });
}

function integerFrom(variable: string, fallback: number): number {
  const text = process.env[variable];
  if (!text) return fallback;
  if (!/^-?\d+$/.test(text)) throw new Error(`${variable} is "${text}"; expected an integer`);
  return Number(text);
}
