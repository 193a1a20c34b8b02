import type { Spawn } from './process/child.js';
import type { Startup } from './process/startup.js';
import type { Program } from './programs/catalog.js';

/** What each part of a sandbox needs in order to start. */
export interface Site {
  directory: string;
  /** Starts a program on the sandbox's network. */
  spawn: Spawn;
  /** The path of a program that was found beforehand. */
  program: (name: Program) => string;
  startup: Startup;
  /** Adds a step to stopping the sandbox. The last added runs first. */
  defer: (undo: () => unknown) => void;
}
