import { hasLostRecord } from '../../../api/batch-release/record.js';
import type { Routing } from '../../../api/batch-release/traffic.js';
import { canonicalJson, type Change, edit, mark } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { shortHash } from '../../../api/core/names.js';
import { earliest, formatDuration, SECOND } from '../../../api/core/time.js';
import { namesOf } from '../../core/current.js';
import { quoted } from '../../core/pod-cause.js';
import { isPodReady } from '../../core/pod.js';
import { OUR_FIELD_MANAGER, writersOf } from '../../core/writers.js';
import { objectionTo } from '../../traffic/acceptance.js';
import type { NamedRoute, Network } from '../../traffic/network.js';
import { routeProblem } from '../../traffic/problems.js';
import { addressesOf, hasLabel, keepService, revisionLabelOf, serviceName } from '../../traffic/services.js';
import type { Traffic } from '../../traffic/spec.js';
import { backendsOf, rewrite, type Split, splitOn } from '../../traffic/split.js';
import { claimantOf, claimBy, NO_CLAIM } from '../../workloads/claim.js';
import type { Workload } from '../../workloads/workload.js';
import { isCondition, type Reason } from '../condition.js';
import { countOverride, OVERRIDES_BEFORE_YIELDING } from '../overrides.js';
import { dropCanary, trafficOf } from '../traffic.js';
import { again, type Context, type Decision, endStep } from './context.js';

// Every pass derives the routes from the record. A step changes the record, and waits until that is in force.

/** How long a release that goes back waits for a gateway or a controller that says nothing. */
export const PATIENCE_MS = 30 * SECOND;
const REFUSED_FOR_MS = 15 * SECOND;

export interface Wait {
  /** A clause. */
  message: string;
  reason?: Reason;
  until?: number;
}

/** Before any other work, so that an abort moves the requests in the pass that first sees it. */
export async function keepRoutes(step: Context): Promise<Decision | undefined> {
  const { state, object: release } = step;
  const traffic = trafficAsked(step);
  if (traffic && hasLostRecord(release)) state.record.routing ??= beginRouting(traffic);
  const { routing } = state.record;
  const outcome = routing && (await reconcile(step, routing));
  return outcome && 'result' in outcome ? outcome : undefined;
}

/** Resolves to `undefined` once what the record says is in force. */
export async function untilInForce(step: Context, routing: Routing): Promise<Decision | undefined> {
  const outcome = await reconcile(step, routing);
  return outcome && ('result' in outcome ? outcome : waitFor(step, outcome));
}

export function beginRouting({ service, routes, propagationMs }: Traffic): Routing {
  return { service, routes, propagationMs };
}

export function trafficAsked({ observed: { controls } }: Context): Traffic | undefined {
  return isCondition(controls) ? undefined : controls.traffic;
}

export function serviceFor(
  { object }: Context,
  { service }: Pick<Routing, 'service'>,
  label: string,
): string {
  return serviceName(service, object.metadata, label);
}

export function isServing(step: Context, routing: Routing, network: Network, label?: string): boolean {
  return label !== undefined && addressesOf(network.slices, serviceFor(step, routing, label)).length > 0;
}

export function waitFor({ state }: Context, { message, reason = 'WaitingForRoute', until }: Wait): Decision {
  const { abort } = state.record;
  const sentence = message.startsWith('traffic.')
    ? message
    : message.charAt(0).toUpperCase() + message.slice(1);
  state.condition = { reason: state.phase === 'Finalizing' ? 'Finalizing' : reason, message: sentence };
  if (abort && state.phase !== 'Finalizing')
    state.condition = {
      reason: 'Aborting',
      message: `Returning to the stable revision, because ${abort.cause}: ${message}`,
    };
  return endStep({ idle: true, recheckAt: until, waitsFor: sentence });
}

/** A write that is refused becomes a wait with a cause, so that deadlines and an abort still get their turn. */
export function attempt(step: Context, routing: Routing, changes: Change[]): Decision | Wait | undefined {
  const writing = again(step, changes);
  if (!writing) return undefined;
  const { refusal } = routing;
  if (refusal && step.now < refusal.at + REFUSED_FOR_MS)
    return {
      reason: 'RouteNotAccepted',
      message: `a write was refused: ${refusal.message}`,
      until: refusal.at + REFUSED_FOR_MS,
    };
  return {
    ...writing,
    onError: ({ isLasting, message }) => {
      if (!isLasting) return undefined;
      routing.refusal = { message: quoted(message), at: step.now };
      return { result: {}, next: 'again' };
    },
  };
}

