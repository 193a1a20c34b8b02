/** `--name=value` for each entry, repeated for each value of a list. */
export function flags(values: Record<string, string | number | boolean | string[]>): string[] {
  return Object.entries(values).flatMap(([name, value]) =>
    [value].flat().map((each) => `--${name}=${String(each)}`),
  );
}
