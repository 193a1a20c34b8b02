import assert from 'node:assert/strict';
import type { Pod } from '../../src/api/core/objects.js';
import { SECOND, timestamp } from '../../src/api/core/time.js';
import type { StaticPodMonitor } from '../../src/api/static-pods/wire.js';
import { assess } from '../../src/domain/static-pods/assessment.js';
import { staticPodMonitor, versionOf } from '../../src/domain/static-pods/kinds.js';
import { failing, HEALTHY, noted, runningSince } from './fixture.js';

describe('static pod rules', () => {
  it("the line appears between 39 s and 41 s, with the time in Go's layout", () => {
    const startedAt = Date.parse('2024-05-01T10:00:00Z');
    const pod = {
      metadata: { name: 'p' },
      spec: { containers: [{ name: 'c' }] },
      status: { containerStatuses: [{ name: 'c', ready: false, state: runningSince(startedAt) }] },
    } as Pod;
    const at = (seconds: number) =>
      assess([{ node: 'n', podName: 'p', pod }], {}, 0, startedAt + seconds * SECOND);
    assert.deepEqual([at(39).health, at(39).recheckAt], [HEALTHY, startedAt + 40 * SECOND]);
    assert.deepEqual(
      at(41).health,
      noted('pod/p container "c" started at 2024-05-01 10:00:00 +0000 UTC is still not ready'),
    );
  });

  it('a pod that has ended well fails after the grace period, as a missing one does', () => {
    const pod = {
      metadata: { name: 'p', creationTimestamp: timestamp(0) },
      spec: { containers: [] },
      status: { phase: 'Succeeded' },
    } as unknown as Pod;
    const at = (now: number) => assess([{ node: 'n', podName: 'p', pod }], {}, 5 * SECOND, now);
    assert.deepEqual([at(0).health, at(0).recheckAt], [HEALTHY, 5 * SECOND]);
    assert.deepEqual(at(5 * SECOND).health, failing('pod/p has ended'));
  });

  it('a refused pod settles no version, whatever its containers last said', () => {
    const status = { phase: 'Failed', containerStatuses: [{ name: 'c', ready: true }] };
    const pod = {
      metadata: { name: 'p' },
      spec: { containers: [{ name: 'c', image: 'etcd:3.6' }] },
      status,
    } as Pod;
    const { health, settledImage } = assess([{ node: 'n', podName: 'p', pod }], {}, 0, 0);
    assert.deepEqual([health?.status, settledImage], ['True', undefined]);
  });

  it('the line of an unready node has what its condition says', () => {
    const node = { node: 'n', podName: 'p', nodeDownSince: 0, nodeMessage: 'PLEG is not healthy' };
    assert.deepEqual(
      assess([node], {}, SECOND, SECOND).health,
      failing('node/n is not ready: PLEG is not healthy'),
    );
  });

  for (const [what, health, readiness, phase] of [
    ['every pod ready', HEALTHY, [true, true], 'Healthy'],
    ['no pod yet', HEALTHY, [false, false], 'Pending'],
    ['one pod away', HEALTHY, [true, false], 'Pending'],
    ['no node', HEALTHY, [], 'Pending'],
    ['a line that is not failing', noted('line'), [true], 'Pending'],
    ['a failing line', failing('line'), [false], 'Degraded'],
  ] as const) {
    it(`a monitor with ${what} is ${phase}`, () => {
      const nodes = readiness.map((ready, index) => ({ name: `node-${index}`, ready }));
      const status = { conditions: [{ type: 'StaticPodsDegraded', ...health }], nodes };
      assert.equal(staticPodMonitor.summarise({ metadata: {}, status } as StaticPodMonitor).phase, phase);
    });
  }

  it("a version is the image's tag, or else its digest, and never its registry's port", () => {
    const images = ['host:5000/etcd:3.6', 'host:5000/etcd', 'etcd@sha256:ab', 'etcd:3.6@sha256:ab'];
    assert.deepEqual(images.map(versionOf), ['3.6', 'latest', 'sha256:ab', '3.6']);
  });
});
