import { spawn } from 'node:child_process';
import { closeSync, openSync, readFileSync } from 'node:fs';

const PATIENCE_MS = 20_000;
const QUOTED_LINES = 15;

export interface SandboxProcess {
  pid: number;
  exited: Promise<number | NodeJS.Signals>;
  /** Its standard output and error so far. */
  output(): string;
  /** Resolves once it is gone. Default: SIGTERM. SIGKILL follows after 20 s. */
  stop(signal?: NodeJS.Signals): Promise<void>;
}

interface SpawnOptions {
  /** Added to the environment. */
  env?: Record<string, string>;
}

/** Starts a program. `name` names its log file, and stands for it in messages. */
export type Spawn = (name: string, command: string, args: string[], options?: SpawnOptions) => SandboxProcess;

/** Starts a program in a process group of its own, which a terminal's Ctrl-C does not reach. */
export function startChild(
  command: string,
  args: string[],
  env: NodeJS.ProcessEnv,
  logFile: string,
): SandboxProcess {
  const log = openSync(logFile, 'a');
  const child = spawn(command, args, { env, detached: true, stdio: ['ignore', log, log] });
  closeSync(log);
  const { pid } = child.on('error', () => undefined);
  if (pid === undefined) throw new Error(`cannot run ${command}: no such program, or it is not executable`);

  const exited = new Promise<number | NodeJS.Signals>((resolve) => {
    child.once('exit', (code, signal) => {
      signalGroup(pid, 'SIGKILL');
      resolve(signal ?? code ?? 0);
    });
  });
  return {
    pid,
    exited,
    output: () => readFileSync(logFile, 'utf8'),
    async stop(signal = 'SIGTERM'): Promise<void> {
      child.kill(signal);
      const timer = setTimeout(() => child.kill('SIGKILL'), PATIENCE_MS);
      await exited;
      clearTimeout(timer);
    },
  };
}

/** An error that says what went wrong, and quotes the end of the program's log. */
export function failure(summary: string, child: SandboxProcess): Error {
  const lines = child.output().split('\n').filter(Boolean).slice(-QUOTED_LINES);
  if (lines.length === 0) return new Error(`${summary}. Its log is empty.`);
  return new Error([`${summary}. Its log ends:`, ...lines].join('\n  '));
}

export function describeExit(status: number | NodeJS.Signals): string {
  return typeof status === 'number' ? `exited with code ${status}` : `was killed by ${status}`;
}

/** Waits for a program that should end by itself, and fails unless it succeeds. */
export async function completion(name: string, child: SandboxProcess, signal?: AbortSignal): Promise<void> {
  const kill = (): void => void child.stop('SIGKILL');
  if (signal?.aborted) kill();
  signal?.addEventListener('abort', kill);
  const status = await child.exited;
  signal?.removeEventListener('abort', kill);
  signal?.throwIfAborted();
  if (status !== 0) throw failure(`${name} ${describeExit(status)}`, child);
}

export function signalGroup(leader: number, signal: NodeJS.Signals): void {
  try {
    process.kill(-leader, signal);
  } catch {
    // The group is empty.
  }
}
