import type { PodTemplate } from '../../../api/core/apps.js';
import { whatExists } from '../../../api/core/names.js';
import type { Pod } from '../../../api/core/objects.js';
import { SECOND, timestamp } from '../../../api/core/time.js';
import type { WorkloadRestart } from '../../../api/workload-restart/wire.js';
import { whyNotRestartable } from '../../container-recreate/admission.js';
import { longRunningContainers } from '../../core/pod.js';
import { containersOf } from '../requests.js';
import { type Context, type Decision, fail, RESTARTING, wait } from './context.js';
import { findBudgets, findConflicting, findHold } from './neighbours.js';

/** Refuses what can never work, waits its turn, and records which pods are to be restarted. */
export async function begin(step: Context): Promise<Decision> {
  const { object: restart, now } = step;
  const workload = await step.observed.workload();
  if ('reason' in workload) return fail(step, workload.reason, workload.message);
  const all = await workload.livePods();
  // Behind a hold the template may be one that no pod has, and after a rejection one that none will get.
  const { template } = workload.object.spec;
  const isAhead = workload.formerRevision !== undefined;
  const title = `${workload.resource.kind} ${workload.object.metadata.name}`;
  const lacking = missing(
    restart,
    isAhead ? [template, ...all] : [template],
    `the template of ${title} lacks`,
  );
  if (lacking) return fail(step, 'ContainerNotFound', lacking);
  const hold = await findHold(step, workload, await findConflicting(step));
  if (hold) return wait(step, hold);
  const unused =
    isAhead && workload.isHeld && all.length > 0 && missing(restart, all, `no pod of ${title} has`);
  if (unused) return fail(step, 'ContainerNotFound', unused);

  const live = all.filter((pod) => containersOf(restart, pod).length > 0);
  const refusal = refusalOf(restart, live);
  if (refusal) return fail(step, 'ContainerNotRestartable', refusal);
  await findBudgets(step, live);
  // Creation times are in whole seconds, so a pod of this second could not be told from a later one.
  const second = timestamp(now);
  const pods = live.filter(({ metadata }) => metadata.creationTimestamp < second);
  if (pods.length < live.length && restart.metadata.creationTimestamp >= second)
    return wait(step, {
      reason: RESTARTING,
      message: 'Counting the pods',
      until: Date.parse(second) + SECOND,
    });

  Object.assign(step.state, { phase: 'Running', startTime: second, total: pods.length });
  return wait(step, { reason: 'Counted', message: `Pods to restart: ${pods.length}`, until: now });
}

/** Every pod is judged before the first stop, since the pods may be of different templates. */
function refusalOf(restart: WorkloadRestart, pods: Pod[]): string | undefined {
  for (const pod of pods) {
    const why = containersOf(restart, pod)
      .map((name) => whyNotRestartable(pod, name))
      .find(Boolean);
    if (why) return `In pod ${pod.metadata.name}, ${why}. Name only other containers in spec.containers`;
  }
  return undefined;
}

/** Names a container that the restart asks for and none of these has. */
function missing({ spec }: WorkloadRestart, owners: PodTemplate[], lacks: string): string | undefined {
  const known = [...new Set(owners.flatMap(longRunningContainers).map(({ name }) => name))];
  const unknown = spec.containers?.find((name) => !known.includes(name));
  return unknown && `spec.containers names ${unknown}, which ${lacks}; ${whatExists(known, unknown)}`;
}
