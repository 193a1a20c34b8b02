import { controllerOf, isDeleting } from '../../../api/core/meta.js';
import { pods } from '../../../api/core/objects.js';
import { formatDuration } from '../../../api/core/time.js';
import { components, type Restore, restores } from '../../../api/ops-request/kubeblocks.js';
import { Annotation, Label } from '../../../api/ops-request/wire.js';
import { podCause } from '../../core/pod-cause.js';
import { isPodReady } from '../../core/pod.js';
import { type Scene, targetsOf } from '../scene.js';
import { FAILED_FOR_MS } from '../tracking.js';
import { holdUpOf, latestWarning, restoreFailure, restoreWait, waitFor } from './data-cause.js';
import type { Tracking } from './operation.js';

/**
 * A Running Cluster may still be empty: KubeBlocks starts a Restore's second stage only then. It takes its
 * annotation off the Cluster once that has completed.
 */
export async function trackRestore(scene: Scene): Promise<Tracking> {
  // Reporting them keeps the time at which each has failed.
  const names = targetsOf(scene.cluster).map(({ name }) => name);
  return { components: names, ...(await judge(scene)) };
}

async function judge(scene: Scene): Promise<Tracking> {
  const { cluster, clusterName } = scene;
  if (isDeleting(cluster)) return { verdict: { failure: `Cluster ${clusterName} is being deleted` } };
  const phase = cluster.status?.phase;
  const isLoaded = cluster.metadata.annotations?.[Annotation.restoreFrom] === undefined;
  if (phase === 'Running' && isLoaded) return { verdict: {} };

  const own = await restoresOf(scene);
  const broken = own.find(({ status }) => status?.phase === 'Failed');
  if (broken) return { verdict: { failure: restoreFailure(broken) } };
  const running = own.find(({ status }) => status?.phase !== 'Completed');
  if (running) return restoreWait(scene, running);

  const cause = await causeOf(scene);
  const failsAt = phase === 'Failed' ? failedSince(scene, own) + FAILED_FOR_MS : Infinity;
  if (scene.now >= failsAt) {
    const failure = `Cluster ${clusterName} has been Failed for ${formatDuration(FAILED_FOR_MS)}`;
    return { verdict: { failure: cause ? `${failure}: ${cause}` : failure } };
  }
  const what =
    phase === 'Running'
      ? `KubeBlocks to load the data of Cluster ${clusterName}`
      : `Cluster ${clusterName} to run`;
  const { waitingFor, recheckAt } = waitFor(scene, what, cluster, cause);
  return { waitingFor, recheckAt: Math.min(recheckAt, failsAt) };
}

/** KubeBlocks puts the start of the Cluster's UID in their names. So does a scale-out, whose own are labelled. */
async function restoresOf(scene: Scene): Promise<Restore[]> {
  const mark = `-${scene.cluster.metadata.uid.slice(0, 8)}-`;
  return (await scene.owned(restores)).filter(
    ({ metadata: { name, labels } }) => name.includes(mark) && !labels?.[Label.opsName],
  );
}

/** A database may well crash for as long as its data is not there. */
function failedSince({ request, cluster, now }: Scene, completed: Restore[]): number {
  const failures = targetsOf(cluster)
    .filter(({ phase }) => phase === 'Failed')
    .map(({ name }) => request.status?.components?.[name]?.lastFailedTime);
  const times = [...failures, ...completed.flatMap(({ status }) => status?.completionTimestamp ?? [])];
  return failures.length > 0 ? Math.max(...times.map((time) => (time ? Date.parse(time) : now))) : now;
}

async function causeOf(scene: Scene): Promise<string | undefined> {
  const pod = (await scene.owned(pods)).find(
    (each) => !isPodReady(each) && controllerOf(each)?.kind !== 'Job',
  );
  if (pod) return (await holdUpOf(scene, pod)) ?? (await podCause(scene.reader, pod, scene.now)).description;
  for (const object of [...(await scene.owned(components)), scene.cluster]) {
    const warning = await latestWarning(scene, object);
    if (warning) return warning;
  }
  return undefined;
}
