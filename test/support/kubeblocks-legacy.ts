import { join } from 'node:path';
import { installSandglass } from '../../src/sandbox/sandglass.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Backend } from '../ops-request/fixture/backend.js';
import { catalog, CONFIG_SPECS, LEGACY } from '../ops-request/legacy/catalog.js';
import { clusterDefinitions, clusterVersions } from '../ops-request/legacy/wire.js';
import { HOLDABLE_APP, holdsIn } from './kubeblocks-database.js';
import {
  areAvailable,
  installCrds,
  onRealNode,
  pathOf,
  requirePaths,
  runManager,
  START_TIMEOUT_MS,
} from './kubeblocks.js';

// The real legacy KubeBlocks, which we do not ship. Variables give the paths:
//   KUBEBLOCKS_LEGACY_MANAGER  a manager that runs no OpsRequest controller
//   KUBEBLOCKS_LEGACY_CRDS     the `crds` folder of its Helm chart

const [MANAGER, CRDS] = ['KUBEBLOCKS_LEGACY_MANAGER', 'KUBEBLOCKS_LEGACY_CRDS'];

/** For `before` hooks: in a new real-node sandbox. It has no `replicated`. */
export function realLegacyKubeBlocks(context: Mocha.Context): Promise<Backend> {
  requirePaths('legacy KubeBlocks', [MANAGER, CRDS]);
  context.timeout(START_TIMEOUT_MS);
  return onRealNode(async (sandbox) => {
    const state = join(sandbox.directory, 'database');
    const holds = await holdsIn(state);
    await Promise.all([installCrds(sandbox, pathOf(CRDS)), installSandglass(sandbox)]);
    const podSpec = { containers: [HOLDABLE_APP], volumes: [{ name: 'state', hostPath: { path: state } }] };
    const plain = {
      name: 'plain',
      workloadType: 'Stateful',
      podSpec,
      service: { ports: [{ name: 'http', port: 80 }] },
    };
    const volumeMounts = CONFIG_SPECS.map(({ volumeName: name }) => ({ name, mountPath: `/${name}` }));
    const configured = {
      name: 'configured',
      configSpecs: CONFIG_SPECS,
      podSpec: { containers: [{ name: 'app', volumeMounts }] },
    };
    await sandbox.apply(catalog([plain, { ...plain, ...configured }]));
    await runManager(sandbox, pathOf(MANAGER), {
      args: ['--storage=false'],
      // No pod uses the tools image. If it were a busybox, every busybox would be replaced with it.
      env: { ENABLERBACMANAGER: 'false', KUBEBLOCKS_TOOLS_IMAGE: 'sandbox.invalid/tools:1' },
      controllers: ['cluster', 'replicatedstatemachine'],
    });
    await waitFor('the definitions to be available', () =>
      areAvailable(sandbox, [clusterDefinitions, clusterVersions]),
    );
    return {
      sandbox,
      dialect: LEGACY,
      ...holds,
      switchoverCalls: () => Promise.resolve([]),
      stop: () => sandbox.stop(),
    };
  });
}
