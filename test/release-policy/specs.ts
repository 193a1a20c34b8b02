import type { Spec } from '../../src/api/release-policy/wire.js';

// Specs of a policy, for both the CRD's validation and the operator's.

const ref = (kind: string, apiVersion = 'apps/v1') => ({ workloadRef: { apiVersion, kind, name: 'shop' } });
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index + 1);

export function specWith(more: Partial<Spec>): Spec {
  return { ...ref('Deployment'), batches: [1, '50%', '100%'], ...more };
}

export const SOUND: Partial<Spec>[] = [
  {},
  { batches: [0, '5', '10 %', 20, '100 %'] },
  { batches: ['0%', '9%', '10%', 3] },
  { batches: upTo(500) },
  { batches: upTo(999), approveAfter: upTo(999), soak: upTo(999).join('m,') + 'm' },
  { failureThreshold: '100%' },
  { failureThreshold: '2' },
  ...['', '0', ' 1 H 30 min ', '.5h', '9999d', '0s,5h', '0, 5h', '1h,0', '1h,0,0', '1m,2m,3m,'].map(
    (soak) => ({ soak }),
  ),
  ...['', '0.5s', '2 days', '86400000ms'].map((batchDeadline) => ({ batchDeadline })),
  { approveAfter: [3] },
  { ...ref('deployment'), rollingStyle: ' canary' },
  { ...ref('CloneSet', 'apps.kruise.io/v1alpha1'), rollingStyle: 'BlueGreen' },
  { ...ref('DaemonSet', 'apps.kruise.io/v1beta1'), rollingStyle: 'Partition' },
];

/** The first field of each is the one to mend. */
export const BROKEN: Partial<Spec>[] = [
  { batches: ['100%', '50%', 1] },
  { batches: ['25%', '25%', '25%', '25%'] },
  { batches: ['1000%'] },
  { batches: [1, '101%'] },
  { batches: ['100%', 5] },
  { batches: ['100 %', 5] },
  { batches: ['50%', 3, '25 %'] },
  { batches: [5, '50%', '2'] },
  { batches: [2, 2] },
  { batches: [-1] },
  { batches: [1, 'half'] },
  { batches: ['12.5%'] },
  { failureThreshold: '1000%' },
  { failureThreshold: -1 },
  { failureThreshold: 'some' },
  ...[
    '5',
    'long',
    '-1m',
    '100000000d',
    '10000d',
    '9999999999h',
    '0,5h',
    '1m,0,5h',
    '1,5h',
    '1m,2m,3m,4m',
  ].map((soak) => ({ soak })),
  ...['0', '0s', '10', '100000000d', '0,5h'].map((batchDeadline) => ({ batchDeadline })),
  { approveAfter: [4] },
  { rollingStyle: 'canary', ...ref('StatefulSet') },
  { rollingStyle: 'Canary', ...ref('CloneSet', 'apps.kruise.io/v1alpha1') },
  ref('Deploymnet'),
  ref('CloneSet'),
];

/** These take more than the API server's budget for a rule allows. */
export const SUBTLY_BROKEN: Partial<Spec>[] = [{ batches: ['25%', '25 %'] }, { soak: '9999d1h' }];

export function fieldOf(broken: Partial<Spec>): string {
  return `spec.${Object.keys(broken)[0]!}`;
}
