import type { Container } from '../../api/core/objects.js';
import type { Behaviour } from './behaviour.js';
import { Instance, KILLED } from './instance.js';

const INIT_RUNS_FOR_MS = 10;
const CRASHES_AFTER_MS = 10;
const CRASH_BACKOFF = { initialMs: 500, maxMs: 30_000 };

export type Role = 'init' | 'sidecar' | 'app';

/** What a container needs to know of its pod in order to take its next step. */
export interface Step {
  spec: Container;
  behaviour: Behaviour;
  restartPolicy: string;
  graceSeconds: number;
  /** `wait`: it is not its turn to start. `stop`: the pod is ending. */
  order: 'run' | 'wait' | 'stop';
  /** Whether that time has come. If not, there will be another step when it does. */
  reached: (time: number) => boolean;
}

/** One container of a pod's spec, through all its restarts. */
export class SimulatedContainer {
  current?: Instance;
  /** Like a kubelet, we keep one earlier instance and forget the rest. */
  previous?: Instance;
  ready = false;
  /** It has exited, and will not be started again. */
  finished = false;
  /** Why the next instance is held back. */
  backOff?: 'CrashLoopBackOff' | 'ImagePullBackOff';
  #crashes = 0;
  #outdated = false;

  constructor(
    readonly name: string,
    readonly role: Role,
  ) {}

  get running(): boolean {
    return this.current?.running ?? false;
  }

  get instances(): Instance[] {
    return [this.current, this.previous].filter((instance) => instance !== undefined);
  }

  /** Whether the containers after this init container or sidecar may start. */
  get initialised(): boolean {
    return this.role === 'init' ? this.current?.exit?.code === 0 : this.current !== undefined;
  }

  advance(step: Step): void {
    this.backOff = undefined;
    if (!step.behaviour.crash) this.#crashes = 0;
    this.#run(step);
    if (!this.running && step.order === 'run' && this.#wantsStart(step) && this.#mayStart(step)) {
      this.previous = this.current;
      this.current = new Instance(step.spec.image ?? '', (this.previous?.restartCount ?? -1) + 1);
      this.#outdated = false;
      this.#run(step);
    }
    this.finished = this.current?.exit !== undefined && (step.order === 'stop' || !this.#wantsStart(step));
    this.ready = this.#isReady(step);
  }

  /** Ends the running instance if its time has come. */
  #run({ spec, behaviour, graceSeconds, order, reached }: Step): void {
    const instance = this.current;
    if (!instance?.running) return;
    this.#outdated ||= instance.image !== spec.image;
    if (this.#outdated || order === 'stop') instance.askToStop(graceSeconds);

    const { stopping, startedAt } = instance;
    const runFor = behaviour.runFor ?? (this.role === 'init' ? INIT_RUNS_FOR_MS : Infinity);
    if (stopping) {
      const exitAt = stopping.since + behaviour.stopAfter;
      const obeys = exitAt < stopping.killAt;
      if (reached(Math.min(exitAt, stopping.killAt))) instance.end(obeys ? stopping.exitCode : KILLED);
    } else if (behaviour.crash) {
      if (!reached(startedAt + CRASHES_AFTER_MS)) return;
      instance.end(1);
      this.#crashes++;
    } else if (reached(startedAt + runFor)) {
      instance.end(0);
    }
  }

  #wantsStart({ restartPolicy }: Step): boolean {
    if (!this.current || this.#outdated || this.role === 'sidecar') return true;
    if (restartPolicy === 'Always' && this.role === 'app') return true;
    return restartPolicy !== 'Never' && this.current.exit?.code !== 0;
  }

  #mayStart({ spec, behaviour, reached }: Step): boolean {
    // The first restart is prompt, as a kubelet's is.
    const looping = this.#crashes > 1;
    const delay = looping
      ? Math.min(CRASH_BACKOFF.initialMs * 2 ** (this.#crashes - 2), CRASH_BACKOFF.maxMs)
      : behaviour.restartAfter;
    if (this.current?.exit && !reached(this.current.exit.at + delay)) {
      if (looping) this.backOff = 'CrashLoopBackOff';
      return false;
    }
    if (spec.image?.endsWith(':missing')) this.backOff = 'ImagePullBackOff';
    return this.backOff === undefined;
  }

  #isReady({ behaviour, reached }: Step): boolean {
    if (this.role === 'init') return this.initialised;
    if (!this.current?.running || behaviour.unready || behaviour.crash) return false;
    const { readyAfter, readyFor = Infinity, unreadyFor = Infinity } = behaviour;
    const first = this.current.startedAt + readyAfter;
    if (!reached(first)) return false;
    const period = readyFor + unreadyFor;
    const now = Date.now();
    const turnedReady = now - ((now - first) % period);
    return !reached(turnedReady + readyFor) || reached(turnedReady + period);
  }
}
