import { randomBytes } from 'node:crypto';

/** The exit code of a process that got SIGKILL. */
export const KILLED = 137;

/** One run of a container: what CRI calls a container. Times are by the real clock, in milliseconds. */
export class Instance {
  readonly id = randomBytes(32).toString('hex');
  readonly startedAt = Date.now();
  readonly exited: Promise<void>;
  /** Set once it has been told to stop. */
  stopping?: { since: number; killAt: number; exitCode: number };
  exit?: { at: number; code: number };
  #announceExit?: () => void;

  constructor(
    readonly image: string,
    readonly restartCount: number,
  ) {
    this.exited = new Promise((resolve) => (this.#announceExit = resolve));
  }

  get running(): boolean {
    return this.exit === undefined;
  }

  /** Asking again can only bring the kill forward. */
  askToStop(graceSeconds: number, exitCode = 0): void {
    const killAt = Date.now() + graceSeconds * 1000;
    this.stopping ??= { since: Date.now(), killAt, exitCode };
    this.stopping.killAt = Math.min(this.stopping.killAt, killAt);
  }

  end(code: number): void {
    this.exit ??= { at: Date.now(), code };
    this.#announceExit?.();
  }
}