async function reconcile(step: Context, routing: Routing): Promise<Decision | Wait | undefined> {
  const { state, observed, object: release, now } = step;
  followSpec(routing, trafficAsked(step));
  const network = await observed.network(routing);
  await aim(step, routing, network);
  const split = splitOf(step, routing, network);
  const hash = shortHash(canonicalJson([split, routing.main]));
  if (routing.asked?.hash !== hash) {
    routing.asked = { hash, at: now };
    routing.acceptedAt = routing.refusal = undefined;
  }
  const isLeaving =
    state.record.abort !== undefined ||
    isDeleting(release) ||
    (state.phase === 'Finalizing' && state.record.ending !== 'Promoted');
  const givesUpAt = isLeaving ? routing.asked.at + PATIENCE_MS : Infinity;

  const { service } = network;
  const labels =
    routing.stage === 'Restoring'
      ? []
      : [...new Set([routing.main, isLeaving ? undefined : routing.updated])];
  const serving = labels.flatMap((label) =>
    service && label ? keepService(service, network.own, release.metadata, label) : [],
  );
  const creating = attempt(step, routing, serving);
  if (creating && ('result' in creating || !isLeaving)) return creating;
  const problem =
    isLeaving || routing.stage === 'Restoring'
      ? undefined
      : routeProblem(network, { ...routing, matches: trafficAsked(step)?.matches }, release.metadata);
  if (!split && now < givesUpAt && (await lacksEndpoints(step, routing))) {
    const message = `waiting for the endpoints of Service ${serviceFor(step, routing, routing.main ?? '')}`;
    return problem ?? { message, until: isLeaving ? givesUpAt : undefined };
  }

  const routes = network.routes.filter(
    ({ object }) => object && (claimantOf(object) ?? release.metadata).uid === release.metadata.uid,
  );
  if (!isLeaving && state.phase !== 'Finalizing' && split) {
    const yielded = noteOverrides(step, routing, routes, namesOf(network.own));
    if (yielded) return yielded;
  }
  // With a problem it claims no more routes, or two releases could each wait for one that the other has.
  const written = routes.filter(({ object }) => !problem || (object && claimantOf(object)));
  const changes = written.flatMap((route) => rewriting(step, routing, route, split, namesOf(network.own)));
  const writing = attempt(step, routing, changes);
  if (writing) {
    // The patience is for the gateway, so it starts when there is something to accept.
    if (!routing.asked.isWritten) routing.asked.at = now;
    routing.acceptedAt = undefined;
    // What the new pods have been through so far was not at this weight.
    if (state.record.clock) state.record.clock.readySince = state.record.clock.soaked = undefined;
    return problem && !('result' in writing) ? problem : writing;
  }
  routing.asked.isWritten = true;
  return problem ?? propagate(step, routing, { routes, split, givesUpAt });
}

function followSpec(routing: Routing, traffic: Traffic | undefined): void {
  if (traffic?.service !== routing.service) return;
  const isNamed = ({ kind, name }: Routing['routes'][number]): boolean =>
    traffic.routes.some((route) => route.kind === kind && route.name === name);
  const dropped = routing.routes
    .filter((route) => !isNamed(route))
    .map((route) => ({ ...route, isDropped: true }));
  routing.routes = [...traffic.routes, ...dropped];
  routing.propagationMs = traffic.propagationMs;
}

/** What follows from the release's state and its pods, whichever step this is. */
async function aim(step: Context, routing: Routing, network: Network): Promise<void> {
  const { record, phase } = step.state;
  const { workload } = step.observed;
  const isInBatches = routing.stage === undefined || routing.stage === 'Promoting';
  if (routing.stage === 'Restoring') routing.main = undefined;
  else if (isInBatches && workload && record.stable !== undefined)
    routing.main = (await stableLabel(workload, record.stable, routing.main)) ?? routing.main;
  const mayHaveWeight = isInBatches && phase === 'Progressing' && !record.abort;
  // A gateway does not fail over: an empty backend fails its whole share.
  if (!mayHaveWeight || !isServing(step, routing, network, routing.updated)) dropCanary(routing);
}

