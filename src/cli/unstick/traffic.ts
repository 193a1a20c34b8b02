import { setTimeout as sleep } from 'node:timers/promises';
import { RELEASE_UID_LABEL, RouteMark } from '../../api/batch-release/traffic.js';
import type { BatchRelease } from '../../api/batch-release/wire.js';
import { deletions, edit, mark } from '../../api/core/change.js';
import type { KubeObject } from '../../api/core/meta.js';
import { type Service, services } from '../../api/core/objects.js';
import { formatDuration } from '../../api/core/time.js';
import { type GatewayRoute, gatewayRoutes } from '../../api/gateway.js';
import { readState } from '../../domain/batch-release/status.js';
import { namesOf } from '../../domain/core/current.js';
import { PROPAGATION_MS } from '../../domain/traffic/spec.js';
import { backendsOf, rewrite } from '../../domain/traffic/split.js';
import { claimantOf, NO_CLAIM } from '../../domain/workloads/claim.js';
import { applyChanges } from '../../kube/changes.js';
import { ignoring } from '../../kube/errors.js';
import type { Session } from '../session.js';
import { converge, type Step } from './step.js';

/** The steps that come before the new pods go, and after. */
interface TrafficSteps {
  restoring: Step[];
  deleting: Step[];
}

/** For a workload's open releases, and for one that has vanished and left its claim. */
export async function trafficSteps(
  session: Session,
  workload: KubeObject,
  open: BatchRelease[],
): Promise<TrafficSteps> {
  const { kube, namespace } = session;
  const uids = new Set(
    [...open.map(({ metadata }) => metadata), claimantOf(workload) ?? []].flat().map(({ uid }) => uid),
  );
  const lists = [...uids].map((uid) =>
    kube.list(services, { namespace, labels: { [RELEASE_UID_LABEL]: uid } }),
  );
  const own: Service[] = (await ignoring(Promise.all(lists), 'Forbidden'))?.flat() ?? [];
  const [routing] = open.flatMap((release) => readState(release).record.routing ?? []);
  if (!routing && own.length === 0) return { restoring: [], deleting: [] };

  const restore = (route: GatewayRoute): void => {
    const service = route.metadata.annotations?.[RouteMark.service] ?? routing?.service;
    if (service !== undefined) rewrite(route, { service, own: namesOf(own) });
    mark(route, 'annotations', NO_CLAIM);
  };
  const isOurs = (route: GatewayRoute): boolean =>
    uids.has(claimantOf(route)?.uid ?? '') || backendsOf(route, namesOf(own)).length > 0;
  const restoring: Step[] = [];
  // A user who may not list routes is stopped here, before a Service that they name is gone.
  for (const resource of Object.values(gatewayRoutes))
    for (const { metadata } of (await session.list(resource)).filter(isOurs))
      restoring.push({
        description: `restore ${resource.kind} ${metadata.name}`,
        take: () =>
          converge(kube, resource, metadata, (latest) => edit(resource, latest as GatewayRoute, restore)),
      });

  const waitMs = routing?.propagationMs ?? PROPAGATION_MS;
  const deleting: Step = {
    description: `wait ${formatDuration(waitMs)} for the gateway, and delete the Services ${namesOf(own).join(', ')}`,
    async take(): Promise<undefined> {
      await sleep(waitMs);
      await applyChanges(kube, deletions(services, own));
    },
  };
  return { restoring, deleting: own.length > 0 ? [deleting] : [] };
}
