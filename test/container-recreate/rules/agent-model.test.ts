import assert from 'node:assert/strict';
import fc from 'fast-check';
import { aboutToStop, decide, nextState } from '../../../src/agent/container-state.js';
import type { Instance } from '../../../src/agent/runtime.js';
import type { Plan } from '../../../src/api/container-recreate/record.js';
import type { ContainerState } from '../../../src/api/container-recreate/wire.js';
import { HOUR } from '../../../src/api/core/time.js';
import { forAll } from '../../support/property.js';
import { admitted, aPod, idOf, NAMES, running, T0, validSpecs } from './objects.js';

const CRASHES = ['before saving', 'after saving', 'never'] as const;
const HAPPENINGS = ['exit', 'start', 'report', 'hide'] as const;

type Crash = (typeof CRASHES)[number];
type Happening = (typeof HAPPENINGS)[number];

/** A node, and an agent that remembers nothing but the states it has saved, as `advance` does. */
class World {
  /** The IDs that the agent has stopped, by container. */
  readonly stopped = new Map(NAMES.map((name) => [name, new Set<string>()]));
  readonly instances = new Map(NAMES.map((name) => [name, instanceOf(name, 0)]));
  saved: ContainerState[];
  isComplete = false;
  readonly #statuses = new Map(NAMES.map((name) => [name, running(name)]));
  readonly #hidden = new Set<string>();

  constructor(readonly plan: Plan) {
    this.saved = plan.containers.map(({ name }) => ({ name, phase: 'Pending' }));
  }

  happen(what: Happening, name: string) {
    const instance = this.instances.get(name)!;
    if (what === 'exit') this.instances.set(name, { ...instance, state: 'exited' });
    if (what === 'start' && instance.state === 'exited')
      this.instances.set(name, instanceOf(name, instance.restartCount + 1));
    if (what === 'report')
      this.#statuses.set(name, running(name, instance.restartCount, { ready: instance.state === 'running' }));
    // The runtime may list no instance for a moment, as when the kubelet has just collected the old one.
    if (what === 'hide') this.#hidden.add(name);
  }

  runAgent(crash: Crash) {
    if (this.isComplete) return;
    const { containers, strategy } = this.plan;
    const pod = aPod({ status: { containerStatuses: [...this.#statuses.values()] } });
    const listed = new Map([...this.instances].filter(([name]) => !this.#hidden.delete(name)));
    const states = containers.map(({ name, statusContext: baseline }, index) =>
      nextState({
        previous: this.saved[index]!,
        baseline,
        instance: listed.get(name),
        pod,
        strategy,
        now: T0 + HOUR,
      }),
    );
    const decision = decide(states, listed, strategy);
    if (crash === 'before saving') return;
    this.saved = states;
    this.isComplete = decision.do === 'complete';
    if (decision.do !== 'stop') return;

    const index = states.findIndex(({ name }) => name === decision.name);
    this.saved = states.with(index, aboutToStop(decision.name, decision.instance));
    if (crash === 'after saving') return;
    if (strategy.orderedRecreate)
      assert.ok(states.slice(0, index).every(({ phase }) => phase === 'Succeeded'));
    this.stopped.get(decision.name)!.add(decision.instance.id);
    this.happen('exit', decision.name);
  }

  /** From here on nothing goes wrong. */
  settle() {
    for (let round = 0; round < 10; round++) {
      for (const name of NAMES) for (const what of ['start', 'report'] as const) this.happen(what, name);
      this.runAgent('never');
    }
  }
}

function instanceOf(name: string, restartCount: number): Instance {
  return { id: idOf(name, restartCount), state: 'running', restartCount, startedAt: T0, exitCode: 0 };
}

function worlds(happenings: readonly Happening[]): fc.Arbitrary<() => World> {
  const step = fc.oneof(
    fc.constantFrom(...CRASHES),
    fc.tuple(fc.constantFrom(...happenings), fc.constantFrom(...NAMES)),
  );
  return fc.tuple(validSpecs, fc.array(step, { maxLength: 40, size: 'max' })).map(([spec, steps]) => {
    const play = () => {
      const world = new World(admitted(spec).plan);
      for (const each of steps) {
        if (typeof each === 'string') world.runAgent(each);
        else world.happen(...each);
      }
      world.settle();
      return world;
    };
    return Object.assign(play, { [fc.toStringMethod]: () => JSON.stringify({ spec, steps }) });
  });
}

describe('an agent that may crash anywhere', () => {
  it('never stops two instances of one container', () => {
    forAll(worlds(HAPPENINGS), (play) => {
      for (const [name, ids] of play().stopped) assert.ok(ids.size <= 1, `${name}: ${[...ids].join(', ')}`);
    });
  });

  it('finishes, with every requested container replaced and no other stopped', () => {
    forAll(worlds(HAPPENINGS), (play) => {
      const { isComplete, saved, instances, stopped } = play();
      assert.ok(isComplete);
      for (const name of NAMES) {
        const state = saved.find((each) => each.name === name);
        if (!state) assert.equal(stopped.get(name)!.size, 0);
        else
          assert.deepEqual([state.phase, instances.get(name)!.restartCount > 0], ['Succeeded', true], name);
      }
    });
  });

  it('stops each requested container exactly once, and says so, if none exits by itself', () => {
    forAll(worlds(['start', 'report']), (play) => {
      const { saved, stopped } = play();
      for (const { name, isKilled } of saved)
        assert.deepEqual([[...stopped.get(name)!], isKilled], [[idOf(name, 0)], true]);
    });
  });
});
