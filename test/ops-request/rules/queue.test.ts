import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  aheadOf,
  type Entry,
  formatQueue,
  laneOf,
  type Member,
  parseQueue,
  settle,
} from '../../../src/domain/ops-request/queue.js';
import { forAll } from '../../support/property.js';

const OWN_LANE = ['Expose', 'VolumeExpansion'];

function member(name: string, changes: Partial<Member> = {}): Member {
  const { type = 'Restart' } = changes;
  return {
    name,
    type,
    queueBySelf: OWN_LANE.includes(type),
    state: 'pending',
    forced: false,
    needs: [],
    hasJoined: false,
    ...changes,
  };
}

const isUnfinished = ({ state }: Member) => state === 'pending' || state === 'started';

/** Requests that come and go around one annotation, each doing what its workflow would. */
class Model {
  readonly members: Member[] = [];
  readonly dependsOn = new Map<string, string[]>();
  annotation: string | undefined;

  get entries(): Entry[] {
    return parseQueue(this.annotation) ?? [];
  }

  arrive(type: string, forced: boolean): void {
    const arrival = member(`r${this.members.length}`, { type, forced });
    this.members.push(arrival);
    this.settle(arrival);
  }

  /** On a later request, which is the order that can deadlock. */
  depend(dependent: Member, dependency: Member): void {
    if (dependent.state !== 'pending' || this.members.indexOf(dependency) <= this.members.indexOf(dependent))
      return;
    this.dependsOn.set(dependent.name, [...(this.dependsOn.get(dependent.name) ?? []), dependency.name]);
    this.settle(dependent);
  }

  settle(actor?: Member): void {
    for (const each of this.members) each.needs = each.state === 'pending' ? this.#needs(each.name) : [];
    const { entries, doomed } = settle(parseQueue(this.annotation), this.members, actor?.name);
    for (const { name } of doomed) this.members.find((each) => each.name === name)!.state = 'left';
    this.annotation = formatQueue(entries);
    if (actor && entries.some(({ name, inQueue }) => name === actor.name && inQueue)) actor.hasJoined = true;
  }

  /** Resolves to whether it started. */
  tryToStart(request: Member): boolean {
    if (request.state !== 'pending') return false;
    this.settle(request);
    const hasTurn = this.entries.some(({ name, inQueue }) => name === request.name && !inQueue);
    if (!hasTurn || this.#needs(request.name).length > 0) return false;
    request.state = 'started';
    return true;
  }

  end(request: Member, state: 'left' | 'failed'): void {
    if (!isUnfinished(request)) return;
    request.state = state;
    this.settle();
  }

  #needs(name: string): string[] {
    const direct = this.members.filter(
      (each) => this.dependsOn.get(name)?.includes(each.name) && isUnfinished(each),
    );
    return direct.flatMap((each) => [each.name, ...(each.state === 'pending' ? this.#needs(each.name) : [])]);
  }
}

function actions(...kinds: string[]) {
  const action = fc.record({
    kind: fc.constantFrom('arrive', 'arrive', 'start', 'start', 'succeed', 'fail', 'vanish', ...kinds),
    type: fc.constantFrom('Restart', 'Stop', 'Upgrade', ...OWN_LANE),
    a: fc.nat(),
    b: fc.nat(),
  });
  return fc.array(action, { minLength: 10, maxLength: 60 });
}

type Action = ReturnType<typeof actions> extends fc.Arbitrary<(infer A)[]> ? A : never;

function play(script: Action[], onStart: (model: Model, started: Member) => void = () => undefined): Model {
  const model = new Model();
  for (const { kind, type, a, b } of script) {
    const [first, second] = [a, b].map((index) => model.members[index % model.members.length]);
    if (kind === 'arrive' || kind === 'force') model.arrive(type, kind === 'force');
    if (kind === 'damage') model.annotation = a % 2 === 0 ? '[{"name":' : undefined;
    if (!first || !second) continue;
    if (kind === 'start' && model.tryToStart(first)) onStart(model, first);
    if (kind === 'succeed' && first.state === 'started') model.end(first, 'left');
    if (kind === 'fail') model.end(first, 'failed');
    if (kind === 'vanish') model.end(first, 'left');
    if (kind === 'depend') model.depend(first, second);
  }
  return model;
}

describe('the queue of a Cluster', () => {
  it('within a lane, requests start in the order in which they arrived', () => {
    forAll(actions(), (script) => {
      play(script, ({ members }, started) => {
        const earlier = members.slice(0, members.indexOf(started));
        assert.deepEqual(
          earlier.filter((each) => laneOf(each) === laneOf(started) && isUnfinished(each)),
          [],
        );
      });
    });
  });

  it('has one request at work in a lane unless it is forced, whatever happens to the annotation', () => {
    forAll(actions('force', 'depend', 'damage'), (script) => {
      play(script, ({ members }, started) => {
        if (started.forced) return;
        const beside = members.filter(
          (each) => each !== started && each.state === 'started' && laneOf(each) === laneOf(started),
        );
        assert.deepEqual(beside, []);
      });
    });
  });

  it('strands nothing: every request gets its turn, and the annotation goes with the last', () => {
    forAll(actions('force', 'depend', 'damage'), (script) => {
      const model = play(script);
      for (let round = 0; round <= model.members.length; round++) {
        for (const each of model.members)
          if (each.state === 'started' || model.tryToStart(each)) model.end(each, 'left');
      }
      model.settle();
      assert.deepEqual(model.members.filter(isUnfinished), []);
      assert.equal(model.annotation, undefined);
    });
  });

  it('is settled after one pass, so that two requests never rewrite it in turns', () => {
    forAll(actions('force', 'depend', 'damage'), (script) => {
      const model = play(script);
      model.settle();
      const once = model.annotation;
      model.settle();
      assert.equal(model.annotation, once);
    });
  });

  it('is written as upstream writes it', () => {
    const members = [
      member('r1', { state: 'started' }),
      member('v1', { type: 'VerticalScaling', hasJoined: true }),
      member('e1', { type: 'Expose' }),
    ];
    const { entries } = settle([], members, 'e1');
    assert.equal(
      formatQueue(entries),
      '[{"name":"r1","type":"Restart"},{"name":"v1","type":"VerticalScaling","inQueue":true},{"name":"e1","type":"Expose","queueBySelf":true}]',
    );
    assert.equal(aheadOf(entries, 'v1')?.name, 'r1');
  });

  it('a failure cancels the waiters of its own lane, and no others', () => {
    const members = [
      member('e1', { type: 'Expose', state: 'started' }),
      member('r1', { state: 'started' }),
      member('e2', { type: 'Expose', hasJoined: true }),
      member('r2', { hasJoined: true }),
    ];
    const { entries } = settle([], members);
    members[1]!.state = 'failed';
    const after = settle(entries, members);
    assert.deepEqual(after.doomed, [{ name: 'r2', because: 'r1' }]);
    assert.deepEqual(
      after.entries.map(({ name }) => name),
      ['e1', 'e2'],
    );
  });
});
