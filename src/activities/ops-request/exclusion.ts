import { isDeleting } from '../../api/core/meta.js';
import { SECOND } from '../../api/core/time.js';
import type { OpsRequest } from '../../api/ops-request/wire.js';
import { isPending, isUnderWay, preconditionSeconds } from '../../domain/ops-request/lifecycle.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import { requestsFor } from '../../domain/ops-request/queue-members.js';
import { refused } from '../../domain/ops-request/status.js';
import { awaitPhase, isPhaseAllowed, newcomerWaitsUntil } from './pending.js';
import { listRequests, settleQueue, writeQueue } from './queue.js';
import { during, type Job } from './step.js';
import type { Context } from './subject.js';
import { refusalAtTurn } from './turn.js';

/** Of two requests that arrive together, the first should be the one that runs. */
const TIME_FOR_PREDECESSORS_MS = 3 * SECOND;

/** What the legacy API has in place of a queue: a request that finds its Cluster busy is refused. */
export function exclude(context: Context): Promise<Progress> {
  return during(context, ['Pending'], async (job) => {
    const { subject, scene } = job;
    const all = await listRequests(context);
    const own = requestsFor(scene.clusterName, all);
    const settlement = settleQueue(scene.cluster, all, subject.name);
    const hasEntry = settleQueue(scene.cluster, all).entries.some(({ name }) => name === subject.name);
    const rival = hasEntry ? undefined : rivalOf(job, own, settlement.entries);
    if (rival) {
      const busy = `Cluster ${scene.clusterName} is busy with request ${rival}`;
      return subject.end(refused(`spec.clusterRef: ${busy}, and a legacy request does not wait`));
    }

    if (!(await isPhaseAllowed(job))) {
      const createdAt = Date.parse(subject.request.metadata.creationTimestamp);
      const until = createdAt + preconditionSeconds(subject.request) * SECOND;
      return awaitPhase(job, Math.max(until, await newcomerWaitsUntil(job)));
    }
    const until = subject.record.seenAt + TIME_FOR_PREDECESSORS_MS;
    const position = own.findIndex(({ metadata }) => metadata.name === subject.name);
    const predecessor = own
      .slice(0, Math.max(position, 0))
      .find((other) => isPending(other) && !isDeleting(other));
    if (predecessor && !hasEntry && scene.now < until)
      return { stage: 'Queued', waitingFor: `request ${predecessor.metadata.name}, which came first`, until };

    // Before its entry, so that a request which is refused leaves the Cluster unwritten.
    const refusal = await refusalAtTurn(job);
    if (refusal) return subject.end(refusal);
    // Guarded by the Cluster's version, so of two that race, one sees the other's entry.
    await writeQueue(context, scene.cluster, all, settlement);
    return { stage: 'Cleared' };
  });
}

function rivalOf(
  { subject }: Job,
  requests: OpsRequest[],
  entries: { name: string; type: string }[],
): string | undefined {
  const type = subject.request.spec?.type;
  if (type === 'VolumeExpansion')
    return requests.find((other) => other.spec?.type === type && isUnderWay(other))?.metadata.name;
  return entries.find((entry) => entry.name !== subject.name && entry.type !== 'Reconfiguring')?.name;
}
