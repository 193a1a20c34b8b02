import type { Change } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { earliest, timestamp } from '../../../api/core/time.js';
import type { ComponentProgress, OpsRequest, Status } from '../../../api/ops-request/wire.js';
import { waitEvent } from '../events.js';
import { frozenSpecOf, isFinal, isUnderWay, resultOfEnded, stageOf, timesOutAt } from '../lifecycle.js';
import { operationOf } from '../operations/index.js';
import { isForced, unfinishedDependencies } from '../queue-members.js';
import {
  aborted,
  CANCELLING,
  failed,
  type Outcome,
  statusOf,
  SUPERSEDED,
  withConditions,
  withWait,
} from '../status.js';
import {
  type Context,
  end,
  endOthers,
  listRequests,
  note,
  type OperationContext,
  type OpsDecision,
  recordOf,
} from './context.js';
import { switchHa } from './ha-switch.js';
import { inPhase } from './in-phase.js';
import { storedQueue } from './queue.js';

// The steps that write a request's change, and take it back. Both work from the snapshot, so repeating them changes nothing.

export const write = inPhase(['Creating'], (step) => unlessCancelled(step, writeChange));

async function writeChange(step: OperationContext): Promise<OpsDecision> {
  const { state, observed, operation, now } = step;
  let writing = await operation.write(observed);
  if (writing.outcome) return end(step, writing.outcome);

  const timeoutAt = timesOutAt(state);
  if (writing.waitingFor ?? writing.changes?.length) {
    if (now >= (timeoutAt ?? Infinity))
      return end(step, aborted(`${timedOut(state)}, before its change was written`));
    if (writing.waitingFor && isDeleting(state)) return { result: resultOfEnded(state) };
    if (operation.remember) {
      observed.checkpoint = await operation.remember(observed);
      writing = await operation.write(observed);
    }
  }
  const { changes = [], messages, waitingFor, recheckAt } = writing;
  // With no checkpoint, a request counts as one that upstream has acted on.
  note(step, { memo: observed.checkpoint });
  const result = { stage: 'Creating' } as const;

  // These have a pass of their own, since a refusal of them is no fault of the request's.
  const first = endOthers(waitingFor ? [] : await superseded(step), now);
  first.changes.push(...(await switchHa(step, false)));
  if (step.needs(first.changes)) return { intent: state, ...first, result, next: 'again' };

  const written = { intent: state, ...guarded(step, changes) };
  const reported = (request: OpsRequest): Status =>
    withWait(withMessages(statusOf(request), messages), observed.dialect.waiting, waitingFor, now);
  if (waitingFor) {
    return {
      ...written,
      events: [waitEvent(waitingFor)],
      state: { ...state, status: reported(state) },
      result: { ...result, waitingFor, until: earliest([timeoutAt, recheckAt]) },
    };
  }
  const next = inPhase(['Creating'], (after) => enter(after, 'Running', reported(after.state)));
  return { ...written, result, next };
}

export const rollBack = inPhase(['Creating', 'Running'], async (step) => {
  const { state, observed, operation } = step;
  if (!undoOf(step) || !operation.snapshotToUndo || recordOf(step).undoing) return undo(step);
  // Before `undoing`, after which the snapshot is not worked out again.
  state.status = { ...statusOf(state), lastConfiguration: await operation.snapshotToUndo(observed) };
  return { state, result: { stage: 'ToCancel' }, next: inPhase(['Creating', 'Running'], undo) };
});

function undo(step: OperationContext): OpsDecision {
  const changes = undoOf(step);
  if (!changes) return { result: { stage: stageOf(step.object) } };
  note(step, { undoing: true });
  return {
    intent: step.state,
    ...guarded(step, changes, 'The cancellation could not be written: '),
    result: { stage: 'ToCancel' },
    next: inPhase(['Creating', 'Running'], (after) => {
      const status = withConditions(startedOver(statusOf(after.state)), [CANCELLING], after.now);
      return enter(after, 'Cancelling', { ...status, cancelTimestamp: timestamp(after.now) });
    }),
  };
}

/** For the pass after a write, which has read the generation that the write made. */
function enter({ state, observed }: Context, phase: 'Running' | 'Cancelling', status: Status): OpsDecision {
  state.status = { ...status, phase, clusterGeneration: observed.cluster.metadata.generation };
  return { state, result: { stage: phase } };
}

/** Once the rollback may have been written, setting `cancel` back undoes nothing. */
function isCancelAsked(step: OperationContext): boolean {
  return step.object.spec?.cancel === true || recordOf(step).undoing === true;
}

function undoOf(step: OperationContext): Change[] | undefined {
  return isCancelAsked(step) ? step.operation.undo?.(step.observed) : undefined;
}

export async function unlessCancelled(
  step: OperationContext,
  rule: (step: OperationContext) => Promise<OpsDecision>,
): Promise<OpsDecision> {
  if (step.observed.isCancelling || !isCancelAsked(step)) return rule(step);
  if (undoOf(step)) return { result: { stage: 'ToCancel' } };
  const decision = await rule(step);
  const message = 'This request cannot be cancelled once it has started, and carries on';
  (decision.events ??= []).unshift({ type: 'Warning', reason: 'CancelActionNotSupported', message });
  return decision;
}

export function timedOut({ spec }: OpsRequest): string {
  return `Timed out after the ${spec?.timeoutSeconds ?? 0}s of spec.timeoutSeconds`;
}

/** The request fails if the API server finds one of its own changes invalid, which no retry would alter. */
export function guarded(step: OperationContext, changes: Change[], prefix = ''): Omit<OpsDecision, 'result'> {
  return {
    // Read after the Cluster: a request that supersedes this one ends it before it writes there itself.
    ifUnchanged: changes.length > 0,
    changes,
    onError: ({ reason, message }) =>
      ['Invalid', 'BadRequest'].includes(reason) ? end(step, failed(prefix + message)) : undefined,
  };
}

/** The earlier requests that this one overrules. What they have written stands. */
async function superseded(step: OperationContext): Promise<[OpsRequest, Outcome][]> {
  const { object, observed, operation } = step;
  const { cluster, frozenSpec: ownSpec } = observed;
  const ownName = object.metadata.name;
  const names = (storedQueue(cluster) ?? []).map(({ name }) => name);
  const earlier = names.slice(0, Math.max(names.indexOf(ownName), 0));
  if (!operation.supersedes || earlier.length === 0) return [];

  const own = operation.components(ownSpec, cluster).map(({ name }) => name);
  const all = await listRequests(step);
  const found: [OpsRequest, Outcome][] = [];
  for (const other of all.filter((each) => earlier.includes(each.metadata.name) && !isFinal(each))) {
    const [type, frozenSpec, hasStarted] = [other.spec?.type ?? '', frozenSpecOf(other), isUnderWay(other)];
    // One that only let this request pass, because of a dependency, has not been overtaken.
    const isOvertaken =
      hasStarted || (isForced(object) && !unfinishedDependencies(other, all).includes(ownName));
    const overlaps = operationOf(other)
      ?.components(frozenSpec, cluster)
      .some(({ name }) => own.includes(name));
    if (!isOvertaken || !overlaps || !operation.supersedes({ type, frozenSpec, hasStarted }, ownSpec))
      continue;
    const message = `${SUPERSEDED}${ownName}${hasStarted ? '. What this one has written is not rolled back' : ''}`;
    found.push([other, aborted(message)]);
  }
  return found;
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
