import type { Routing } from '../../../api/batch-release/traffic.js';
import { deletions } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { endpointSlices, services } from '../../../api/core/objects.js';
import { formatDuration } from '../../../api/core/time.js';
import { isPodReady } from '../../core/pod.js';
import { addressesOf, revisionLabelOf, SERVICE_NAME_LABEL } from '../../traffic/services.js';
import { findCause, withCause } from '../../workloads/cause.js';
import type { Workload } from '../../workloads/workload.js';
import { again, type Context, type Decision, follow } from './context.js';
import { isServing, PATIENCE_MS, serviceFor, untilInForce, waitFor } from './routes.js';
import { stopSmokeTests } from './smoke-tests.js';

// The way down, for every ending: the weight, a wait, the pods, a wait, the routes, a wait, the Services.

/** Resolves to `undefined` once only the pods that stay get requests. */
export async function withdraw(step: Context): Promise<Decision | undefined> {
  const { routing } = step.state.record;
  if (!routing) return undefined;
  if (routing.stage === 'HandedOver') {
    const { workload } = step.observed;
    const home = workload && (await findHome(step, routing, workload));
    const isHome = home !== undefined && home === routing.main;
    const preparing =
      workload &&
      !isHome &&
      (halt(step, workload) ?? (home === undefined && (await awaitStable(step, workload))));
    if (preparing) return preparing;
    if (home === undefined) routing.stage = 'Restoring';
    routing.main = home;
  }
  return untilInForce(step, routing);
}

/** Once the other pods have been told to go. Resolves to `undefined` when nothing of the routing is left. */
export async function leaveRoutes(step: Context): Promise<Decision | undefined> {
  const { record } = step.state;
  const { routing } = record;
  if (!routing) return undefined;
  const waiting = (await withdraw(step)) ?? (await drain(step, routing));
  if (waiting) return waiting;
  routing.stage = 'Restoring';
  const restoring = await untilInForce(step, routing);
  if (restoring) return restoring;

  const { own } = await step.observed.network(routing);
  const changes = [
    ...deletions(
      services,
      own.filter((each) => !isDeleting(each)),
    ),
    ...(await stopSmokeTests(step)),
  ];
  const clearing = again(step, changes);
  if (!clearing) record.routing = undefined;
  return clearing;
}

/** After the hand-over: the label of the workload's own pods of one revision, if they can take every request. */
async function findHome(
  { state: { record }, object }: Context,
  { main }: Routing,
  workload: Workload,
): Promise<string | undefined> {
  const hasRolledOut = record.ending === 'Promoted' && !isDeleting(object);
  for (const revision of record.abort
    ? [record.stable]
    : [workload.revision, record.revision, record.stable]) {
    const ready = revision === undefined ? [] : (await workload.podsRunning(revision)).filter(isPodReady);
    const label = revisionLabelOf(ready, main);
    const isWhole = ready.length + workload.maxUnavailable + workload.excused >= workload.replicas;
    if (label !== undefined && (isWhole || hasRolledOut || label === main)) return label;
  }
  return undefined;
}

/** The workload must not go on rolling while the routes move. After an abort, its stable pods also come back. */
function halt(step: Context, workload: Workload): Decision | undefined {
  const {
    record: { abort, stable, ending },
    phase,
  } = step.state;
  if (phase === 'Finalizing')
    return ending === 'Superseded' && !workload.isHeld ? again(step, workload.pause()) : undefined;
  if (!abort || stable === undefined) return undefined;
  return again(step, workload.regrow?.(stable) ?? workload.hold(undefined));
}

/** The new pods serve until there are enough stable ones again. */
async function awaitStable(step: Context, workload: Workload): Promise<Decision | undefined> {
  const {
    record: { abort, stable },
    phase,
  } = step.state;
  const isRegrowing = abort && stable !== undefined && phase !== 'Finalizing' && workload.regrow?.(stable);
  if (!isRegrowing || workload.replicas === 0) return undefined;
  if (!step.isQuiet) return follow(workload);
  const cause = await findCause(step.observed.reader, workload, await workload.podsRunning(stable), step.now);
  // With no room for both, they can only replace each other.
  if (cause?.isFailing) return undefined;
  const message = withCause('waiting for enough stable pods to take the requests', cause?.description);
  return waitFor(step, { message, until: cause?.recheckAt });
}

/** The user's Service must have lost the other pods, as the gateway sees it, before a route names it again. */
async function drain(step: Context, routing: Routing): Promise<Decision | undefined> {
  const { observed, object, now } = step;
  const network = await observed.network(routing);
  const { service, main, propagationMs } = routing;
  if (main === undefined || !isServing(step, routing, network, main)) return undefined;
  const times = (routing.drain ??= { since: now });
  const givesUpAt = times.since + PATIENCE_MS;
  if (times.endedAt === undefined && now < givesUpAt) {
    const labels = { [SERVICE_NAME_LABEL]: service };
    const slices = await observed.reader.list(endpointSlices, {
      namespace: object.metadata.namespace,
      labels,
    });
    const staying = new Set(addressesOf(network.slices, serviceFor(step, routing, main)));
    if (addressesOf(slices, service).some((address) => !staying.has(address)))
      return waitFor(step, {
        message: `waiting for the other pods to leave Service ${service}`,
        until: givesUpAt,
      });
  }
  const until = (times.endedAt ??= now) + propagationMs;
  const message = `waiting ${formatDuration(propagationMs)} until the gateway has dropped the pods that are gone`;
  return now < until ? waitFor(step, { message, until }) : undefined;
}
