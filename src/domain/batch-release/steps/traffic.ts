import type { Routing } from '../../../api/batch-release/traffic.js';
import { namesOf } from '../../core/current.js';
import type { Network } from '../../traffic/network.js';
import { routeProblem, startProblem } from '../../traffic/problems.js';
import { addressesOf, revisionLabelOf } from '../../traffic/services.js';
import { backendsOf } from '../../traffic/split.js';
import type { Batch } from '../batch.js';
import { type Context, type Decision, validated } from './context.js';
import { beginRouting, serviceFor, untilInForce, waitFor } from './routes.js';
import { smokeTest, vetSmokeTests } from './smoke-tests.js';
import { leaveRoutes } from './withdrawal.js';

// The way up: the stable pods alone, then the new pods' endpoints, their backend, their smoke tests, their weight.

/** Why a batch whose pods are ready is not. `isOwnFault` if that counts against its deadline. */
export interface Held {
  decision: Decision;
  isOwnFault?: boolean;
}

/** Resolves to `undefined` once no request can reach a pod that is not stable. */
export async function isolateStable(step: Context): Promise<Decision | undefined> {
  const { record } = step.state;
  const { controls, workload, release, reader, network } = validated(step);
  const { traffic } = controls;
  const leaving = record.routing?.stage && (await leaveRoutes(step));
  if (leaving) return leaving;
  if (!traffic) return undefined;
  if (!record.routing) {
    const found = await network(traffic);
    const problem =
      routeProblem(found, traffic, release.metadata) ??
      (await startProblem(reader, found, workload)) ??
      (await vetSmokeTests(step));
    if (problem) return waitFor(step, problem);
    record.routing = beginRouting(traffic);
  }
  return untilInForce(step, record.routing);
}

/** For a batch whose pods are ready. Resolves to `undefined` once its weight is in force. */
export async function shiftTraffic(step: Context, batch: Batch): Promise<Held | undefined> {
  const { record, batch: index } = step.state;
  const { controls, workload, network } = validated(step);
  const { routing } = record;
  if (!routing) return undefined;
  const inForce = async (): Promise<Held | undefined> => {
    const decision = await untilInForce(step, routing);
    return decision && { decision };
  };
  const label = revisionLabelOf(await workload.updatedPods(), routing.updated);
  if (label === undefined) return inForce();

  routing.updated = label;
  const canary = serviceFor(step, routing, label);
  const found = await network(routing);
  const unserved = unservedPort(found, routing, canary);
  if (unserved !== undefined) {
    const waiting = await inForce();
    const message = `${batch.title}: Service ${canary} has no ready endpoint${unserved && ` for its port ${unserved}`}`;
    return waiting ?? { decision: waitFor(step, { message }), isOwnFault: true };
  }

  const isPromoting = routing.stage === 'Promoting';
  const isTested = isPromoting ? routing.tested !== undefined : routing.tested === index;
  if (!routing.hasJoined || !isTested) {
    routing.weight ??= 0;
    const joining = await inForce();
    if (joining) return joining;
    routing.hasJoined = true;
    const testing = !isTested && (await smokeTest(step, routing, batch, canary));
    if (testing) return { decision: testing, isOwnFault: true };
    routing.tested = index;
  }
  const byPods = Math.min(Math.ceil((100 * batch.desired) / Math.max(workload.replicas, 1)), 100);
  routing.weight = isPromoting ? 100 : (controls.traffic?.weights?.[index] ?? byPods);
  routing.matches = controls.traffic?.matches;
  return inForce();
}

/** The name of a port that the routes use and no new pod serves, as when a version renames it. It may be empty. */
function unservedPort(
  { routes, service, own, slices }: Network,
  routing: Routing,
  canary: string,
): string | undefined {
  if (addressesOf(slices, canary).length === 0) return '';
  const names = [routing.service, ...namesOf(own)];
  const used = routes
    .flatMap(({ object }) => (object ? backendsOf(object, names) : []))
    .map(({ port }) => port);
  return (service?.spec.ports ?? [])
    .filter(({ port }) => used.includes(port))
    .map(({ name = '' }) => name)
    .find((name) => addressesOf(slices, canary, name).length === 0);
}
