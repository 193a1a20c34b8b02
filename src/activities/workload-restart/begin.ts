import { whyNotRestartable } from '../../domain/container-recreate/admission.js';
import type { PodTemplate } from '../../api/core/apps.js';
import { whatExists } from '../../api/core/names.js';
import type { Pod } from '../../api/core/objects.js';
import { longRunningContainers } from '../../domain/core/pod.js';
import { SECOND, timestamp } from '../../api/core/time.js';
import type { Progress } from '../../domain/workload-restart/lifecycle.js';
import { containersOf } from '../../domain/workload-restart/requests.js';
import type { WorkloadRestart } from '../../api/workload-restart/wire.js';
import { type Context, Look, RESTARTING } from './look.js';
import { findBudgets, findHold, findRivals, findWorkload } from './surroundings.js';

/** Refuses what can never work, waits its turn, and records which pods are to be restarted. */
export function begin(context: Context): Promise<Progress> {
  return Look.at('Pending', context, start);
}

async function start(look: Look): Promise<Progress> {
  const {
    restart,
    context: { now },
  } = look;
  const workload = await findWorkload(look);
  if ('reason' in workload) return look.fail(workload.reason, workload.message);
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
  if (lacking) return look.fail('ContainerNotFound', lacking);
  const hold = await findHold(look, workload, await findRivals(look));
  if (hold) return look.wait(hold);
  const unused =
    isAhead && workload.isHeld && all.length > 0 && missing(restart, all, `no pod of ${title} has`);
  if (unused) return look.fail('ContainerNotFound', unused);

  const live = all.filter((pod) => containersOf(restart, pod).length > 0);
  const refusal = refusalOf(restart, live);
  if (refusal) return look.fail('ContainerNotRestartable', refusal);
  await findBudgets(look, live);
  // Creation times are in whole seconds, so a pod of this second could not be told from a later one.
  const second = timestamp(now);
  const pods = live.filter(({ metadata }) => metadata.creationTimestamp < second);
  if (pods.length < live.length && restart.metadata.creationTimestamp >= second)
    return look.wait({
      reason: RESTARTING,
      message: 'Counting the pods',
      until: Date.parse(second) + SECOND,
    });

  Object.assign(look.status, { phase: 'Running', startTime: second, total: pods.length });
  return look.wait({ reason: 'Counted', message: `Pods to restart: ${pods.length}`, until: now });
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
  return unknown && `spec.containers names ${unknown}, which ${lacks}; ${whatExists(known)}`;
}
