import assert from 'node:assert/strict';
import { batchReleases } from '../../src/api/batch-release/wire.js';
import { replicaSets } from '../../src/api/core/apps.js';
import type { ApiResource } from '../../src/api/core/meta.js';
import { nodes, pods } from '../../src/api/core/objects.js';
import { imageNamespaces } from '../../src/api/image-namespace/wire.js';
import { batchReleaseRoutes } from '../../src/watchers/batch-release.js';
import { imageNamespaceRoutes } from '../../src/watchers/image-namespace.js';
import { Watcher, type WatcherOptions } from '../../src/watchers/watcher.js';
import { log } from '../kube/helpers.js';

describe('a watcher', () => {
  const rows: [
    title: string,
    isWatching: boolean,
    watch: { resource: ApiResource; problem?: string; refusal?: string },
  ][] = [
    ['is watching while its watches work', true, { resource: pods }],
    ['is not before it has listed the releases', false, { resource: batchReleases, problem: 'listing' }],
    ['is not while it cannot watch their pods', false, { resource: pods, problem: 'unreachable' }],
    ["is while only another kind's API is down", true, { resource: imageNamespaces, problem: 'unavailable' }],
    [
      'is while a watch is refused',
      true,
      { resource: replicaSets, problem: 'forbidden', refusal: 'forbidden' },
    ],
  ];
  for (const [title, isWatching, watch] of rows) {
    it(title, () => {
      const watches = { feed: (_: unknown, sink: unknown) => sink, reflectors: [{ resource: nodes }, watch] };
      const options = { routes: [batchReleaseRoutes, imageNamespaceRoutes], watches, log };
      assert.equal(new Watcher(options as unknown as WatcherOptions).isWatching, isWatching);
    });
  }
});
