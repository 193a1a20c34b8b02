import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  Label,
} from '../../api/container-recreate/wire.js';
import { whatExists } from '../../api/core/names.js';
import type { Pod } from '../../api/core/objects.js';
import type { WorkloadRestart } from '../../api/workload-restart/wire.js';
import { isCondition } from '../../domain/batch-release/condition.js';
import { findOpenReleases } from '../../domain/batch-release/neighbours.js';
import { occupiesPod } from '../../domain/container-recreate/lifecycle.js';
import { type RestartResult, resultOf } from '../../domain/workload-restart/lifecycle.js';
import { labelsOf, requestsOn } from '../../domain/workload-restart/requests.js';
import { type Context, eventsOf, isOverdue, wait } from '../../domain/workload-restart/steps/context.js';
import type { Wait } from '../../domain/workload-restart/turn.js';
import { loadAsMarked } from '../../domain/workloads/clearing.js';
import { workloadTypeOf } from '../../domain/workloads/workload-ref.js';
import type { Workload } from '../../domain/workloads/workload.js';
import { classify, ignoring, messageOf } from '../../kube/errors.js';
import type { ActivityContext } from '../engine/context.js';
import { conditionTransitions, type Model } from '../engine/model.js';
import { runChecks } from '../metric-check/measure.js';

type Activity = ActivityContext<WorkloadRestart>;

/** The model of a step that is for restarts at this stage. */
export function modelAt(stage: RestartResult['stage']): Model<Context, RestartResult> {
  return {
    guard: (restart, { now }) =>
      resultOf(restart).stage === stage ? undefined : { result: resultOf(restart, now) },
    load: ({ status }) => ({ phase: 'Pending', ...structuredClone(status) }),
    store: (restart, status) => ({ ...restart, status }),
    observe: (restart, _, context) => ({
      reader: context.kube,
      workload: () => findWorkload(context, restart),
      // A failed restart withdraws its requests, and must not miss one.
      requests: () => (stage === 'Settling' ? requestsOf : ownRequests)(context, restart),
      podsOf: async (others) =>
        occupiedBy((await Promise.all(others.map((other) => requestsOf(context, other)))).flat()),
      busyPods: (among) => findBusyPods(context, among),
      releases: async ({ resource, object }) => {
        const { namespace, name } = object.metadata;
        const open = findOpenReleases(context.kube, { namespace, name, resource, object });
        return (await ignoring(open, 'ResourceAbsent')) ?? [];
      },
      measure: (round) => runChecks(context, round),
    }),
    // Its deadline also holds while we are refused a read.
    recover: (step, error) =>
      stage !== 'Settling' && classify(error) === 'lasting' && isOverdue(step)
        ? wait(step, { reason: 'Blocked', message: messageOf(error) })
        : undefined,
    eventsOf,
    transitions: conditionTransitions(),
  };
}

function requestsOf({ kube }: Activity, restart: WorkloadRestart): Promise<ContainerRecreateRequest[]> {
  return kube.list(containerRecreateRequests, {
    namespace: restart.metadata.namespace,
    labels: labelsOf(restart),
  });
}

/**
 * From the API server's cache if that has as many as the status expects, since older servers decode every request
 * in the namespace for a current list. A request that is a moment old only seems to be under way for longer.
 */
async function ownRequests(context: Activity, restart: WorkloadRestart): Promise<ContainerRecreateRequest[]> {
  const { requested = 0, restarting = 0, restarted = 0 } = restart.status ?? {};
  const selection = { namespace: restart.metadata.namespace, labels: labelsOf(restart), mayBeStale: true };
  const cached = await context.kube.list(containerRecreateRequests, selection);
  // `restarting` is saved before the requests are made, and `requested` after.
  return cached.length >= Math.max(requested, restarting + restarted) ? cached : requestsOf(context, restart);
}

async function findWorkload(context: Activity, restart: WorkloadRestart): Promise<Workload | Wait> {
  const { kube, now } = context;
  const { metadata, spec } = restart;
  const { namespace } = metadata;
  const type = workloadTypeOf(spec.workloadRef);
  if (isCondition(type)) return type;
  const { name } = spec.workloadRef;
  const object = await ignoring(kube.find(type.resource, { namespace, name }), 'ResourceAbsent');
  if (object) return loadAsMarked(type, object, { reader: kube, claimant: metadata, now });

  const others = (await ignoring(kube.list(type.resource, { namespace }), 'ResourceAbsent')) ?? [];
  const existing = whatExists(
    others.map((other) => other.metadata.name),
    name,
  );
  const message = `${type.resource.kind} ${name}, which spec.workloadRef names, does not exist; ${existing}`;
  return { reason: 'WorkloadNotFound', message };
}

async function findBusyPods({ kube, ref }: Activity, among: Pod[]): Promise<string[]> {
  const anyOf = requestsOn(among, { [Label.active]: 'true' });
  return occupiedBy(
    await kube.list(containerRecreateRequests, { namespace: ref.namespace, anyOf, mayBeStale: true }),
  );
}

function occupiedBy(requests: ContainerRecreateRequest[]): string[] {
  return requests.flatMap((request) => (occupiesPod(request) && request.spec?.podName) || []);
}
