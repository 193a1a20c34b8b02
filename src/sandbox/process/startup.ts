import { messageOf } from '../../kube/errors.js';
import { waitFor } from '../wait-for.js';
import { describeExit, failure, type SandboxProcess } from './child.js';

const TIMEOUT_MS = 180_000;

/** How a long start-up is followed and cut short. */
export interface StartupOptions {
  /** Receives one line for each step. Default: silence. */
  report?: (line: string) => void;
  /** Aborts the start-up, which then cleans up and rejects with the signal's reason. */
  signal?: AbortSignal;
}

/** The start of some programs that must all stay up. The first to die ends every wait, with its log. */
export class Startup {
  readonly #abort = new AbortController();

  constructor(signal?: AbortSignal) {
    if (signal?.aborted) this.#abort.abort(signal.reason);
    signal?.addEventListener('abort', () => this.#abort.abort(signal.reason), { once: true });
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  /** Ends the waits that are still under way. */
  end(): void {
    this.#abort.abort();
  }

  watch(name: string, child: SandboxProcess): SandboxProcess {
    void child.exited.then((status) => {
      if (this.signal.aborted) return;
      this.#abort.abort(failure(`${name} ${describeExit(status)} while the sandbox was starting`, child));
    });
    return child;
  }

  /** Waits for a condition. If it never comes, the log of `suspect` is quoted. */
  async until(description: string, probe: () => unknown, suspect?: SandboxProcess): Promise<void> {
    try {
      await waitFor(description, probe, TIMEOUT_MS, this.signal);
    } catch (error) {
      throw suspect && !this.signal.aborted ? failure(messageOf(error), suspect) : error;
    }
  }
}