/** A workload that is already half rolled out has too few stable pods for all of its requests, and is not routed. */
async function stableLabel(
  workload: Workload,
  revision: string,
  current?: string,
): Promise<string | undefined> {
  const stable = await workload.podsRunning(revision);
  const serving = Math.min((await workload.livePods()).filter(isPodReady).length, workload.replicas);
  const isRemnant = stable.filter(isPodReady).length + workload.maxUnavailable < serving;
  return current === undefined && isRemnant ? undefined : revisionLabelOf(stable, current);
}

/** With no main pods, the user's Service is the one that has whatever can answer. */
function splitOf(step: Context, routing: Routing, network: Network): Split | undefined {
  const { main, updated, weight, matches } = routing;
  if (main === undefined || !isServing(step, routing, network, main)) return undefined;
  const hasCanary = updated !== undefined && weight !== undefined;
  return {
    main: serviceFor(step, routing, main),
    canary: hasCanary ? { name: serviceFor(step, routing, updated), weight, matches } : undefined,
  };
}

/** The main pods are ready, and Kubernetes has yet to list them. */
async function lacksEndpoints({ observed: { workload } }: Context, { main }: Routing): Promise<boolean> {
  if (main === undefined || !workload) return false;
  return (await workload.livePods()).some((pod) => isPodReady(pod) && hasLabel(pod, main));
}

/** A forced apply puts the user's rules back, and leaves our annotations. A replacement takes those too. */
function noteOverrides(
  step: Context,
  routing: Routing,
  routes: NamedRoute[],
  own: string[],
): Decision | Wait | undefined {
  const { record } = step.state;
  const hasYielded = (): boolean =>
    (record.overrides?.route && record.overrides.count >= OVERRIDES_BEFORE_YIELDING) === true;
  if (hasYielded())
    return { reason: 'FieldConflict', message: 'another writer keeps putting the route back' };
  const { title, object } =
    routes.find(({ object: route, isDropped }) => {
      if (!route || isDropped || backendsOf(route, own).length > 0) return false;
      return splitOn(route) ?? (!claimantOf(route) && routing.acceptedAt !== undefined);
    }) ?? {};
  if (!object) return undefined;
  const manager =
    writersOf(object).find(({ manager: name }) => name !== OUR_FIELD_MANAGER)?.manager ?? 'unknown';
  countOverride(record, { manager, generation: object.metadata.generation ?? 0, route: title }, step.now);
  routing.inForce = undefined;
  return hasYielded() ? { result: {}, next: 'again' } : undefined;
}

function rewriting(
  step: Context,
  routing: Routing,
  route: NamedRoute,
  split: Split | undefined,
  own: string[],
): Change[] {
  const { resource, object, isDropped } = route;
  if (!object) return [];
  const isOurs = !isDropped && routing.stage !== 'Restoring';
  return edit(resource, object, (copy) => {
    rewrite(copy, { service: routing.service, split: isOurs ? split : undefined, own });
    mark(copy, 'annotations', isOurs ? claimBy(step.object.metadata) : NO_CLAIM);
  });
}

/** A route's status is current before its requests are, so the wait starts there. */
function propagate(
  step: Context,
  routing: Routing,
  { routes, split, givesUpAt }: { routes: NamedRoute[]; split?: Split; givesUpAt: number },
): Wait | undefined {
  const { now, observed, state } = step;
  if (routing.acceptedAt === undefined && now < givesUpAt) {
    const overdueAt = (routing.asked?.at ?? now) + PATIENCE_MS;
    for (const { title, object, isDropped } of routes) {
      const objection = object && !isDropped && objectionTo(object);
      if (!objection) continue;
      const isTrouble = objection.isRefusal || now >= overdueAt;
      return {
        reason: isTrouble ? 'RouteNotAccepted' : 'WaitingForRoute',
        message: `${title} ${objection.message}`,
        until: earliest([givesUpAt, overdueAt].filter((time) => time > now && time < Infinity)),
      };
    }
  }
  routing.acceptedAt ??= Math.max(now, observed.serverTime());
  // Another writer could keep putting the route back, and no wait would ever end.
  const until = Math.min(routing.acceptedAt, givesUpAt) + routing.propagationMs;
  if (now < until) {
    const goal = split?.canary
      ? `${split.canary.weight}% of requests go to the new pods`
      : `all requests go to Service ${split?.main ?? routing.service}`;
    return { message: `waiting ${formatDuration(routing.propagationMs)} until ${goal}`, until };
  }
  routing.inForce = split && (routing.main === routing.updated ? 100 : trafficOf(state.record)?.weight);
  return undefined;
}
