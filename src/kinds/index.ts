import type { Descriptor } from './descriptor.js';

const LIST = [
  import('./container-recreate.js'),
  import('./workload-restart.js'),
  import('./batch-release.js'),
  import('./release-policy.js'),
  import('./metric-check.js'),
  import('./ops-request.js'),
  import('./static-pods.js'),
  import('./image-namespace.js'),
  import('./runbook.js'),
  import('./maintenance-window.js'),
];

/** Every kind. Run `npm run manifests` after a change to any. */
export const DESCRIPTORS: readonly Descriptor[] = (await Promise.all(LIST)).flatMap((file) => file.default);
