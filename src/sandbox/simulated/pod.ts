import { isDeleting } from '../../api/core/meta.js';
import type { Container, Pod } from '../../api/core/objects.js';
import { LONGEST_TIMER_MS } from '../../kube/backoff.js';
import { behaviourOf } from './behaviour.js';
import { SimulatedContainer, type Step } from './container.js';
import { KILLED } from './instance.js';

export const HOST_IP = '127.0.0.1';

export type Phase = 'Pending' | 'Running' | 'Succeeded' | 'Failed';

let addressesGiven = 0;

/** Counts up from 127.1.0.1, for all the nodes of this process. */
function nextAddress(): string {
  const index = addressesGiven++;
  const block = Math.floor(index / 250);
  return `127.${1 + (block >> 8)}.${block % 256}.${1 + (index % 250)}`;
}

/** The containers of one pod. They run on timers, so they carry on while the API server is away. */
export class SimulatedPod {
  readonly ip: string;
  readonly startedAt = Date.now();
  /** Init containers and sidecars, in order. */
  readonly inits: SimulatedContainer[];
  readonly apps: SimulatedContainer[];
  #object: Pod;
  #timer?: NodeJS.Timeout;
  #destroyed = false;
  readonly #onStep: () => void;

  constructor(object: Pod, onStep: () => void) {
    const { initContainers = [], containers, hostNetwork } = object.spec;
    this.ip = hostNetwork ? HOST_IP : nextAddress();
    this.inits = initContainers.map(
      ({ name, restartPolicy }) =>
        new SimulatedContainer(name, restartPolicy === 'Always' ? 'sidecar' : 'init'),
    );
    this.apps = containers.map(({ name }) => new SimulatedContainer(name, 'app'));
    this.#object = object;
    this.#onStep = onStep;
  }

  /** The pod as the API server last showed it. */
  get object(): Pod {
    return this.#object;
  }

  get containers(): SimulatedContainer[] {
    return [...this.inits, ...this.apps];
  }

  get initialised(): boolean {
    return this.inits.every(({ initialised }) => initialised);
  }

  /** Nothing runs, and nothing will. */
  get ended(): boolean {
    return this.#isEnding() && !this.containers.some(({ running }) => running);
  }

  get phase(): Phase {
    if (this.ended)
      return this.apps.every(({ current }) => current?.exit?.code === 0) ? 'Succeeded' : 'Failed';
    return this.apps.every(({ current }) => current) ? 'Running' : 'Pending';
  }

  specOf({ name }: SimulatedContainer): Container {
    const { initContainers = [], containers } = this.#object.spec;
    return [...initContainers, ...containers].find((spec) => spec.name === name) ?? { name };
  }

  update(object: Pod): void {
    this.#object = object;
    this.advance();
  }

  /** Takes every step that is due, and sets a timer for the next. */
  advance(): void {
    if (this.#destroyed) return;
    let next = Infinity;
    const reached = (time: number): boolean => {
      if (time <= Date.now()) return true;
      next = Math.min(next, time);
      return false;
    };

    let order: Step['order'] = this.#isEnding() ? 'stop' : 'run';
    for (const container of this.containers) {
      // Sidecars stay up until the containers that they serve are gone.
      const lingers = order === 'stop' && container.role === 'sidecar';
      this.#step(container, lingers ? 'wait' : order, reached);
      if (order === 'run' && container.role !== 'app' && !container.initialised) order = 'wait';
    }
    if (this.#isEnding() && !this.apps.some(({ running }) => running)) {
      for (const container of this.inits) this.#step(container, 'stop', reached);
    }

    clearTimeout(this.#timer);
    if (next < Infinity) {
      this.#timer = setTimeout(() => this.advance(), Math.min(next - Date.now(), LONGEST_TIMER_MS));
    }
    this.#onStep();
  }

  /** For when the pod's object, or the node, has gone. */
  destroy(): void {
    this.#destroyed = true;
    clearTimeout(this.#timer);
    for (const { current } of this.containers) current?.end(KILLED);
  }

  #step(container: SimulatedContainer, order: Step['order'], reached: Step['reached']): void {
    const { metadata, spec } = this.#object;
    container.advance({
      spec: this.specOf(container),
      behaviour: behaviourOf(metadata.annotations, container.name),
      restartPolicy: spec.restartPolicy ?? 'Always',
      graceSeconds: metadata.deletionGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 30,
      order,
      reached,
    });
  }

  #isEnding(): boolean {
    const initFailed = this.inits.some((init) => init.role === 'init' && init.finished && !init.initialised);
    return isDeleting(this.#object) || initFailed || this.apps.every(({ finished }) => finished);
  }
}
