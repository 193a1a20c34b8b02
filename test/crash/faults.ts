import type { ApiRequest, Fault } from '../support/api-proxy.js';

export const WRITE_FAULTS = ['killed', 'lost', 'conflict', 'late'] as const;
/** The label that the other writer of a conflict adds. */
export const RIVAL_LABEL = 'example.com/other-writer';
export type WriteFault = (typeof WRITE_FAULTS)[number];

/** Counts the writes of one trial, and spoils one of them. Events and the Lease are not counted. */
export class Injector {
  /** Those that were applied. */
  readonly writes: string[] = [];
  /** The write that the fault hit, once it has. */
  hit?: string;
  /** The write that met a rival was applied all the same, so it has no precondition. */
  overwroteRival = false;
  frozenAt?: number;
  /** Resolves when the write is applied and its writer waits for the answer, until `thaw`. */
  readonly frozen: Promise<void>;
  #onFrozen!: () => void;
  #thawed?: Promise<void>;
  #thaw?: () => void;
  #contested?: ApiRequest;
  #held?: { deliver: () => Promise<unknown>; untilCount: number };

  constructor(
    private readonly fault?: WriteFault,
    private readonly at = 0,
    /** Changes the object at this path, as another writer would. */
    private readonly interfere?: (path: string) => Promise<void>,
  ) {
    this.frozen = new Promise((resolve) => (this.#onFrozen = resolve));
  }

  readonly beforeWrite: Fault = (request, { deliver }) => {
    // To the cluster it is dead already, though the other trials of its wave still have to reach their writes.
    if (this.#thawed) return 503;
    // Two writes can be on their way at once, so the count may skip the one that was aimed at.
    if (this.hit || this.writes.length + 1 < this.at) return undefined;
    if (this.fault !== 'conflict' && this.fault !== 'late') return undefined;
    this.hit = nameOf(request);
    if (this.fault === 'conflict') {
      if (request.method !== 'PATCH') return 409;
      this.#contested = request;
      return this.interfere?.(request.path).then(() => undefined);
    }
    // After its retry and one write more, since on top of the retry alone it would change nothing.
    this.#held = { deliver, untilCount: this.at + 1 };
    throw new Error('held back');
  };

  async afterWrite(write: ApiRequest): Promise<void> {
    const count = this.writes.push(nameOf(write));
    if (write.path === this.#contested?.path && write.body === this.#contested.body)
      this.overwroteRival = true;
    if (count === this.#held?.untilCount) await this.deliverHeld();
    if (this.hit || count !== this.at || (this.fault !== 'lost' && this.fault !== 'killed')) return;
    this.hit = nameOf(write);
    if (this.fault === 'lost') throw new Error('the answer is lost');
    this.#thawed = new Promise((resolve) => (this.#thaw = resolve));
    this.frozenAt = Date.now();
    this.#onFrozen();
    await this.#thawed;
  }

  thaw(): void {
    this.#thaw?.();
    this.#thawed = undefined;
  }

  async deliverHeld(): Promise<void> {
    const held = this.#held;
    this.#held = undefined;
    await held?.deliver();
  }
}

/** The dry run of a step's request writes nothing. */
export function isCounted({ method, path, body }: ApiRequest): boolean {
  if (body.includes('"generateName":"step-"')) return false;
  return method !== 'GET' && !/\/(events|leases|selfsubjectreviews)\b/.test(path);
}

function nameOf({ method, path }: ApiRequest): string {
  return `${method} ${path.replace(/^.*?\/v\d\w*\/(namespaces\/[^/]+\/)?/, '')}`;
}
