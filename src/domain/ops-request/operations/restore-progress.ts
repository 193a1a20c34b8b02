import { controllerOf, isDeleting } from '../../../api/core/meta.js';
import { pods } from '../../../api/core/objects.js';
import { formatDuration } from '../../../api/core/time.js';
import { components, type Restore, restores } from '../../../api/ops-request/kubeblocks.js';
import { Annotation, Label } from '../../../api/ops-request/wire.js';
import { podCause } from '../../core/pod-cause.js';
import { isPodReady } from '../../core/pod.js';
import { type ObservedState, targetsOf } from '../observed.js';
import { FAILED_FOR_MS } from '../tracking.js';
import { holdUpOf, latestWarning, restoreFailure, restoreWait, waitFor } from './data-cause.js';
import type { Tracking } from './operation.js';

/**
 * A Running Cluster may still be empty: KubeBlocks starts a Restore's second stage only then. It takes its
 * annotation off the Cluster once that has completed.
 */
export async function trackRestore(observed: ObservedState): Promise<Tracking> {
  // Reporting them keeps the time at which each has failed.
  const names = targetsOf(observed.cluster).map(({ name }) => name);
  return { components: names, ...(await judge(observed)) };
}

async function judge(observed: ObservedState): Promise<Tracking> {
  const { cluster, clusterName } = observed;
  if (isDeleting(cluster)) return { result: { failure: `Cluster ${clusterName} is being deleted` } };
  const phase = cluster.status?.phase;
  const isLoaded = cluster.metadata.annotations?.[Annotation.restoreFrom] === undefined;
  if (phase === 'Running' && isLoaded) return { result: {} };

  const own = await restoresOf(observed);
  const broken = own.find(({ status }) => status?.phase === 'Failed');
  if (broken) return { result: { failure: restoreFailure(broken) } };
  const running = own.find(({ status }) => status?.phase !== 'Completed');
  if (running) return restoreWait(observed, running);

  const cause = await causeOf(observed);
  const failsAt = phase === 'Failed' ? failedSince(observed, own) + FAILED_FOR_MS : Infinity;
  if (observed.now >= failsAt) {
    const failure = `Cluster ${clusterName} has been Failed for ${formatDuration(FAILED_FOR_MS)}`;
    return { result: { failure: cause ? `${failure}: ${cause}` : failure } };
  }
  const what =
    phase === 'Running'
      ? `KubeBlocks to load the data of Cluster ${clusterName}`
      : `Cluster ${clusterName} to run`;
  const { waitingFor, recheckAt } = waitFor(observed, what, cluster, cause);
  return { waitingFor, recheckAt: Math.min(recheckAt, failsAt) };
}

/** KubeBlocks puts the start of the Cluster's UID in their names. So does a scale-out, whose own are labelled. */
async function restoresOf(observed: ObservedState): Promise<Restore[]> {
  const mark = `-${observed.cluster.metadata.uid.slice(0, 8)}-`;
  return (await observed.owned(restores)).filter(
    ({ metadata: { name, labels } }) => name.includes(mark) && !labels?.[Label.opsName],
  );
}

/** A database may well crash for as long as its data is not there. */
function failedSince({ request, cluster, now }: ObservedState, completed: Restore[]): number {
  const failures = targetsOf(cluster)
    .filter(({ phase }) => phase === 'Failed')
    .map(({ name }) => request.status?.components?.[name]?.lastFailedTime);
  const times = [...failures, ...completed.flatMap(({ status }) => status?.completionTimestamp ?? [])];
  return failures.length > 0 ? Math.max(...times.map((time) => (time ? Date.parse(time) : now))) : now;
}

async function causeOf(observed: ObservedState): Promise<string | undefined> {
  const pod = (await observed.owned(pods)).find(
    (each) => !isPodReady(each) && controllerOf(each)?.kind !== 'Job',
  );
  if (pod)
    return (
      (await holdUpOf(observed, pod)) ?? (await podCause(observed.reader, pod, observed.now)).description
    );
  for (const object of [...(await observed.owned(components)), observed.cluster]) {
    const warning = await latestWarning(observed, object);
    if (warning) return warning;
  }
  return undefined;
}
