import type { z } from 'zod';
import { quoted } from './pod-cause.js';

/** The one to tell of. `path` reads `.routes[0].name`. */
export function firstIssue({ issues }: z.ZodError): { path: string; message: string } {
  // A misspelt field is also a missing one, and the misspelling is the news.
  const { path = [], message = '' } =
    issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0] ?? {};
  return {
    path: path.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join(''),
    message: quoted(message),
  };
}
