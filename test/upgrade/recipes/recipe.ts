import type { Handle, UpgradeFixture } from '../fixture.js';

/** A run that is open, and how it will end. */
export interface OpenRun {
  of: Handle;
  /** One of `statesOf` its object. */
  state: string;
  /** The summary of the timer that it waits on. */
  waits: RegExp;
  /** Its search attribute `SandglassOutcome`, in the end. */
  outcome: string;
}

/** Requests that are brought to a wait, and later from there to their end. */
export interface Recipe {
  title: string;
  /** Its wait ends by itself, so it has to start after the others. */
  isTimed?: boolean;
  start(user: UpgradeFixture): Promise<{ runs: OpenRun[]; finish(): Promise<void> }>;
}

/** By the name of the namespace that each plays in. */
export type Recipes = Record<string, Recipe>;
