import { EventEmitter, once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { pino } from 'pino';
import type { ApiResource, KubeObject } from '../src/api/core/meta.js';
import { Reflector } from '../src/kube/reflector.js';
import {
  type Sandbox,
  type SandboxOptions,
  type SandboxProcess,
  startSandbox,
} from '../src/sandbox/sandbox.js';
import { installSandglass } from '../src/sandbox/sandglass.js';
import { installCrds } from '../test/support/kubeblocks.js';

export const PATIENCE_MS = 1_200_000;
export const TUNING: SandboxOptions = { tuneTemporal: !process.env.BENCH_UNTUNED };
/** As the chart sets it. */
export const HEAP = { NODE_OPTIONS: '--max-old-space-size=512' };

/** A size, after `BENCH_SCALE`. */
export function scaled(size: number): number {
  return Math.ceil(size * Number(process.env.BENCH_SCALE ?? 1));
}

export interface Figure {
  name: string;
  value: number;
  unit: string;
  /** The least and the most, over the rounds. */
  spread?: [number, number];
  /** The target, where there is one. */
  atMost?: number;
}

export type Benchmark = () => AsyncIterable<Figure>;

/** Measures in a sandbox of its own, which has the CRDs and the RBAC. The signal aborts at the end. */
export async function* inSandbox(
  options: SandboxOptions,
  measure: (sandbox: Sandbox, signal: AbortSignal) => AsyncIterable<Figure>,
  upstreamCrds?: string,
): AsyncIterable<Figure> {
  const sandbox = await startSandbox({ ...options, ...TUNING });
  const end = new AbortController();
  try {
    if (upstreamCrds) await installCrds(sandbox, upstreamCrds);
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

  constructor(
    { kube }: Sandbox,
    resource: ApiResource<T>,
    signal: AbortSignal,
    nameOf = (object: T): string => object.metadata.name,
  ) {
    const put = (object: T): void => {
      this.#objects.set(nameOf(object), object);
      this.#changes.emit(nameOf(object));
    };
    const sink = { put, remove: () => undefined };
    void new Reflector({ kube, resource, sink, log: pino({ level: 'silent' }) }).run(signal);
  }

  async until(name: string, holds: (object: T) => boolean): Promise<T> {
    for (const signal = AbortSignal.timeout(PATIENCE_MS); ; await once(this.#changes, name, { signal })) {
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

/** Works on so many items at a time. */
export async function inLanes<T>(
  items: T[],
  work: (item: T, index: number) => Promise<unknown>,
  lanes = 32,
): Promise<void> {
  const entries = items.entries();
  const lane = async (): Promise<void> => {
    for (const [index, item] of entries) await work(item, index);
  };
  await Promise.all(Array.from({ length: lanes }, lane));
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

/** Resident memory: `VmRSS` for now, and `VmHWM` for the peak. */
export async function megabytes({ pid }: SandboxProcess, field: 'VmRSS' | 'VmHWM'): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return (Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)?.[1]) * 1024) / 1e6;
}

export function growthOf(what: string, [small = NaN, large = NaN]: number[]): Figure {
  return { name: `${what}, at ten times the size`, value: large / small, unit: 'times', atMost: 1 };
}

/** Says how far long work has come, now and then and at its end. */
export async function progress<T>(describe: () => string, work: () => Promise<T>): Promise<T> {
  const say = (): void => console.log(`    [${Math.round(process.uptime())} s] ${describe()}`);
  const timer = setInterval(say, 20_000);
  try {
    return await work();
  } finally {
    clearInterval(timer);
    say();
  }
}
