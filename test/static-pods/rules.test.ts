import assert from 'node:assert/strict';
import type { Pod } from '../../src/resources/core/objects.js';
import { SECOND } from '../../src/resources/core/time.js';
import { assess } from '../../src/resources/static-pods/assessment.js';
import { versionOf } from '../../src/resources/static-pods/kinds.js';
import { HEALTHY, noted, runningSince } from './fixture.js';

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

  it("a version is the image's tag, or else its digest, and never its registry's port", () => {
    const images = ['host:5000/etcd:3.6', 'host:5000/etcd', 'etcd@sha256:ab', 'etcd:3.6@sha256:ab'];
    assert.deepEqual(images.map(versionOf), ['3.6', 'latest', 'sha256:ab', '3.6']);
  });
});
