import { withoutUserSettings } from '../../src/sandbox/process/environment.js';

/** Runs `body` with these variables in place of the user's settings. */
export async function withVariables<T>(
  variables: Record<string, string>,
  body: () => Promise<T>,
): Promise<T> {
  const { env } = process;
  process.env = { ...withoutUserSettings(env), ...variables };
  try {
    return await body();
  } finally {
    process.env = env;
  }
}
