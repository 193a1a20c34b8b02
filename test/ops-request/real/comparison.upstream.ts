import assert from 'node:assert/strict';
import { realKubeBlocks, type RealKubeBlocks } from '../../support/kubeblocks.js';
import { OpsFixture } from '../fixture/fixture.js';
import { CASES, type Result, runCases } from './cases.js';
import { differences } from './differences.js';

/** Every way in which we may differ, by request. */
const KNOWN: { requests: RegExp; difference: RegExp }[] = [
  // These do not wait for the phase, so it is whatever it was at that moment. We give it a little time to settle.
  {
    requests: /HorizontalScaling|Expose|Switchover/,
    difference: /\.phase: "(Updating|Running)", ours "(Updating|Running)"$/,
  },
  // Every item that has ended has both times. Upstream omits the start of one that it never saw Processing.
  { requests: /./, difference: /\.startTime: absent, ours a time$/ },
  { requests: /Switchover/, difference: /\.endTime: absent, ours a time$/ },
  { requests: /Switchover/, difference: /^status\.conditions\.2\.observedGeneration: \d+, ours absent$/ },
  // Ours is that of the rollback, which the Cluster's status must have seen before the request ends.
  { requests: /cancelled/, difference: /^status\.clusterGeneration: \d+, ours \d+$/ },
  // The pod is being deleted, and we say so.
  { requests: /cancelled HorizontalScaling/, difference: /\.group: "main\/Create", ours "main\/Delete"$/ },
];

describe("OpsRequest beside KubeBlocks' own controller", () => {
  let backend: RealKubeBlocks | undefined;
  let upstream: Map<string, Result>;
  let ours: Map<string, Result>;

  before(async function () {
    backend = await realKubeBlocks(this);
    upstream = await runUnder(backend, 'upstream');
    ours = await runUnder(backend, 'ours');
  });

  after(() => backend?.stop());

  for (const name of CASES.flatMap(({ steps }) => Object.keys(steps))) {
    it(`${name} ends with the same status, metadata and Cluster spec, but for the known differences`, () => {
      const known = KNOWN.filter(({ requests }) => requests.test(name));
      const found = differences(upstream.get(name)!, ours.get(name)!);
      assert.deepEqual(
        found.filter((line) => !known.some(({ difference }) => difference.test(line))),
        [],
      );
    });
  }
});

async function runUnder(
  backend: RealKubeBlocks,
  controller: 'upstream' | 'ours',
): Promise<Map<string, Result>> {
  await backend.restartManager({ operations: controller === 'upstream' });
  const fixture = await new OpsFixture(backend, controller).open();
  try {
    if (controller === 'ours') await fixture.startOperator();
    return await runCases(fixture);
  } finally {
    await fixture.close();
  }
}
