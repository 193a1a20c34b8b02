import type { Change } from '../../api/core/change.js';
import { isDeleting } from '../../api/core/meta.js';
import { earliest, timestamp } from '../../api/core/time.js';
import type { ComponentProgress, Status } from '../../api/ops-request/wire.js';
import { isFinal, isUnderWay, ordersOf, timesOutAt } from '../../domain/ops-request/lifecycle.js';
import { operationOf } from '../../domain/ops-request/operations/index.js';
import type { Progress } from '../../domain/ops-request/progress.js';
import { isForced, unfinishedDependencies } from '../../domain/ops-request/queue-members.js';
import {
  aborted,
  CANCELLING,
  failed,
  WAITING,
  withConditions,
  withWait,
} from '../../domain/ops-request/status.js';
import { applyChanges } from '../../kube/changes.js';
import { hasReason, KubeError, messageOf } from '../../kube/errors.js';
import { switchHa } from './ha-switch.js';
import { listRequests, storedQueue } from './queue.js';
import { during, type Job, stageOf } from './step.js';
import { type Context, progressOfEnded, Subject } from './subject.js';

// The steps that write a request's change, and take it back. Both work from the snapshot, so repeating them changes nothing.

export function write(context: Context): Promise<Progress> {
  return during(context, ['Creating'], async (job) => {
    const { subject, scene, operation } = job;
    if (await isToCancel(job)) return { stage: 'ToCancel' };
    let writing = await operation.write(scene);
    if (writing.ending) return subject.end(writing.ending);

    const until = timesOutAt(subject.request);
    if (writing.waitingFor ?? writing.changes?.length) {
      if (scene.now >= (until ?? Infinity))
        return subject.end(aborted(`${timedOut(job)}, before its change was written`));
      if (writing.waitingFor && isDeleting(subject.request)) return progressOfEnded(subject.request);
      if (operation.remember) {
        scene.memo = await operation.remember(scene);
        writing = await operation.write(scene);
      }
    }
    // With no memo, a request counts as one that upstream has acted on.
    await subject.note({ memo: scene.memo });
    if (!writing.waitingFor) await supersede(job);
    await switchHa(context, subject.request, false);
    const refusal = await applyFor(subject, writing.changes ?? []);
    if (refusal) return subject.end(failed(refusal));

    const reported = withMessages(subject.status, writing.messages);
    const status = withWait(reported, scene.dialect.waiting, writing.waitingFor, scene.now);
    if (writing.waitingFor) {
      await subject.save(status);
      await context.recordEvent({ type: 'Normal', reason: 'Waiting', message: WAITING + writing.waitingFor });
      return {
        stage: 'Creating',
        waitingFor: writing.waitingFor,
        until: earliest([until, writing.recheckAt]),
      };
    }
    await subject.save({ ...status, phase: 'Running', clusterGeneration: await generationOf(job) });
    return { stage: 'Running' };
  });
}

export function rollBack(context: Context): Promise<Progress> {
  return during(context, ['Creating', 'Running'], async (job) => {
    const { subject, scene, operation } = job;
    const changes = (await isToCancel(job)) && operation.undo?.(scene);
    if (!changes) return { stage: stageOf(subject.request) };
    if (operation.snapshotToUndo && !subject.record.undoing)
      await subject.save({ ...subject.status, lastConfiguration: await operation.snapshotToUndo(scene) });
    await subject.note({ undoing: true });
    const refusal = await applyFor(subject, changes);
    if (refusal) return subject.end(failed(`The cancellation could not be written: ${refusal}`));

    const cancelling = {
      ...CANCELLING,
      message: 'Cancelled: the configuration from before the request is written back',
    };
    await subject.save({
      ...withConditions(startedOver(subject.status), [cancelling], scene.now),
      phase: 'Cancelling',
      cancelTimestamp: timestamp(scene.now),
      clusterGeneration: await generationOf(job),
    });
    return { stage: 'Cancelling' };
  });
}

