import { RE2JS } from 're2js';

/** KubeBlocks selects definitions by a prefix of their name, or by a regular expression in Go's syntax. */
export function matchesName(name: string, prefixOrPattern: string): boolean {
  try {
    return name.startsWith(prefixOrPattern) || RE2JS.compile(prefixOrPattern).matcher(name).find();
  } catch {
    return false;
  }
}
