import { toys } from '../../api/toy/wire.js';
import { type KindChecks, ok } from './check.js';

export const toyChecks: KindChecks = {
  checks: { Toys: async (kube) => [ok(`${(await kube.list(toys)).length} in the box`)] },
};
