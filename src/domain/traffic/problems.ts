import { CANARY_LABEL } from '../../api/batch-release/traffic.js';
import type { Reader } from '../../api/core/change.js';
import { pods, type Service } from '../../api/core/objects.js';
import { backendTlsPolicies } from '../../api/gateway.js';
import type { ReleaseCondition } from '../batch-release/condition.js';
import { namesOf } from '../core/current.js';
import { isPodLive, isPodReady } from '../core/pod.js';
import { type Claimant, claimantOf } from '../workloads/claim.js';
import type { Workload } from '../workloads/workload.js';
import { objectionTo } from './acceptance.js';
import type { Network } from './network.js';
import type { Traffic } from './spec.js';
import { misfit } from './split.js';

// Why a release cannot move requests through these routes.

/** What can go wrong at any time. */
export function routeProblem(
  { routes, service, own }: Network,
  traffic: Pick<Traffic, 'service' | 'matches'>,
  release: Claimant,
): ReleaseCondition | undefined {
  if (!service) return invalidRoute(`traffic.service: Service ${traffic.service} does not exist`);
  for (const { title, object } of routes.filter(({ isDropped }) => !isDropped)) {
    if (!object) return invalidRoute(`traffic.routes: ${title} does not exist`);
    const claimant = claimantOf(object);
    if (claimant && claimant.uid !== release.uid)
      return {
        reason: 'RouteClaimed',
        message: `traffic.routes: ${title} is claimed by release ${claimant.name}`,
      };
    const problem = misfit(object, { service: traffic.service, own: namesOf(own) }, traffic.matches);
    if (problem) return invalidRoute(`traffic.routes: ${title} ${problem}`);
  }
  return undefined;
}

/** What else is looked at before the first write. */
export async function startProblem(
  reader: Reader,
  { routes, service }: Network,
  workload: Workload,
): Promise<ReleaseCondition | undefined> {
  const problem = service && (await serviceProblem(reader, service, workload));
  if (problem) return invalidRoute(`traffic.service: Service ${service.metadata.name} ${problem}`);
  for (const { title, object } of routes) {
    const objection = object && objectionTo(object);
    if (objection)
      return { reason: 'RouteNotAccepted', message: `traffic.routes: ${title} ${objection.message}` };
  }
  return undefined;
}

async function serviceProblem(
  reader: Reader,
  service: Service,
  workload: Workload,
): Promise<string | undefined> {
  const { namespace, name } = service.metadata;
  const { selector = {} } = service.spec;
  const title = `${workload.resource.kind} ${workload.object.metadata.name}`;
  const labels = workload.object.spec.template.metadata?.labels ?? {};
  const wanted = Object.entries(selector);
  if (wanted.length === 0 || wanted.some(([key, value]) => labels[key] !== value))
    return `does not select the pods of ${title}`;

  // Our Services would leave a neighbour's pods out.
  const selected = await reader.list(pods, { namespace, labels: selector });
  const own = new Set(namesOf(await workload.livePods()));
  const foreign = selected
    .filter((pod) => isPodLive(pod) && isPodReady(pod))
    .find(({ metadata }) => !own.has(metadata.name) && !metadata.labels?.[CANARY_LABEL]);
  if (foreign) return `also selects pod ${foreign.metadata.name}, which is not of ${title}`;

  const policies = await Promise.all(
    backendTlsPolicies.map((resource) => reader.list(resource, { namespace })),
  );
  const policy = policies
    .flat()
    .find(({ spec }) => spec.targetRefs?.some((ref) => ref.kind === 'Service' && ref.name === name));
  return (
    policy &&
    `is a target of BackendTLSPolicy ${policy.metadata.name}, which would not cover the release's Services`
  );
}

function invalidRoute(message: string): ReleaseCondition {
  return { reason: 'InvalidRoute', message };
}
