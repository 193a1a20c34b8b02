import assert from 'node:assert/strict';
import type { Cluster } from '../../../src/api/ops-request/kubeblocks.js';
import type { Observed } from './compact.js';
import { readyPods } from './script.js';

// What the scripts for KubeBlocks' two APIs have in common.

export const DATA = {
  name: 'data',
  spec: {
    storageClassName: 'sandbox',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  },
};

/** `phases` is by Cluster. */
export function assertClusters(objects: Observed[], phases: Record<string, string>, pods: number): void {
  const clusters = objects.filter(({ kind }) => kind === 'Cluster') as unknown as Cluster[];
  const reached = clusters.map(({ metadata: { name, generation }, status = {} }) => {
    const parts = Object.values({ ...status.components, ...status.shardings });
    const isSettled =
      status.observedGeneration === generation &&
      parts.every(
        ({ phase, observedGeneration, upToDate }) =>
          phase === status.phase && (observedGeneration === undefined || upToDate),
      );
    return [name, isSettled ? status.phase : JSON.stringify(status)] as const;
  });
  assert.deepEqual(Object.fromEntries(reached), phases);
  assert.equal(readyPods(objects).length, pods);
}
