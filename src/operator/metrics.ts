import { collectDefaultMetrics, Counter, Gauge, type Registry } from 'prom-client';
import type { KubeError } from '../kube/errors.js';
import type { Watches } from '../kube/watches.js';
import type { OnEnded } from '../watchers/kind-watcher.js';
import type { Watcher } from '../watchers/watcher.js';
import type { Kind } from './kinds.js';
import { registerRequestMetrics } from './request-metrics.js';
import { registerWatchMetrics } from './watch-metrics.js';

/** Answers that are part of normal work: a lookup that finds nothing, a lost race, an expired watch. */
const ROUTINE_CODES = [404, 409, 410];

export interface Metrics {
  onEnded: OnEnded;
  onApiError: (error: KubeError) => void;
  signals: Counter<'kind' | 'result'>;
  stepFailures: Counter<'kind' | 'class'>;
  runsReplaced: Counter<'kind'>;
}

/** `leader` gives the leader's duties while this replica has them. */
export function registerMetrics(
  registry: Registry,
  kinds: readonly Kind[],
  leader: () => { watches: Watches; watcher: Watcher } | undefined,
): Metrics {
  const registers = [registry];
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect(): void {
        this.set(read());
      },
    });
  const counter = <L extends string>(name: string, help: string, labelNames: L[]): Counter<L> =>
    new Counter({ name, help, labelNames, registers });

  registerProcessMetrics(registry);
  registerWatchMetrics(registry, () => leader()?.watches.reflectors ?? []);
  gauge('sandglass_leader', '1 on the replica that watches.', () => (leader() ? 1 : 0));
  gauge(
    'sandglass_signals_pending',
    'Workflows with a signal that Temporal has not taken yet.',
    () => leader()?.watcher.pendingSignals ?? 0,
  );
  new Gauge({
    name: 'sandglass_static_pods_degraded',
    help: '1 while the StaticPodsDegraded condition of this object is True.',
    labelNames: ['kind', 'name'],
    registers,
    collect(): void {
      this.reset();
      for (const { ref, isDegraded } of leader()?.watcher.withWork() ?? [])
        if (isDegraded !== undefined) this.set({ kind: ref.kind, name: ref.name }, Number(isDegraded));
    },
  });
  const apiErrors = counter('sandglass_api_errors_total', 'Failed calls to the API server.', ['code']);
  const runsReplaced = counter(
    'sandglass_runs_replaced_total',
    'Runs replaced because their tasks kept failing.',
    ['kind'],
  );
  // Prometheus sees no increase in a series that begins at 1.
  apiErrors.inc({ code: 'none' }, 0);
  for (const { routes } of kinds) runsReplaced.inc({ kind: routes.kind.resource.kind }, 0);
  return {
    onEnded: registerRequestMetrics(
      registry,
      kinds.map(({ routes }) => routes.kind),
      () => leader()?.watcher.withWork(),
    ),
    onApiError({ code }): void {
      if (!ROUTINE_CODES.includes(code)) apiErrors.inc({ code: code || 'none' });
    },
    signals: counter('sandglass_signals_total', 'Attempts to signal a workflow.', ['kind', 'result']),
    stepFailures: counter('sandglass_step_failures_total', 'Failed attempts of activities.', [
      'kind',
      'class',
    ]),
    runsReplaced,
  };
}

function registerProcessMetrics(register: Registry): void {
  collectDefaultMetrics({ register });
  // These gauges are named like counters, which Prometheus' linter refuses.
  for (const what of ['handles', 'requests', 'resources'])
    Object.assign(register.getSingleMetric(`nodejs_active_${what}_total`) ?? {}, { type: 'untyped' });
}
