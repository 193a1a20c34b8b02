import assert from 'node:assert/strict';
import { refOf } from '../../src/api/core/meta.js';
import { ignoring, messageOf } from '../../src/kube/errors.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Fault, Write } from '../support/api-proxy.js';
import { endStateOf } from './end-state.js';
import { type Injector, isCounted } from './faults.js';
import type { SweepFixture } from './fixture.js';
import { assertFinalStatusStands, assertNothingIsLeft, assertOtherWritesStand } from './invariants.js';
import { nextTrialName, type Story } from './journal.js';
import type { Play, Scenario } from './scenario.js';

/** A story has ended when nothing has happened in it for this long. */
const QUIET_MS = 2000;
const SETTLES_WITHIN_MS = 60_000;

export interface Result {
  writes: string[];
  endState: string[];
  /** The write that the fault hit. A run can have fewer writes than the clean one, and then there is none. */
  hit?: string;
  gaveUp?: boolean;
  problem?: string;
}

/** One run of one scenario, with at most one fault. */
export class Trial {
  #wasOutOfService = false;

  private constructor(
    private readonly fixture: SweepFixture,
    readonly story: Story,
    private readonly play: Play,
    readonly injector: Injector,
  ) {}

  static async prepare(fixture: SweepFixture, scenario: Scenario, injector: Injector): Promise<Trial> {
    const story = fixture.journal.open(nextTrialName());
    return new Trial(fixture, story, await scenario.prepare(fixture, story), injector);
  }

  /** `expected` is the clean run's end state. It never rejects. */
  async run(expected?: string[], settlesWithinMs = SETTLES_WITHIN_MS): Promise<Result> {
    const { story, play, injector } = this;
    const disarm = this.#arm();
    let problem: string | undefined;
    try {
      await play.run();
      await injector.deliverHeld();
      await waitFor('the end state', () => this.#hasSettled(expected), settlesWithinMs);
      assert.ok(!this.#wasOutOfService, 'a pod stayed out of service while Temporal was down');
      await play.check?.();
      assertFinalStatusStands(story);
      assertOtherWritesStand(story);
      assert.ok(!injector.overwroteRival, 'a write was applied over a change that it had not read');
      assert.ok(!play.gaveUp?.() || injector.hit?.endsWith('/status'), 'it gave up a call with no cause');
    } catch (error) {
      problem = messageOf(error);
    }
    disarm();
    const result = {
      writes: injector.writes,
      hit: injector.hit,
      endState: endStateOf(story),
      gaveUp: play.gaveUp?.(),
      problem,
    };
    await this.#clear();
    return result;
  }

  async expectService(): Promise<void> {
    await waitFor('service', () => this.play.isInService?.() ?? true, 30_000).catch(
      () => (this.#wasOutOfService = true),
    );
  }

  #hasSettled(expected?: string[]): boolean {
    // A clean run has nothing to be compared with, and all others are compared with it.
    if (Date.now() - this.story.changedAt < (expected ? QUIET_MS : 5 * QUIET_MS)) return false;
    assertNothingIsLeft(this.story);
    if (!expected || this.play.gaveUp?.()) return true;
    const [missing, extra] = [[...expected], [] as string[]];
    for (const line of endStateOf(this.story)) {
      if (missing.includes(line)) missing.splice(missing.indexOf(line), 1);
      else extra.push(line);
    }
    const differences = [...missing.map((line) => `- ${line}`), ...extra.map((line) => `+ ${line}`)];
    // Their lines are all alike.
    const gone = [...this.story.lives.values()]
      .filter(({ isGone }) => isGone)
      .map(({ resource, latest: { metadata } }) => `${resource.kind}/${metadata.name}`);
    assert.ok(
      differences.length === 0,
      [`it differs from the clean run's`, ...differences, `gone: ${gone.join(' ')}`].join('\n'),
    );
    return true;
  }

  #arm(): () => void {
    const { fixture, story, injector } = this;
    const isOurs = (request: Parameters<Fault>[0]) =>
      isCounted(request) && fixture.journal.trialOf(request) === story.name;
    const before: Fault = (request, more) =>
      isOurs(request) ? injector.beforeWrite(request, more) : undefined;
    const after = (write: Write) => (isOurs(write) ? injector.afterWrite(write) : undefined);
    for (const { faults, afterWrite } of fixture.proxies) {
      faults.add(before);
      afterWrite.add(after);
    }
    return () => {
      for (const { faults, afterWrite } of fixture.proxies) {
        faults.delete(before);
        afterWrite.delete(after);
      }
    };
  }

  /** Otherwise each list would cost more than the one before. */
  async #clear(): Promise<void> {
    const { fixture, story } = this;
    fixture.journal.close(story);
    for (const { resource, latest, isGone } of story.lives.values()) {
      if (!isGone && !latest.metadata.ownerReferences?.length)
        await ignoring(fixture.sandbox.kube.delete(resource, refOf(latest)), 'Conflict');
    }
  }
}
