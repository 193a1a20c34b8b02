import type { Plan } from '../api/container-recreate/record.js';
import {
  type ContainerRecreateRequest,
  containerRecreateRequests,
  type ContainerState,
  type Status,
} from '../api/container-recreate/wire.js';
import type { Pod } from '../api/core/objects.js';
import { timestamp } from '../api/core/time.js';
import {
  completed,
  containerStates,
  deadlineOf,
  describeFailures,
  drainedAt,
  endedEarly,
  isSettled,
  isUnderWay,
} from '../domain/container-recreate/lifecycle.js';
import { retryOnConflict } from '../kube/errors.js';
import { aboutToStop, decide, nextState, oldEnoughAt } from './container-state.js';
import type { Instance, Runtime } from './runtime.js';
import { stopContainer, type StopContext } from './stop-container.js';
import type { Restart } from './turn.js';

export interface AdvanceContext extends StopContext {
  runtimes: Runtime[];
  /** The objects came from the watches, which may lag. Writes are guarded against that, but a stop is not. */
  mayBeStale?: boolean;
}

/** The runtime tells us nothing by itself, so it is asked again this often while a container is on its way. */
const RECHECK_MS = 5000;
const AT_ONCE_MS = 1;

/**
 * Takes the request one step further. Returns how soon to look again if nothing else changes.
 * 0 asks for a look at objects that are read afresh.
 */
export async function advance(context: AdvanceContext, restart: Restart): Promise<number> {
  const { kube } = context;
  const { request, plan } = restart;
  const save = (status: Status): Promise<ContainerRecreateRequest> =>
    kube.setStatus(containerRecreateRequests, request, status);
  // The end of a request wakes its Pod, for the next one.
  const finish = (status: Status): Promise<number> => save(status).then(() => RECHECK_MS);

  // A late request is about to be ended, which wakes its Pod again.
  if (kube.now() >= (deadlineOf(request, plan) ?? Infinity)) return RECHECK_MS;

  const drained = drainedAt(request, plan);
  if (drained === undefined || kube.now() < drained) {
    const until = drained === undefined ? '' : `, until ${timestamp(drained)}`;
    const message = `waiting for traffic to drain${until}`;
    await save({ phase: 'Recreating', message, containerRecreateStates: containerStates(request, plan) });
    return (drained ?? Infinity) - kube.now();
  }

  const runtime = runtimeFor(plan, context.runtimes);
  if (typeof runtime === 'string') {
    return finish(endedEarly(request, plan, `failed to find runtime service: ${runtime}`, kube.now()));
  }
  const names = plan.containers.map(({ name }) => name);
  const instances = await runtime.instances(runtimeLabels(restart.pod), names);
  const states = observe(restart, instances);
  const decision = decide(states, instances, plan.strategy);

  switch (decision.do) {
    case 'complete':
      return finish(completed(kube.now(), describeFailures(states), states.map(withoutWait)));
    case 'wait': {
      await save({ phase: 'Recreating', containerRecreateStates: states });
      const untilOldEnough = [...instances.values()].map(
        (each) => oldEnoughAt(each, plan.strategy) + 1 - Date.now(),
      );
      return Math.min(RECHECK_MS, ...untilOldEnough.filter((ms) => ms >= 0));
    }
    case 'stop': {
      if (context.mayBeStale) return 0;
      const { name, instance } = decision;
      await save({
        phase: 'Recreating',
        containerRecreateStates: replace(states, aboutToStop(name, instance)),
      });
      const error = await stopContainer(context, restart, { runtime, name, instance });
      if (!error) return AT_ONCE_MS;
      await saveFailure(context, restart, name, `kill container error: ${error}`);
      return 0;
    }
  }
}

function observe({ request, plan, pod }: Restart, instances: Map<string, Instance>): ContainerState[] {
  const previousStates = containerStates(request, plan);
  return plan.containers.map(({ name, statusContext: baseline }, index) =>
    nextState({
      previous: previousStates[index] ?? { name, phase: 'Pending' },
      baseline,
      instance: instances.get(name),
      pod,
      strategy: plan.strategy,
      now: Date.now(),
    }),
  );
}

/** Unlike every other state, this one cannot be worked out again, so a lost race must not lose it. */
function saveFailure(
  { kube }: AdvanceContext,
  { request, plan }: Restart,
  name: string,
  message: string,
): Promise<void> {
  return retryOnConflict(async () => {
    const latest = await kube.find(containerRecreateRequests, request.metadata);
    if (!latest || !isUnderWay(latest)) return;
    const containerRecreateStates = replace(containerStates(latest, plan), {
      name,
      phase: 'Failed',
      message,
    });
    await kube.setStatus(containerRecreateRequests, latest, { phase: 'Recreating', containerRecreateStates });
  });
}

/** A request that has finished waits for nothing, and must not say that it does. */
function withoutWait(state: ContainerState): ContainerState {
  return isSettled(state) ? state : { ...state, message: undefined };
}

function replace(states: ContainerState[], state: ContainerState): ContainerState[] {
  return states.map((each) => (each.name === state.name ? state : each));
}

/** The runtime that issued the baseline's ID, or why there is none. */
function runtimeFor({ containers }: Plan, runtimes: Runtime[]): Runtime | string {
  const empty = containers.find(({ statusContext }) => !statusContext.containerID);
  if (empty) return `no statusContext or empty containerID in ${empty.name} container`;
  const scheme = containers[0]?.statusContext.containerID.split('://')[0] ?? '';
  return runtimes.find(({ name }) => name === scheme) ?? `not found runtime service for ${scheme} in daemon`;
}

function runtimeLabels({
  metadata: { uid, name, namespace = '', annotations },
}: Pod): Record<string, string> {
  // The runtime knows a static Pod by a hash. Anyone can write that annotation, so the name must match too.
  const hash = annotations?.['kubernetes.io/config.mirror'];
  return hash === undefined
    ? { 'io.kubernetes.pod.uid': uid }
    : {
        'io.kubernetes.pod.uid': hash,
        'io.kubernetes.pod.name': name,
        'io.kubernetes.pod.namespace': namespace,
      };
}
