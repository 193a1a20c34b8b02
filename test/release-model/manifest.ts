import type { PodTemplate } from '../../src/api/core/apps.js';
import type { Pod } from '../../src/api/core/objects.js';
import { UNREADY } from '../batch-release/fixture/template.js';
import type { Setup, Traffic } from './setup.js';
import { flawOf } from './state.js';

/** Of the workload, its policy, its Service and its route. */
export const NAME = 'app';

/** The workload's spec as Git has it. `placement` keeps its pods on its nodes. */
export function specOf(setup: Setup, version: string, replicas: number, placement: Partial<Pod['spec']>) {
  const { kind, declared, ordered } = setup;
  const flaw = flawOf(version);
  const template: PodTemplate = {
    metadata: {
      labels: { app: NAME, version },
      // A pod that is ready at once would hide a breach of availability.
      annotations: { 'sandbox.sandglass.dev/ready-after': '100', [UNREADY]: String(flaw === 'unready') },
    },
    spec: {
      containers: [{ name: 'app', image: `app:${flaw === 'missing' ? flaw : version}` }],
      automountServiceAccountToken: false,
      ...placement,
    },
  };
  return {
    selector: { matchLabels: { app: NAME } },
    template,
    ...(kind !== 'DaemonSet' && { replicas }),
    ...(declared && { strategy: { type: 'RollingUpdate', rollingUpdate: declared } }),
    ...(kind === 'StatefulSet' && {
      serviceName: 'none',
      podManagementPolicy: ordered ? 'OrderedReady' : 'Parallel',
    }),
  };
}

/** The stand-in gateway's status tells the truth, so there is nothing more to wait for. */
export function trafficOf({ weights, hasMatch }: Traffic) {
  return {
    service: NAME,
    routes: [{ kind: 'HTTPRoute' as const, name: NAME }],
    weights,
    match: hasMatch ? [{ headers: [{ name: 'x-canary', value: 'yes' }] }] : undefined,
    propagation: '0s',
  };
}
