import { EventEmitter, once } from 'node:events';
import { Client, Connection } from '@temporalio/client';
import { pino } from 'pino';
import { Reflector } from '../src/kube/reflector.js';
import { type ApiResource, type KubeObject, refOf } from '../src/resources/core/meta.js';
import { workflowIdOf } from '../src/resources/request.js';
import { type Sandbox, type SandboxOptions, startSandbox } from '../src/sandbox/sandbox.js';
import { installSandglass } from '../src/sandbox/sandglass.js';
import { waitFor } from '../src/sandbox/wait-for.js';

const PATIENCE_MS = 300_000;

export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** The target, where there is one. */
  atMost?: number;
}

export type Benchmark = () => AsyncIterable<Figure>;

/** Measures in a sandbox of its own, which has the CRDs and the RBAC. The signal aborts at the end. */
export async function* inSandbox(
  options: SandboxOptions,
  measure: (sandbox: Sandbox, signal: AbortSignal) => AsyncIterable<Figure>,
): AsyncIterable<Figure> {
  const sandbox = await startSandbox(options);
  const end = new AbortController();
  try {
    await installSandglass(sandbox);
    yield* measure(sandbox, end.signal);
  } finally {
    end.abort();
    await sandbox.stop();
  }
}

/** Sees objects through a watch, so that no polling interval blurs a measurement. */
export class Observer<T extends KubeObject> {
  readonly #objects = new Map<string, T>();
  readonly #changes = new EventEmitter().setMaxListeners(0);

  constructor({ kube }: Sandbox, resource: ApiResource<T>, signal: AbortSignal) {
    const put = (object: T): void => {
      this.#objects.set(object.metadata.name, object);
      this.#changes.emit('change');
    };
    const sink = { put, remove: () => undefined };
    void new Reflector({ kube, resource, sink, log: pino({ level: 'silent' }) }).run(signal);
  }

  async until(name: string, holds: (object: T) => boolean): Promise<T> {
    for (const signal = AbortSignal.timeout(PATIENCE_MS); ; await once(this.#changes, 'change', { signal })) {
      const object = this.#objects.get(name);
      if (object && holds(object)) return object;
    }
  }
}

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** The events in the history of a request's latest run. */
export async function historyLength(
  sandbox: Sandbox,
  { kind }: ApiResource,
  request: KubeObject,
  when: 'closed' | 'now',
): Promise<number> {
  const connection = await Connection.connect({ address: sandbox.temporal.address });
  try {
    const handle = new Client({ connection }).workflow.getHandle(workflowIdOf({ kind, ...refOf(request) }));
    return await waitFor('the workflow to close', async () => {
      const { status, historyLength } = await handle.describe();
      return (when === 'now' || status.name !== 'RUNNING') && historyLength;
    });
  } finally {
    await connection.close();
  }
}
