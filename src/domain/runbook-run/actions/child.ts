import { ON_BEHALF_OF, REASON } from '../../../api/core/audit.js';
import { type Change, mark } from '../../../api/core/change.js';
import { LIMITS } from '../../../api/core/limits.js';
import {
  type ApiResource,
  isDeleting,
  type KubeObject,
  type ObjectMeta,
  ownedBy,
} from '../../../api/core/meta.js';
import { shortHash } from '../../../api/core/names.js';
import { type RequestKind, requestRefOf, workflowIdOf } from '../../../api/request.js';
import type { StepStatus } from '../../../api/runbook-run/schema.js';
import { RUN_LABEL, runbookRuns } from '../../../api/runbook-run/wire.js';
import { standingOf } from '../../notifications/standing.js';
import type { Request } from '../../runbook/requests.js';
import { OUTCOME_UNKNOWN, titleOfStep } from '../status.js';
import type { Context } from '../steps/context.js';
import { failed, HELD_UP, type Progress, succeeded } from './progress.js';

// A step happens once: its request's name follows from the step, and that is on record before the request is made.

export function childName(
  { object }: Context,
  { name, target = '', attempt = 0, isUndo }: StepStatus,
): string {
  const words = [target.slice(0, 20).replaceAll('.', '-'), isUndo && 'undo', name].filter(Boolean).join('-');
  // KubeBlocks makes longer names of it, which must still fit a label.
  return `${words.slice(0, 30)}-${shortHash(JSON.stringify([object.metadata.uid, name, target, attempt, isUndo]))}`;
}

export function childMetadata(
  step: Context,
  entry: StepStatus,
  annotations?: Record<string, string>,
): Partial<ObjectMeta> {
  const { metadata: run } = step.object;
  const child = {
    metadata: {
      namespace: run.namespace,
      name: childName(step, entry),
      labels: { [RUN_LABEL]: run.uid },
      ownerReferences: [ownedBy(runbookRuns, run)],
    },
  };
  const reason = [`Step ${titleOfStep(entry)} of run ${run.name}`, run.annotations?.[REASON]]
    .filter(Boolean)
    .join(': ');
  mark(child, 'annotations', {
    ...annotations,
    [ON_BEHALF_OF]: step.state.requester,
    [REASON]: reason.slice(0, LIMITS.reasonCharacters),
  });
  return child.metadata;
}

export function creation(step: Context, entry: StepStatus, { resource, spec, annotations }: Request): Change {
  const manifest = { metadata: childMetadata(step, entry, annotations), spec };
  return { do: 'create', resource, manifest };
}

/** The step's request, or how the step stands without one. `make` is asked only while none has been made. */
export async function findChild<T extends KubeObject>(
  step: Context,
  entry: StepStatus,
  resource: ApiResource<T>,
  make: () => Change | Progress | Promise<Change | Progress>,
): Promise<T | Progress> {
  const { namespace, uid } = step.object.metadata;
  const { apiVersion, kind } = resource;
  const name = childName(step, entry);
  const found = entry.request && (await step.observed.reader.find(resource, { namespace, name }));
  if (entry.request && found?.metadata.labels?.[RUN_LABEL] === uid) {
    entry.request.isMade = true;
    if (!isDeleting(found)) entry.request.isWithdrawn = undefined;
    return found;
  }
  if (entry.request?.isMade) return vanished(entry);
  if (found) return failed('Refused', `${kind} ${name} exists, and is not this run's`);
  // It may have been made just before an outage, and have been deleted during it.
  if (entry.request && (await step.observed.watchingSince()) > (entry.since ?? 0))
    return failed(
      OUTCOME_UNKNOWN,
      `${kind} ${name} was about to be made as an outage began, and does not exist. See whether it has run`,
    );
  if (entry.stop) return failed('Stopped', 'no request was made');

  const change = await make();
  if (!('do' in change)) return change;
  entry.request = { apiVersion, kind, name };
  return { message: waitingFor(entry), changes: [change], label: `${kind} ${name}` };
}

export function isProgress(value: KubeObject | Progress): value is Progress {
  return !('metadata' in value);
}

/** Of a request of a kind that we know. */
export function progressOf<T extends KubeObject>(
  kind: RequestKind<T>,
  request: T,
  entry: StepStatus,
): Progress {
  const title = `${kind.resource.kind} ${request.metadata.name}`;
  const { outcome, message = '' } = kind.summarise(request);
  if (outcome === 'Succeeded') return succeeded(`${title} has succeeded`);
  if (outcome && outcome !== 'Deleted')
    return failed(`Request${outcome}`, `${title} has ended as ${outcome}: ${message}`);
  if (outcome ?? isDeleting(request)) return vanished(entry);
  const common = { label: title, workflowId: workflowIdOf(requestRefOf(kind, request)) };
  return needsPerson(kind, request)
    ? { ...common, reason: HELD_UP, message: `${title}: ${message}` }
    : { ...common, message: waitingFor(entry) };
}

export function needsPerson<T extends KubeObject>(kind: RequestKind<T>, request: T): boolean {
  return ['stalled', 'needs-approval'].includes(standingOf(kind, request).state);
}

/** For a request that has done nothing yet. It is left alone if it has changed since it was read. */
export function withdrawal({ request }: StepStatus, resource: ApiResource, object: KubeObject): Change[] {
  if (request) request.isWithdrawn = true;
  return [{ do: 'delete', resource, object, ifUnchanged: true }];
}

export function vanished({ request }: StepStatus): Progress {
  const title = `${request?.kind ?? ''} ${request?.name ?? ''}`;
  return request?.isWithdrawn
    ? failed('Stopped', `${title} is deleted`)
    : failed(
        OUTCOME_UNKNOWN,
        `${title} was deleted before its result was known, and is not made again. See what it has done`,
      );
}

function waitingFor({ request }: StepStatus): string {
  return `waiting for ${request?.kind ?? ''} ${request?.name ?? ''}`;
}
