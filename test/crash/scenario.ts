import { type KubeObject, refOf } from '../../src/api/core/meta.js';
import type { Outcome } from '../../src/api/request.js';
import { eventually } from '../support/eventually.js';
import type { SweepFixture } from './fixture.js';
import { kindOf } from './invariants.js';
import type { Story } from './journal.js';

export interface Scenario {
  /** Makes what the request acts on, named after the story. No fault is injected yet. */
  prepare(fixture: SweepFixture, story: Story): Promise<Play>;
  /** It needs the legacy KubeBlocks, which has a cluster of its own. */
  isLegacy?: boolean;
  /** It takes a pod out of service, so Temporal goes down at each of its writes and not only at one. */
  drains?: boolean;
}

export interface Play {
  /** Makes the request, and resolves when it has ended and is gone. */
  run(): Promise<void>;
  /** Asserts what must have held all the way. */
  check?(): void | Promise<void>;
  /** It must come to hold while Temporal is still down. */
  isInService?(): boolean;
  /** True after the one other end that is allowed: a call that cannot be repeated was never made. */
  gaveUp?(): boolean;
}

/** Resolves to how the request ended. */
export function outcomeOf(story: Story, { uid, name }: { uid: string; name: string }): Promise<Outcome> {
  return eventually(
    `${name} to end`,
    () => {
      const life = story.lives.get(uid);
      const summary = life && kindOf(life.resource)!.summarise(life.latest);
      if (summary?.outcome) return summary.outcome;
      throw new Error(JSON.stringify(summary));
    },
    180_000,
  );
}

export async function remove(
  { sandbox }: SweepFixture,
  story: Story,
  { uid, name }: { uid: string; name: string },
): Promise<void> {
  const life = () => story.lives.get(uid)!;
  const latest: KubeObject = await eventually(`${name} to be seen`, () => life().latest);
  await eventually(`${name} to be deleted`, () =>
    sandbox.kube.delete(life().resource, refOf(latest)).then(() => true),
  );
  await eventually(`${name} to go`, () => life().isGone, 120_000);
}

export function reaches(story: Story, { metadata }: KubeObject, phase: string) {
  const phaseNow = () => {
    const { resource, latest } = story.lives.get(metadata.uid)!;
    return kindOf(resource)!.summarise(latest).phase;
  };
  return eventually(`${metadata.name} to be ${phase}`, () => phaseNow() === phase, 120_000);
}

/** The API server may be away, and a silent watch outlasts a fixture's own patience. */
export async function persistently<T>(call: () => Promise<T>): Promise<T> {
  return (await eventually('a call', async () => ({ result: await call() }), 180_000)).result;
}
