import { type ChildProcessByStdio, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Writable } from 'node:stream';
import { type SandboxProcess, type Spawn, startChild } from './child.js';

/**
 * Each line of input lists the process groups that are alive. The input ends when the owner closes
 * the workspace or dies, however it dies, and whatever is left is then cleaned up.
 */
const GUARD = `
trap '' HUP INT TERM
directory=$1
while read -r line; do groups=$line; done
for group in $groups; do kill -s KILL -- "-$group"; done
patience=100
for group in $groups; do
  while kill -s 0 -- "-$group" && [ $((patience -= 1)) -gt 0 ]; do sleep 0.05; done
done
eval "$2"
rm -rf "$directory" || { sleep 1; rm -rf "$directory"; }
`;

interface WorkspaceOptions {
  /** Where the directory is made. Default: the system's temporary directory. */
  parent?: string;
  /** What every program inherits. Default: our own environment. */
  env?: NodeJS.ProcessEnv;
  /** Shell commands to run once the programs are gone, while `$directory` still exists. */
  cleanUp?: string;
}

/** A temporary directory and the programs that log to it. Neither outlives this process. */
export class Workspace {
  readonly directory: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #guard: ChildProcessByStdio<Writable, null, null>;
  readonly #guardExited: Promise<unknown>;
  readonly #running = new Set<SandboxProcess>();
  readonly #runs = new Map<string, number>();
  #closed = false;

  constructor({ parent = tmpdir(), env = process.env, cleanUp = '' }: WorkspaceOptions = {}) {
    mkdirSync(parent, { recursive: true });
    this.directory = mkdtempSync(join(parent, 'sandglass-'));
    this.#env = env;
    this.#guard = spawn('/bin/sh', ['-c', GUARD, 'sandglass-guard', this.directory, cleanUp], {
      env: { PATH: `/usr/bin:/bin:${process.env.PATH ?? ''}` },
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    this.#guardExited = once(this.#guard, 'exit');
    this.#guard.stdin.on('error', () => undefined);
    this.#guard.unref();
  }

  readonly spawn: Spawn = (name, command, args, options) => {
    if (this.#closed) throw new Error(`cannot start ${name}: the sandbox has stopped`);
    const child = startChild(command, args, { ...this.#env, ...options?.env }, this.#logFile(name));
    this.#running.add(child);
    this.#tellGuard();
    void child.exited.then(() => {
      this.#running.delete(child);
      this.#tellGuard();
    });
    return child;
  };

  /** Kills the programs and removes the directory. */
  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#running].map((child) => child.stop('SIGKILL')));
    this.#guard.ref();
    this.#guard.stdin.end();
    await this.#guardExited;
  }

  #tellGuard(): void {
    this.#guard.stdin.write(`${[...this.#running].map(({ pid }) => pid).join(' ')}\n`);
  }

  #logFile(name: string): string {
    const base = name.replace(/[^\w-]/g, '-');
    const run = (this.#runs.get(base) ?? 0) + 1;
    this.#runs.set(base, run);
    return join(this.directory, run === 1 ? `${base}.log` : `${base}.${run}.log`);
  }
}
