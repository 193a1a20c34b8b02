/** As in `500m`, `1.5`, `11Gi` or `1e3`. */
export type Quantity = string | number;

/** Less memory or storage than this is a size that has lost its unit. */
export const LEAST_SIZE = '1M';

const DECIMAL = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY = ['Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];

/** In billionths, which is Kubernetes' own precision, so that `0.1` and `100m` are exactly equal. */
export function parseQuantity(quantity: Quantity | undefined): bigint | undefined {
  const match = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,2})|([a-zA-Z]*))$/.exec(String(quantity));
  const [, sign, whole = '', fraction = '', exponent, suffix = ''] = match ?? [];
  if (whole + fraction === '' || !(DECIMAL.includes(suffix) || BINARY.includes(suffix))) return undefined;

  const scaled = BigInt(whole + fraction) * 1024n ** BigInt(BINARY.indexOf(suffix) + 1);
  const power =
    (DECIMAL.includes(suffix) ? 3 * DECIMAL.indexOf(suffix) : 9) + Number(exponent ?? 0) - fraction.length;
  const size = power >= 0 ? scaled * 10n ** BigInt(power) : scaled / 10n ** BigInt(-power);
  return sign === '-' ? -size : size;
}

/** Negative if `a` is less, and 0 if they are equal. One that is absent counts as 0. */
export function compareQuantities(a: Quantity | undefined, b: Quantity | undefined): number {
  const difference = (parseQuantity(a) ?? 0n) - (parseQuantity(b) ?? 0n);
  return Math.sign(Number(difference));
}
