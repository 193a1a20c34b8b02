import assert from 'node:assert/strict';
import type { KubeObject } from '../../src/api/core/meta.js';
import { AFTER_OUTAGE, OUTAGE_MS } from '../../src/api/request.js';
import type { Sink } from '../../src/kube/reflector.js';
import type { Watches } from '../../src/kube/watches.js';
import { waitFor } from '../../src/sandbox/wait-for.js';
import type { Runs } from '../../src/temporal/runs.js';
import { Watcher } from '../../src/watchers/watcher.js';
import { configMaps, log, object } from '../kube/helpers.js';

/** A new leader's watcher, whose first list has not arrived yet. */
function setUp() {
  const reflector = { state: 'listing' };
  const sinks: Sink<KubeObject>[] = [];
  const feed = (_: unknown, sink: Sink<KubeObject>) => sinks[sinks.push(sink) - 1];
  const signals: string[] = [];
  const wake: Runs['wake'] = ({ ref }, changed) =>
    Promise.resolve(void signals.push(...changed.map((what) => `${ref.name}: ${what}`)));
  const hasWork = ({ metadata }: KubeObject) => metadata.name !== 'done';
  const kind = {
    resource: configMaps,
    workflowType: 'job',
    annotations: [],
    hasWork,
    summarise: () => ({ title: '', phase: '' }),
    targetOf: () => '',
  };
  const watcher = new Watcher({
    routes: [{ kind, project: () => ({ keys: [], fields: {} }), related: [] }],
    watches: { feed, covers: () => true, reflectors: [reflector] } as unknown as Watches,
    runs: { wake } as unknown as Runs,
    resyncIntervalMs: 60_000,
    log,
    onDelivery: () => undefined,
    onReplaced: () => undefined,
  });

  return async (gapMs: number): Promise<string[]> => {
    const reported = watcher.reportGap(gapMs, new AbortController().signal);
    for (const name of ['open', 'done']) sinks[0]!.put(object(name));
    reflector.state = 'watching';
    await reported;
    await waitFor('the signals to be delivered', () => watcher.pendingSignals === 0);
    return signals;
  };
}

describe('a gap in leadership', () => {
  it('is told to every request with work, once the requests are known', async () => {
    assert.deepEqual(await setUp()(OUTAGE_MS), ['open: ConfigMap', `open: ${AFTER_OUTAGE}`]);
  });

  it('is no outage if it is as short as a restart', async () => {
    assert.deepEqual(await setUp()(OUTAGE_MS - 1), ['open: ConfigMap']);
  });
});
