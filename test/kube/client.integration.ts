import assert from 'node:assert/strict';
import { z } from 'zod';
import { deletions } from '../../src/api/core/change.js';
import { type ApiResource, type KubeObject, refOf } from '../../src/api/core/meta.js';
import { events } from '../../src/api/core/objects.js';
import { defineCrd } from '../../src/api/crd.js';
import { Cache } from '../../src/kube/cache.js';
import { applyChanges } from '../../src/kube/changes.js';
import type { KubeClient } from '../../src/kube/client.js';
import { EventRecorder } from '../../src/kube/events.js';
import { addFinalizer, removeFinalizer } from '../../src/kube/finalizers.js';
import { Reflector } from '../../src/kube/reflector.js';
import { installCrd } from '../../src/operator/install-crd.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import { simulatedCluster } from '../support/cluster.js';
import { concurrently } from '../support/concurrently.js';
import { configMaps, log } from './helpers.js';

type Widget = KubeObject & { spec?: object; status?: object };

describe('the client, on a real API server', () => {
  const namespace = 'client';
  const test = concurrently();
  let kube: KubeClient;
  const create = (name: string, metadata = {}) =>
    kube.create(configMaps, { metadata: { namespace, name, ...metadata } });

  function widgets(group: string) {
    const resource: ApiResource<Widget> = {
      apiVersion: `${group}/v1`,
      kind: 'Widget',
      plural: 'widgets',
      namespaced: true,
    };
    const open = z.object({}).meta({ 'x-kubernetes-preserve-unknown-fields': true });
    return {
      resource,
      crd: defineCrd({ resource, description: 'A test', spec: open, status: open, columns: [] }),
    };
  }

  before(async () => {
    const sandbox = await simulatedCluster();
    await sandbox.createNamespace(namespace);
    kube = sandbox.kube;
  });

  test('tells an absent CRD from a deleted object, and watches once the CRD appears', async () => {
    const { resource, crd } = widgets('late.example.com');
    await assert.rejects(kube.find(resource, { namespace, name: 'a' }), { reason: 'ResourceAbsent' });
    const sink = new Cache({ project: (widget: Widget) => widget.metadata.name });
    const reflector = new Reflector({ kube, resource, sink, log });
    const end = new AbortController();
    const running = reflector.run(end.signal);
    try {
      await waitFor('the CRD to be missed', () => reflector.state === 'absent');
      assert.equal(reflector.problem, undefined);
      await installCrd(kube, crd);
      assert.equal(await kube.find(resource, { namespace, name: 'a' }), undefined);
      await kube.create(resource, { metadata: { namespace, name: 'a' } });
      await waitFor('the widget', () => sink.values().includes('a'));
    } finally {
      end.abort();
      await running;
    }
  });

  test('keeps unknown fields and timestamps as they are, and writes no status that is the same', async () => {
    const { resource, crd } = widgets('fields.example.com');
    await installCrd(kube, crd);
    const spec = { default: 1, continue: '2020-01-01T00:00:00Z', future: { list: [1] } };
    let widget = await kube.create(resource, { metadata: { namespace, name: 'a' }, spec });
    widget = await kube.patch(resource, widget, { spec: { added: true } });
    widget = await kube.setStatus(resource, widget, { kept: 1, dropped: 2 });
    widget = await kube.setStatus(resource, widget, { kept: 1 });
    assert.deepEqual([widget.spec, widget.status], [{ ...spec, added: true }, { kept: 1 }]);
    assert.equal(await kube.setStatus(resource, widget, { kept: 1 }), widget);
  });

  test('neither finds, patches nor deletes a later object of the same name', async () => {
    const first = await create('reborn');
    await kube.delete(configMaps, refOf(first));
    const second = await create('reborn');
    assert.equal(await kube.find(configMaps, refOf(first)), undefined);
    await assert.rejects(kube.patch(configMaps, first, { data: { a: 'b' } }), { code: 409 });
    await kube.delete(configMaps, refOf(first));
    await assert.rejects(applyChanges(kube, deletions(configMaps, [first])), { reason: 'Conflict' });
    assert.deepEqual(await kube.find(configMaps, refOf(second)), second);
  });

  test('lets no key or value change the meaning of a selector', async () => {
    await create('selected', { labels: { a: '1', b: '2' } });
    assert.equal((await kube.list(configMaps, { namespace, labels: { a: '1', b: '2' } })).length, 1);
    const escapes: Record<string, string>[] = [{ a: '1,b=2' }, { 'a!': '0' }, { 'a,b': '2' }];
    for (const labels of escapes)
      await assert.rejects(kube.list(configMaps, { namespace, labels }), { code: 400 });
    const fields = { 'metadata.name': `selected,metadata.namespace=${namespace}` };
    assert.deepEqual(await kube.list(configMaps, { namespace, fields }), []);
  });

  test("cannot lose another controller's finalizer", async () => {
    const [ours, theirs] = ['example.com/ours', 'example.com/theirs'];
    const stale = await addFinalizer(kube, configMaps, await create('held'), ours);
    assert.equal(await addFinalizer(kube, configMaps, stale, ours), stale);
    const current = await addFinalizer(kube, configMaps, stale, theirs);
    await assert.rejects(removeFinalizer(kube, configMaps, stale, ours), { code: 409 });
    assert.deepEqual((await removeFinalizer(kube, configMaps, current, ours)).metadata.finalizers, [theirs]);
  });

  test('records an Event once for each occasion, even on an object with the longest name', async () => {
    const ref = refOf(await create(`${'a'.repeat(199)}.${'b'.repeat(53)}`));
    const recorder = new EventRecorder(kube, { component: 'test' }, log);
    const event = { type: 'Normal', reason: 'Tested', message: 'Hello' } as const;
    await Promise.all(
      ['1', '1', '1', '2'].map((occasion) => recorder.record(configMaps, ref, { ...event, occasion })),
    );
    assert.equal(
      (await kube.list(events, { namespace, fields: { 'involvedObject.uid': ref.uid } })).length,
      2,
    );
  });
});
