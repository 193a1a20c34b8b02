import assert from 'node:assert/strict';
import type { ApiResource, KubeObject, ObjectMeta } from '../../src/api/core/meta.js';
import type { Sink } from '../../src/kube/reflector.js';
import type { Watches } from '../../src/kube/watches.js';
import { KindWatcher } from '../../src/watchers/kind-watcher.js';
import { AT_ONCE, route } from '../../src/watchers/routes.js';
import { configMaps, object } from '../kube/helpers.js';

const jobs: ApiResource = { apiVersion: 'example.com/v1', kind: 'Job', plural: 'jobs', namespaced: true };

function edited(name: string, changes: Partial<ObjectMeta>): KubeObject {
  return { metadata: { ...object(name).metadata, resourceVersion: '2', ...changes } };
}

/** Watches one job, which depends on the ConfigMap named `settings`. Only labels matter. */
function setUp() {
  const sinks = new Map<ApiResource, Sink<KubeObject>>();
  const feed = (resource: ApiResource, sink: Sink<KubeObject>) => sinks.set(resource, sink).get(resource);
  const woken: string[] = [];
  const outcomes: string[] = [];
  new KindWatcher(
    {
      kind: {
        resource: jobs,
        workflowType: 'job',
        annotations: ['sandglass.dev/record'],
        hasWork: ({ metadata }) => !metadata.labels?.done,
        summarise: ({ metadata }) => ({
          title: '',
          phase: '',
          outcome: metadata.labels?.aborted ? 'Cancelled' : undefined,
        }),
        targetOf: () => '',
      },
      project: ({ metadata }) => ({ keys: ['settings'], fields: metadata.labels }),
      related: [
        route(configMaps, AT_ONCE, ({ metadata }) => ({ keys: [metadata.name], fields: metadata.labels })),
      ],
    },
    { feed, covers: () => true } as unknown as Watches,
    ({ ref, hasWork }, { kind }) => woken.push(`${ref.name}: ${kind}${hasWork ? '' : ', no work'}`),
    (_, outcome) => outcomes.push(outcome),
  );
  sinks.get(jobs)!.put(object('job'));
  assert.deepEqual(woken.splice(0), ['job: Job']);
  return { requests: sinks.get(jobs)!, related: sinks.get(configMaps)!, woken, outcomes };
}

describe('the watcher of a kind', () => {
  it('sends nothing for the echo of our own write, or for a list that repeats what it knows', () => {
    const { requests, woken } = setUp();
    requests.put(object('job'));
    requests.put(edited('job', { annotations: { 'sandglass.dev/record': '{}' }, finalizers: ['ours'] }));
    assert.deepEqual(woken, []);
  });

  it('wakes a run for a misspelt annotation', () => {
    const { requests, woken } = setUp();
    requests.put(edited('job', { annotations: { 'sandglass.dev/recrod': '' } }));
    assert.deepEqual(woken, ['job: Job']);
  });

  it('tells an open run that its work is done, but ignores a request that never had any', () => {
    const { requests, woken } = setUp();
    for (const name of ['job', 'old']) requests.put(edited(name, { labels: { done: 'yes' } }));
    requests.remove('old');
    assert.deepEqual(woken, ['job: Job, no work']);
  });

  it('counts an outcome once, although the request works on after it', () => {
    const { requests, outcomes } = setUp();
    const stages: Record<string, string>[] = [{ aborted: 'yes' }, {}, { aborted: 'yes', done: 'yes' }];
    stages.forEach((labels, index) =>
      requests.put(edited('job', { labels, resourceVersion: `${index + 2}` })),
    );
    assert.deepEqual(outcomes, ['Cancelled']);
  });

  it('wakes a request for what matters in the objects that share its key, until it is deleted', () => {
    const { requests, related, woken } = setUp();
    related.put(object('other'));
    related.put(object('settings'));
    related.put(edited('settings', { generation: 2 }));
    requests.remove('job');
    related.remove('settings');
    assert.deepEqual(woken, ['job: ConfigMap', 'job: Job, no work']);
  });
});
