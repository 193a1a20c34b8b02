import { execFile } from 'node:child_process';
import { withoutUserSettings } from '../../src/sandbox/process/environment.js';
import { PROGRAM } from '../../src/sandbox/sandglass.js';

export interface Result {
  code: number | null;
  stdout: string;
  stderr: string;
}

/** Runs the built program to its end, with none of the user's settings. */
export function sandglass(
  args: string[],
  env: Record<string, string> = {},
  timeout = 60_000,
): Promise<Result> {
  const options = {
    env: { ...withoutUserSettings(process.env), TEMPORAL_CONFIG_FILE: '/dev/null', ...env },
    timeout,
  };
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [PROGRAM, ...args], options, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
  });
}
