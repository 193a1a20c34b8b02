import type fc from 'fast-check';
import type { Model } from './model.js';
import { measurement } from './reading.js';
import { untilRest } from './rest.js';
import type { World } from './world.js';

export const COMMANDS_PER_SEED = 6;

/** One ordinary event. */
export interface Action {
  name: string;
  /** It must know the state, so it lets the one before finish. */
  needsRest?: boolean;
  isPossible(model: Readonly<Model>): boolean;
  /** `isRushed`: what came before may still be under way. It may resolve to a detail for the log. */
  run(model: Model, world: World, isRushed: boolean): Promise<string | undefined> | Promise<void>;
}

/** After an action: wait for a rest, or for at most this many changes. */
export type Pace = 'rest' | number;

export class Command implements fc.AsyncCommand<Model, World> {
  constructor(
    readonly action: Action,
    readonly pace: Pace,
  ) {}

  check(model: Readonly<Model>): boolean {
    return model.log.length < COMMANDS_PER_SEED && this.action.isPossible(model);
  }

  async run(model: Model, world: World): Promise<void> {
    const { action, pace } = this;
    if (action.needsRest) await untilRest(model, world);
    if (!action.isPossible(model)) return;
    const isRushed = !model.isAtRest;
    const line = model.log.push(`${isRushed ? 'before a rest, ' : ''}${action.name}`) - 1;
    const note = (text: string) => (model.log[line] = model.log[line]! + text);
    model.isAtRest = false;
    const detail = await action.run(model, world, isRushed);
    if (detail) note(` ${detail}`);
    // A workload is woken from zero when it has come to sleep.
    const enough = pace === 'rest' || model.replicas === 0 ? Infinity : world.changes + pace;
    await untilRest(model, world, () => world.changes >= enough);
    note(` -> ${JSON.stringify(measurement(world.livePods))}`);
  }

  toString(): string {
    return this.action.name;
  }
}
