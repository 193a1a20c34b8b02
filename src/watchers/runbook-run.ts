import { approvals } from '../api/approval/wire.js';
import { batchReleases } from '../api/batch-release/wire.js';
import { type ApiResource, isDeleting, type KubeObject } from '../api/core/meta.js';
import { jobs } from '../api/core/objects.js';
import { OVERRIDE_WINDOW } from '../api/maintenance-window/wire.js';
import { metricChecks } from '../api/metric-check/wire.js';
import type { RequestKind } from '../api/request.js';
import { RUN_LABEL, type RunbookRun, runbookRuns, Steer } from '../api/runbook-run/wire.js';
import { WATCHED_TYPES } from '../api/workloads.js';
import { batchRelease } from '../domain/batch-release/lifecycle.js';
import { readState } from '../domain/batch-release/status.js';
import { currentCondition } from '../domain/conditions.js';
import { jobOutcome } from '../domain/core/job.js';
import { legacyOpsRequest, opsRequest } from '../domain/ops-request/lifecycle.js';
import { needsPerson } from '../domain/runbook-run/actions/child.js';
import { isOpen, runbookRun } from '../domain/runbook-run/lifecycle.js';
import { runbookOf } from '../domain/runbook-run/status.js';
import { stepsOf } from '../domain/runbook/plan.js';
import { workloadRestart } from '../domain/workload-restart/lifecycle.js';
import { Cache } from '../kube/cache.js';
import { windowKeys, windowRoute } from './maintenance-window.js';
import { AT_ONCE, objectKey, route, type Route, type Routes, targetKey } from './routes.js';

const inNamespace = (what: string, { metadata }: KubeObject): string =>
  `${what} in ${metadata.namespace ?? ''}`;

export const runbookRunRoutes: Routes<RunbookRun> = {
  kind: runbookRun,
  hasClocks: true,

  project: (run) => {
    const { metadata, status = {} } = run;
    const { namespace, uid, generation, annotations } = metadata;
    const steps = stepsOf(runbookOf(status));
    const active = status.steps?.filter(({ phase }) => phase === 'Running') ?? [];
    const keys = [
      uid,
      ...(status.startTime ? [] : [inNamespace('runs', run)]),
      ...(steps.some(({ checks }) => checks) ? [inNamespace('checks', run)] : []),
      ...windowKeys(
        namespace,
        steps.map(({ window }) => window),
      ),
      ...active.flatMap(({ workload }) => {
        const [kind = '', name] = workload?.split('/') ?? [];
        return name ? objectKey(kind, namespace, name) : [];
      }),
    ];
    return {
      keys: isOpen(run) ? keys : [],
      isTimed: active.length > 0,
      fields: [
        generation,
        isDeleting(run),
        [...Object.values(Steer), OVERRIDE_WINDOW].map((key) => annotations?.[key]),
      ],
    };
  },

  related: [
    ...[opsRequest, legacyOpsRequest].map((kind) =>
      childRoute(kind.resource, (request) => newsOf(kind, request)),
    ),
    childRoute(workloadRestart.resource, (restart) => newsOf(workloadRestart, restart)),
    childRoute(
      batchReleases,
      (release) =>
        newsOf(batchRelease, release) ??
        (readState(release).condition?.reason === 'WaitingForNewRevision' ? 'held' : undefined),
    ),
    childRoute(jobs, (job) => jobOutcome(job) ?? (job.status?.ready ? 'running' : undefined)),
    // For a step that waits on a workload, or on a release that is not the run's own.
    route(batchReleases, AT_ONCE, (release) => {
      const { phase, record } = readState(release);
      return {
        keys: [targetKey(batchRelease, release)],
        fields: [phase, record.round, newsOf(batchRelease, release)],
      };
    }),
    ...WATCHED_TYPES.map(({ resource }) =>
      route(resource, { rateLimited: true }, ({ metadata, status }: KubeObject & { status?: object }) => ({
        keys: [objectKey(resource.kind, metadata.namespace, metadata.name)],
        fields: Object.values(status ?? {})
          .filter((value) => typeof value === 'number')
          .join(),
      })),
    ),
    route(approvals, AT_ONCE, (approval) =>
      currentCondition(approval)?.type === 'Ready' ? { keys: [approval.spec.runUID], fields: {} } : undefined,
    ),
    route(runbookRuns, AT_ONCE, (run) =>
      isOpen(run) && run.status?.locks?.length
        ? { keys: [inNamespace('runs', run)], fields: run.status.isClaiming }
        : undefined,
    ),
    route(metricChecks, AT_ONCE, (check) => ({
      keys: [inNamespace('checks', check)],
      fields: check.metadata.generation,
    })),
    windowRoute,
  ],
};

function newsOf<T extends KubeObject>(kind: RequestKind<T>, request: T): string | undefined {
  const { outcome, phase } = kind.summarise(request);
  return outcome ?? (needsPerson(kind, request) ? phase : undefined);
}

/** That a request has appeared is no news to the run that has made it. */
function childRoute<T extends KubeObject>(
  resource: ApiResource<T>,
  news: (child: T) => string | undefined,
): Route {
  return (watches, wake) => {
    const project = (child: T): { run: string; news?: string } | undefined => {
      const run = child.metadata.labels?.[RUN_LABEL];
      return run === undefined
        ? undefined
        : { run, news: news(child) ?? (isDeleting(child) ? 'deleted' : undefined) };
    };
    const cache = new Cache<T, { run: string; news?: string }>({
      project,
      onChange: (before, after) => {
        const run = before?.run ?? (after?.news && after.run);
        if (run) wake(run, resource.kind, AT_ONCE);
      },
    });
    watches.feed(resource, cache);
    return [resource];
  };
}
