import assert from 'node:assert/strict';
import type { Ailing } from '../../../src/api/batch-release/record.js';
import { healthOf } from '../../../src/domain/workloads/health.js';
import type { Workload } from '../../../src/domain/workloads/workload.js';

const CONDITIONS = {
  ready: { Ready: 'True' },
  unready: { Ready: 'False', ContainersReady: 'False' },
  lost: { Ready: 'False', ContainersReady: 'True' },
  unschedulable: { PodScheduled: 'False' },
};
type State = keyof typeof CONDITIONS;

function podOf(state: State) {
  const conditions = Object.entries(CONDITIONS[state]).map(([type, status]) => ({ type, status }));
  return { metadata: {}, spec: { nodeName: 'a' }, status: { conditions } };
}

describe('a batch that is not ready, under a maxUnavailable of 1', () => {
  const rows: [updated: State[], old: State[], isBlameless: boolean, ailing?: Ailing][] = [
    [['unready'], ['ready'], false],
    [['unready'], ['ready', 'unready'], false],
    [['unready'], ['unready'], true],
    [['unready'], ['unready'], false, { pods: 2 }],
    [['unready'], ['ready'], true, { pods: 1, places: ['a'] }],
    [['lost'], ['ready'], true],
    [['unready'], ['lost'], false],
    [['lost', 'unready'], ['ready'], false],
    [['ready'], ['ready', 'unready'], true],
    [['unschedulable'], ['ready'], false],
    [['ready', 'unschedulable'], [], true],
    [['ready', 'unschedulable', 'unschedulable'], [], false],
    [[], ['ready'], false],
  ];
  for (const [updated, old, isBlameless, ailing] of rows) {
    const pods = `updated [${updated.join()}], old [${old.join()}], ailing ${JSON.stringify(ailing)}`;
    it(`${isBlameless ? 'is not' : 'is'} its revision's fault with ${pods}`, async () => {
      const updatedPods = updated.map(podOf);
      const workload = {
        maxUnavailable: 1,
        minReadySeconds: 0,
        placeOf: () => 'a',
        updatedPods: () => Promise.resolve(updatedPods),
        livePods: () => Promise.resolve([...updatedPods, ...old.map(podOf)]),
        terminatingPods: () => Promise.resolve([]),
      };
      assert.equal((await healthOf(workload as unknown as Workload, ailing, 0)).isBlameless, isBlameless);
    });
  }
});
