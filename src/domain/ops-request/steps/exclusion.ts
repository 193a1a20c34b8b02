import { isDeleting } from '../../../api/core/meta.js';
import { SECOND } from '../../../api/core/time.js';
import type { OpsRequest } from '../../../api/ops-request/wire.js';
import { isPending, isUnderWay, preconditionSeconds } from '../lifecycle.js';
import { requestsFor } from '../queue-members.js';
import type { Entry } from '../queue.js';
import { refused } from '../status.js';
import { awaitPhase, isPhaseAllowed, newcomerWaitsUntil } from './cluster-phase.js';
import { end, listRequests, recordOf } from './context.js';
import { inPhase } from './in-phase.js';
import { queueWrites, settleQueue } from './queue.js';
import { refusalAtTurn } from './turn.js';

/** Of two requests that arrive together, the first should be the one that runs. */
const TIME_FOR_PREDECESSORS_MS = 3 * SECOND;

/** What the legacy API has in place of a queue: a request that finds its Cluster busy is refused. */
export const exclude = inPhase(['Pending'], async (step) => {
  const { object, observed, now } = step;
  const { name, creationTimestamp } = object.metadata;
  const all = await listRequests(step);
  const own = requestsFor(observed.clusterName, all);
  const settlement = settleQueue(observed.cluster, all, name);
  const hasEntry = settleQueue(observed.cluster, all).entries.some((entry) => entry.name === name);
  const conflicting = hasEntry ? undefined : conflictingRequest(object, own, settlement.entries);
  if (conflicting) {
    const busy = `Cluster ${observed.clusterName} is busy with request ${conflicting}`;
    return end(step, refused(`spec.clusterRef: ${busy}, and a legacy request does not wait`));
  }

  if (!(await isPhaseAllowed(step))) {
    const until = Date.parse(creationTimestamp) + preconditionSeconds(object) * SECOND;
    return awaitPhase(step, Math.max(until, await newcomerWaitsUntil(step)));
  }
  const until = recordOf(step).seenAt + TIME_FOR_PREDECESSORS_MS;
  const position = own.findIndex(({ metadata }) => metadata.name === name);
  const predecessor = own
    .slice(0, Math.max(position, 0))
    .find((other) => isPending(other) && !isDeleting(other));
  if (predecessor && !hasEntry && now < until) {
    const waitingFor = `request ${predecessor.metadata.name}, which came first`;
    return { result: { stage: 'Queued', waitingFor, until } };
  }

  // Before its entry, so that a request which is refused leaves the Cluster unwritten.
  const refusal = await refusalAtTurn(step);
  if (refusal) return end(step, refusal);
  // Guarded by the Cluster's version, so of two that race, one sees the other's entry.
  return { ...queueWrites(step, observed.cluster, all, settlement), result: { stage: 'Cleared' } };
});

function conflictingRequest(
  { metadata, spec }: OpsRequest,
  requests: OpsRequest[],
  entries: Entry[],
): string | undefined {
  if (spec?.type === 'VolumeExpansion')
    return requests.find((other) => other.spec?.type === spec.type && isUnderWay(other))?.metadata.name;
  return entries.find(({ name, type }) => name !== metadata.name && type !== 'Reconfiguring')?.name;
}