/** Once the rollback may have been written, setting `cancel` back undoes nothing. */
export async function isToCancel({ subject, scene, operation }: Job): Promise<boolean> {
  if (!subject.request.spec?.cancel && !subject.record.undoing) return false;
  if (operation.undo?.(scene)) return true;
  const message = 'This request cannot be cancelled once it has started, and carries on';
  await subject.context.recordEvent({ type: 'Warning', reason: 'CancelActionNotSupported', message });
  return false;
}

export function timedOut({ subject }: Job): string {
  return `Timed out after the ${subject.request.spec?.timeoutSeconds ?? 0}s of spec.timeoutSeconds`;
}

/** Resolves to the API server's reason if it finds a change invalid, which no retry would alter. */
export async function applyFor(subject: Subject, changes: Change[]): Promise<string | undefined> {
  if (changes.length === 0) return undefined;
  // Read after the Cluster: a request that supersedes this one ends it before it writes there itself.
  const latest = await subject.context.read();
  if (latest?.metadata.resourceVersion !== subject.request.metadata.resourceVersion) {
    throw KubeError.fromStatus(
      409,
      { reason: 'Conflict', message: 'the request has changed' },
      subject.context.resource.plural,
    );
  }
  try {
    await applyChanges(subject.context.kube, changes);
    return undefined;
  } catch (error) {
    if (hasReason(error, 'Invalid', 'BadRequest')) return messageOf(error);
    throw error;
  }
}

async function generationOf({ subject, scene }: Job): Promise<number | undefined> {
  return (await subject.context.kube.get(scene.dialect.clusters, scene.cluster.metadata)).metadata.generation;
}

/** Aborts the earlier requests that this one overrules. What they have written stands. */
async function supersede({ subject, scene, operation }: Job): Promise<void> {
  const entries = storedQueue(scene.cluster) ?? [];
  const position = entries.findIndex(({ name }) => name === subject.name);
  const earlier = entries.slice(0, Math.max(position, 0)).map(({ name }) => name);
  if (!operation.supersedes || earlier.length === 0) return;

  const own = operation.components(scene.orders, scene.cluster).map(({ name }) => name);
  const all = await listRequests(subject.context);
  for (const other of all.filter((each) => earlier.includes(each.metadata.name) && !isFinal(each))) {
    const [type, orders, hasStarted] = [other.spec?.type ?? '', ordersOf(other), isUnderWay(other)];
    // One that only let this request pass, because of a dependency, has not been overtaken.
    const isOvertaken =
      hasStarted || (isForced(subject.request) && !unfinishedDependencies(other, all).includes(subject.name));
    const overlaps = operationOf(other)
      ?.components(orders, scene.cluster)
      .some(({ name }) => own.includes(name));
    if (!isOvertaken || !overlaps || !operation.supersedes({ type, orders, hasStarted }, scene.orders))
      continue;
    const message = `Superseded by request ${subject.name}${hasStarted ? '. What this one has written is not rolled back' : ''}`;
    await new Subject(subject.context, other).end(aborted(message));
  }
}

function withMessages(status: Status, messages: Record<string, string> = {}): Status {
  const components = { ...status.components };
  for (const [name, message] of Object.entries(messages)) components[name] = { ...components[name], message };
  return Object.keys(messages).length > 0 ? { ...status, components } : status;
}

/** The items that the change had reached have to go back, and those that it had not are dropped. */
function startedOver(status: Status): Status {
  const components = Object.entries(status.components ?? {}).map(
    ([name, component]): [string, ComponentProgress] => {
      const progressDetails = (component.progressDetails ?? [])
        .filter((detail) => detail.status !== 'Pending')
        .map(({ group, objectKey, message }) => ({
          group,
          objectKey,
          message,
          status: 'Processing' as const,
        }));
      return [name, { ...component, lastFailedTime: undefined, progressDetails }];
    },
  );
  return { ...status, components: status.components && Object.fromEntries(components) };
}
