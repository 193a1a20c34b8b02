import { stopSharedSandboxes } from './cluster.js';

export const mochaHooks: Mocha.RootHookObject = { afterAll: stopSharedSandboxes };
