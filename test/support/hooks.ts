import { stopSharedSandboxes } from './cluster.js';
import { selectAs } from './selection.js';

// The control plane is written in Go, and by default spends a fifth of its time collecting garbage.
process.env.GOGC ??= '400';
process.env.GOMEMLIMIT ??= '3GiB';

export function mochaGlobalSetup(this: Mocha.Runner): void {
  selectAs(this);
}

export const mochaHooks: Mocha.RootHookObject = { afterAll: stopSharedSandboxes };
