import { dropFinalizer, mark } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { withArticle } from '../../../api/core/words.js';
import { Annotation, OPS_FINALIZER } from '../../../api/ops-request/wire.js';
import type { Decision } from '../../decision.js';
import { dialectOf } from '../dialect.js';
import { eventsOf } from '../events.js';
import { clusterNameOf, isFinal, isUnsettled, resultOfEnded, stageOf } from '../lifecycle.js';
import { readRequests, requestLabels } from '../neighbours.js';
import { operationOf } from '../operations/index.js';
import type { OpsResult } from '../result.js';
import { note, type RequestContext } from './context.js';
import { switchHa } from './ha-switch.js';
import { queueWrites } from './queue.js';

type RequestDecision = Decision<RequestContext, OpsResult>;

/** After every kind of end: turns HA on again, passes the turn on, clears up, and lets a deletion go through. */
export async function finish(step: RequestContext): Promise<RequestDecision> {
  const { object: request, observed } = step;
  const { namespace, uid } = request.metadata;
  if (!isFinal(request) && !isDeleting(request)) return { result: { stage: stageOf(request) } };
  const result = resultOfEnded(request);

  const mayHaveSwitched = request.status?.startTimestamp && (isUnsettled(request) || !isFinal(request));
  const changes = mayHaveSwitched ? await switchHa(step, true) : [];
  // The next request may start meanwhile, and find it still off.
  if (step.needs(changes)) return { changes, result, next: 'again' };

  const cluster = await observed.reader.find(dialectOf(request).clusters, {
    namespace,
    name: clusterNameOf(request),
  });
  if (cluster?.metadata.annotations?.[Annotation.queue] === undefined || isDeleting(cluster))
    return clearUp(step);
  // A failed request stays in view, since its failure decides what becomes of those behind it.
  const all = (await readRequests(observed.reader, request, cluster)).filter(
    (each) => isFinal(each) || each.metadata.uid !== uid,
  );
  // In a pass of its own, so that trouble with the leftovers holds nobody up.
  return { ...queueWrites(step, cluster, all), result, next: clearUp };
}

async function clearUp(step: RequestContext): Promise<RequestDecision> {
  const { object, state, observed, settings } = step;
  const changes = await operationOf(object)?.leftovers?.(object, observed.reader, settings);
  // If another request ended it, that one may have lost a race before it could record the Event.
  const events = ['Aborted', 'Cancelled'].includes(object.status?.phase ?? '')
    ? eventsOf(undefined, object)
    : [];
  if (isDeleting(object)) dropFinalizer(state, OPS_FINALIZER);
  else if (isUnsettled(object)) {
    note(step, { settled: true });
    mark(state, 'labels', requestLabels(state));
  }
  return { changes, events, state, result: resultOfEnded(state) };
}

/** Cancelling the workflow sets `spec.cancel`, which KubeBlocks' CRD allows only for the types that can be undone. */
export function cancel({ object }: RequestContext): RequestDecision {
  if (isFinal(object)) return { result: resultOfEnded(object) };
  const result = { stage: stageOf(object) };
  if (object.spec && operationOf(object)?.undo)
    return { state: { ...object, spec: { ...object.spec, cancel: true } }, result };
  const message = `The workflow was cancelled, but ${withArticle(object.spec?.type ?? 'request')} cannot be, and carries on`;
  return { events: [{ type: 'Warning', reason: 'CancelIgnored', message }], result };
}
