import { Counter, Gauge, Histogram, type Registry } from 'prom-client';
import { SECOND } from '../api/core/time.js';
import { OUTCOMES, type RequestKind } from '../api/request.js';
import type { Entry, OnEnded } from '../watchers/kind-watcher.js';

const DURATION_BUCKETS = [1, 2.5, 5, 15, 30, 60, 180, 600, 1800, 3600, 14_400, 86_400];

/** Counted by the leader from what it watches, so that a retried step or a replayed run counts nothing twice. */
export function registerRequestMetrics(
  registry: Registry,
  served: RequestKind[],
  withWork: () => Entry[] | undefined,
): OnEnded {
  const registers = [registry];
  const kinds = new Set(
    served.filter(({ isLongLived }) => !isLongLived).map(({ resource }) => resource.kind),
  );
  const ofOpenRequests = (name: string, help: string, read: (open: Entry[]) => number): Gauge =>
    new Gauge({
      name,
      help,
      labelNames: ['kind'],
      registers,
      collect(): void {
        this.reset();
        const open = withWork()?.filter(({ outcome }) => !outcome);
        if (!open) return;
        for (const kind of kinds) this.set({ kind }, read(open.filter(({ ref }) => ref.kind === kind)));
      },
    });
  ofOpenRequests('sandglass_requests_open', 'Requests that have not ended.', (open) => open.length);
  ofOpenRequests('sandglass_oldest_open_request_seconds', 'The age of the oldest of them.', (open) =>
    open.reduce((oldest, request) => Math.max(oldest, ageOf(request)), 0),
  );

  const ended = new Counter({
    name: 'sandglass_requests_total',
    help: 'Requests that have ended.',
    labelNames: ['kind', 'outcome'],
    registers,
  });
  const durations = new Histogram({
    name: 'sandglass_request_duration_seconds',
    help: 'Time from the creation of a request to its end.',
    labelNames: ['kind'],
    buckets: DURATION_BUCKETS,
    registers,
  });
  // Prometheus sees no increase in a series that begins at 1.
  for (const kind of kinds) {
    durations.zero({ kind });
    for (const outcome of OUTCOMES) ended.inc({ kind, outcome }, 0);
  }
  return (request, outcome) => {
    const { kind } = request.ref;
    if (!kinds.has(kind)) return;
    ended.inc({ kind, outcome });
    durations.observe({ kind }, ageOf(request));
  };
}

function ageOf({ createdAt }: Entry): number {
  return createdAt ? Math.max(0, Date.now() - Date.parse(createdAt)) / SECOND : 0;
}
