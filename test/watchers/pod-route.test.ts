import assert from 'node:assert/strict';
import { deployments, replicaSets } from '../../src/api/core/apps.js';
import type { ApiResource, KubeObject } from '../../src/api/core/meta.js';
import { pods } from '../../src/api/core/objects.js';
import type { Sink } from '../../src/kube/reflector.js';
import type { Watches } from '../../src/kube/watches.js';
import { podRoute } from '../../src/watchers/routes.js';
import { object } from '../kube/helpers.js';

/** `controller` is `Kind/name`. Names serve as UIDs. */
function controlled(name: string, controller: string, labels?: Record<string, string>): KubeObject {
  const [kind = '', owner = ''] = controller.split('/');
  const ownerReferences = [{ apiVersion: '', kind, name: owner, uid: owner, controller: true }];
  return { metadata: { ...object(name).metadata, ownerReferences, labels } };
}

/** Returns a function that delivers an object, and gives the keys that this woke. Only a pod's labels matter. */
function setUp() {
  const sinks = new Map<ApiResource, Sink<KubeObject>>();
  const feed = (resource: ApiResource, sink: Sink<KubeObject>) => sinks.set(resource, sink).get(resource);
  const woken: string[] = [];
  podRoute({}, ({ metadata }) => [metadata.labels])({ feed } as unknown as Watches, (key) => woken.push(key));
  return (resource: ApiResource, delivered: KubeObject) => {
    sinks.get(resource)!.put(delivered);
    return woken.splice(0);
  };
}

describe("a pod's route", () => {
  it('wakes the Deployment that owns its ReplicaSet, and none that only has a like name', () => {
    const put = setUp();
    put(replicaSets, controlled('shop-api-5d4f', 'Deployment/web'));
    assert.deepEqual(put(pods, controlled('pod', 'ReplicaSet/shop-api-5d4f')), [
      'ReplicaSet/ns/shop-api-5d4f',
      'Deployment/ns/web',
    ]);
  });

  it('wakes the release that owns its canary', () => {
    const put = setUp();
    put(deployments, controlled('canary', 'BatchRelease/release'));
    put(replicaSets, controlled('set', 'Deployment/canary'));
    assert.ok(put(pods, controlled('pod', 'ReplicaSet/set')).includes('BatchRelease/ns/release'));
  });

  it('loses no change that comes before the ReplicaSet is known', () => {
    const put = setUp();
    put(pods, controlled('pod', 'ReplicaSet/set'));
    assert.deepEqual(put(replicaSets, controlled('set', 'Deployment/web')), ['Deployment/ns/web']);
  });

  it('wakes a workload that owns it directly, once for each change that matters', () => {
    const put = setUp();
    assert.deepEqual(put(pods, controlled('pod', 'StatefulSet/db')), ['StatefulSet/ns/db']);
    assert.deepEqual(put(pods, controlled('pod', 'StatefulSet/db')), []);
    assert.deepEqual(put(pods, controlled('pod', 'StatefulSet/db', { a: 'b' })), ['StatefulSet/ns/db']);
  });

  it('ends where owners form a circle', () => {
    const put = setUp();
    put(replicaSets, controlled('set', 'ReplicaSet/set'));
    assert.deepEqual(put(pods, controlled('pod', 'ReplicaSet/set')), ['ReplicaSet/ns/set']);
  });
});
