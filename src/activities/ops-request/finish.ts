import { isDeleting } from '../../api/core/meta.js';
import { Annotation, OPS_FINALIZER } from '../../api/ops-request/wire.js';
import { dialectOf } from '../../domain/ops-request/dialect.js';
import { clusterNameOf, expiresAt, isFinal, isUnsettled } from '../../domain/ops-request/lifecycle.js';
import { operationOf } from '../../domain/ops-request/operations/index.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import { applyChanges } from '../../kube/changes.js';
import { removeFinalizer } from '../../kube/finalizers.js';
import { switchHa } from './ha-switch.js';
import { listRequests, repairQueue } from './queue.js';
import { stageOf } from './step.js';
import { type Context, progressOfEnded, Subject } from './subject.js';

/** After every kind of end: turns HA on again, passes the turn on, clears up, and lets a deletion go through. */
export async function finish(context: Context): Promise<Progress> {
  const { kube, ref } = context;
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (!isFinal(request) && !isDeleting(request)) return { stage: stageOf(request) };

  if (request.status?.startTimestamp && (isUnsettled(request) || !isFinal(request)))
    await switchHa(context, request, true);
  const cluster = await kube.find(dialectOf(request).clusters, {
    namespace: ref.namespace,
    name: clusterNameOf(request),
  });
  if (cluster?.metadata.annotations?.[Annotation.queue] !== undefined && !isDeleting(cluster)) {
    // A failed request stays in view, since its failure decides what becomes of those behind it.
    const all = (await listRequests(context)).filter(
      (each) => isFinal(each) || each.metadata.uid !== ref.uid,
    );
    await repairQueue(context, cluster, all);
  }

  await applyChanges(kube, (await operationOf(request)?.leftovers?.(request, kube, context.settings)) ?? []);

  if (isDeleting(request))
    return progressOfEnded(await removeFinalizer(kube, context.resource, request, OPS_FINALIZER));
  const subject = new Subject(context, request);
  if (isUnsettled(request)) await subject.note({ settled: true });
  return progressOfEnded(subject.request);
}

export async function expire(context: Context): Promise<Progress> {
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (!isFinal(request)) return { stage: stageOf(request) };
  if (isDeleting(request) || context.now < (expiresAt(request) ?? Infinity)) return progressOfEnded(request);
  await context.kube.delete(context.resource, context.ref);
  return { ...progressOfEnded(request), stage: 'Ended' };
}

/** Cancelling the workflow sets `spec.cancel`, which KubeBlocks' CRD allows only for the types that can be undone. */
export async function cancel(context: Context): Promise<Progress> {
  const request = await context.read();
  if (!request) return { stage: 'Gone' };
  if (isFinal(request)) return progressOfEnded(request);
  if (operationOf(request)?.undo) {
    await context.kube.patch(context.resource, request, { spec: { cancel: true } });
  } else {
    const message = `The workflow was cancelled, but a ${request.spec?.type ?? ''} cannot be, and carries on`;
    await context.recordEvent({ type: 'Warning', reason: 'CancelIgnored', message });
  }
  return { stage: stageOf(request) };
}
