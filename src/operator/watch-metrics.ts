import { Counter, Gauge, type Registry } from 'prom-client';
import type { KubeObject } from '../api/core/meta.js';
import type { Reflector } from '../kube/reflector.js';

export type WatchHealth = Pick<Reflector<KubeObject>, 'resource' | 'stats'>;

/** The health of watches, which the operator and the agent report alike. */
export function registerWatchMetrics(registry: Registry, watches: () => WatchHealth[]): void {
  const common = { labelNames: ['api_version', 'resource'], registers: [registry] };
  const labels = ({ resource }: WatchHealth): Record<string, string> => ({
    api_version: resource.apiVersion,
    resource: resource.plural,
  });
  const counters = [
    ['lists', 'sandglass_watch_lists_total', 'Full lists, the first included.'],
    ['watches', 'sandglass_watch_connections_total', 'Watch requests, the first included.'],
  ] as const;
  for (const [stat, name, help] of counters) {
    new Counter({
      ...common,
      name,
      help,
      collect(): void {
        this.reset();
        for (const watch of watches()) this.inc(labels(watch), watch.stats[stat]);
      },
    });
  }
  new Gauge({
    ...common,
    name: 'sandglass_watch_silence_seconds',
    help: 'Time since the API server was last heard from on the quietest watch of a resource.',
    collect(): void {
      this.reset();
      for (const watch of watches().toSorted((a, b) => b.stats.lastContact - a.stats.lastContact)) {
        this.set(labels(watch), (Date.now() - watch.stats.lastContact) / 1000);
      }
    },
  });
}
