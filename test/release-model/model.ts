import type { Setup } from './setup.js';
import { type Flaw, flawOf, isPending, released, resting, settled, type State, weightOf } from './state.js';

/** Every state that the workload may be in, and what its pods may do until it next rests. */
export class Model {
  states: State[];
  /** The commands that have run. */
  readonly log: string[] = [];
  /** Every version that was stable at some rest, oldest first. */
  readonly stables = new Set<string>();
  /** The versions that deserve a rejection. */
  readonly condemned = new Set<string>();
  isAtRest = true;

  /** The most pods that each version may have. */
  readonly limits = new Map<string, number>();
  /** The highest weight that each version may have, where there is traffic. */
  readonly weights = new Map<string, number>();
  /** Versions that Kubernetes itself may hand out for a moment. */
  readonly exposed = new Set<string>();
  fewestReplicas = 0;
  mostReplicas = 0;
  /** The UIDs of pods that the test has harmed, and of ReplicaSets whose pods it has. */
  readonly harmed = new Set<string>();

  #versions = 1;

  constructor(readonly setup: Setup) {
    this.states = [resting(setup.first, setup.replicas)];
    this.rest(this.states, {});
  }

  /** All states agree on this, and on `replicas`. */
  get template(): string {
    return this.states[0]!.template;
  }

  get replicas(): number {
    return this.states[0]!.replicas;
  }

  /** The states that it may come to rest in. */
  get outcomes(): State[] {
    return this.states.map((state) => settled(state, this.setup));
  }

  /** The template may be pending or rejected. */
  get isUnreleased(): boolean {
    return this.states.some(({ template, stable }) => template !== stable);
  }

  /** Its first pods never started, and no fix has been promoted yet. */
  get mayHaveBadStable(): boolean {
    return this.states.some(({ stable }) => flawOf(stable));
  }

  newVersion(flaw?: Flaw): string {
    return `v${++this.#versions}${flaw ? `-${flaw}` : ''}`;
  }

  /** Call it before the write that it stands for, since pods follow at once. */
  step(next: (state: State) => State | State[]): void {
    const states = [...this.states, ...this.outcomes].flatMap(next).map((each) => released(each, this.setup));
    this.states = [...new Map(states.map((state) => [JSON.stringify(state), state])).values()];
    this.#allow();
  }

  /** `pods` has the live ones by version. Those of a superseded version may stay until they are replaced. */
  rest(states: State[], pods: Record<string, number>): void {
    this.states = states;
    this.isAtRest = true;
    this.limits.clear();
    for (const [version, count] of Object.entries(pods)) this.limits.set(version, count);
    this.weights.clear();
    this.exposed.clear();
    this.harmed.clear();
    this.fewestReplicas = this.mostReplicas = this.replicas;
    for (const { stable } of states) if (!flawOf(stable)) this.stables.add(stable);
    this.#allow();
  }

  #allow(): void {
    for (const state of [...this.states, ...this.outcomes]) {
      this.limits.set(state.stable, Infinity);
      this.weights.set(state.stable, 100);
      if (!isPending(state)) continue;
      const weight = flawOf(state.stable) ? 100 : weightOf(state, this.setup);
      this.weights.set(state.template, Math.max(weight, this.weights.get(state.template) ?? 0));
      // A pod that never worked loses nothing by the fix.
      const limit = flawOf(state.stable) ? Infinity : state.given;
      this.limits.set(state.template, Math.max(limit, this.limits.get(state.template) ?? 0));
    }
    this.fewestReplicas = Math.min(this.fewestReplicas, this.replicas);
    this.mostReplicas = Math.max(this.mostReplicas, this.replicas);
  }
}
