import { REQUESTED_BY } from '../../api/core/annotations.js';
import { actionsOf, CHANGED_BY, FIELD_MANAGER, ON_BEHALF_OF, REASON } from '../../api/core/audit.js';
import { controllerOf, type KubeObject } from '../../api/core/meta.js';
import { SECOND, timestamp } from '../../api/core/time.js';
import { type Memo, type RequestKind, requestRefOf, workflowIdOf } from '../../api/request.js';
import { lastWrittenAt } from '../../domain/core/writers.js';

// The rows of `history`, from the objects that are kept and the runs that Temporal remembers.

const CLOCK_SLACK_MS = 2 * SECOND;

export interface Entry {
  request: string;
  /** `start`, or a verb of the request's action log. */
  action: string;
  what?: string;
  change?: string;
  reason?: string;
  /** An action by kubectl may have no time. */
  startedAt?: string;
  /** For a request that the operator has made, the person behind it. */
  requestedBy?: string;
  /** Admission has checked that name. */
  isVerified: boolean;
  /** Of the request, or its phase while it has none. */
  outcome: string;
}

export interface Kept {
  /** As commands take it. */
  name: string;
  kind: RequestKind;
  object: KubeObject;
  /** For one that is itself an action on its target. It stands for that action's line in the target's log. */
  asAction?: Partial<Entry>;
}

/** All the runs of one request. */
export interface Remembered {
  name: string;
  workflowId: string;
  startedAt: number;
  outcome: string;
  memo: Memo;
}

/** From when admission has proved the author of a request, the lines of its log, and who changed a template. */
export interface Proofs {
  author: number;
  log: number;
  template: number;
}

/** Oldest first. */
export function entriesOf(all: Kept[], shown: Kept[], runs: Remembered[], proofs: Proofs): Entry[] {
  const remembered = new Map(runs.map((run) => [run.workflowId, run]));
  const stories = shown.map((kept) => {
    const id = workflowIdOf(requestRefOf(kept.kind, kept.object));
    const memo = remembered.get(id)?.memo;
    remembered.delete(id);
    const start = { ...startOf(kept, memo, all, proofs), ...kept.asAction };
    const parts = shown.filter(({ object }) => controllerOf(object)?.uid === kept.object.metadata.uid);
    const steering = steeringOf(kept, start, proofs).filter(
      ({ action, what, requestedBy }) =>
        !parts.some(
          ({ asAction: part }) =>
            part?.action === action && part.what === what && part.requestedBy === requestedBy,
        ),
    );
    return {
      start,
      entries: kept.kind.isLongLived ? steering : [start, ...steering],
      isParent: kept.kind.isLongLived,
    };
  });

  // The operator copies a line of a policy's log to the release that carries it out.
  const originals = stories.flatMap(({ isParent, entries }) => (isParent ? entries : []));
  const isCopy = (entry: Entry): boolean => {
    const original = originals.find((each) => each.startedAt !== undefined && keyOf(each) === keyOf(entry));
    if (original) original.outcome = entry.outcome;
    return original !== undefined;
  };
  const sequences = [
    ...stories.filter(({ isParent }) => isParent),
    ...[...remembered.values()]
      .map((run) => startOfGone(run, proofs))
      .map((start) => ({ start, entries: [start] })),
    ...stories
      .filter(({ isParent }) => !isParent)
      .map(({ start, entries }) => ({ start, entries: entries.filter((entry) => !isCopy(entry)) })),
  ];
  // A log is in order, whatever times it states.
  const placed = sequences.flatMap(({ start, entries }) => {
    let place = start.startedAt ?? '';
    return entries.map((entry) => {
      if (entry.startedAt !== undefined && entry.startedAt > place) place = entry.startedAt;
      return { entry, place };
    });
  });
  return placed.sort((a, b) => a.place.localeCompare(b.place)).map(({ entry }) => entry);
}

function keyOf({ action, requestedBy, startedAt }: Entry): string {
  return JSON.stringify([action, requestedBy, startedAt]);
}

function startOf({ name, kind, object }: Kept, memo: Memo | undefined, all: Kept[], proofs: Proofs): Entry {
  const { annotations = {}, creationTimestamp } = object.metadata;
  const { title, change, outcome, phase } = kind.summarise(object);
  const person = annotations[ON_BEHALF_OF];
  const author = memo?.isVerified ? memo.requestedBy : (annotations[REQUESTED_BY] ?? memo?.requestedBy);
  const isAuthorProved =
    memo?.isVerified === true || (author !== undefined && createdAt(object) >= proofs.author);
  return {
    request: name,
    action: 'start',
    what: title,
    change: change ?? memo?.change,
    reason: annotations[REASON] ?? memo?.reason,
    startedAt: creationTimestamp,
    requestedBy: person ?? author,
    isVerified: person === undefined ? isAuthorProved : isPersonProved(person, object, all, proofs),
    outcome: kind.isLongLived ? '' : (outcome ?? phase),
  };
}

/** Only the operator could have written the name, and it had it from a source that was proved too. */
function isPersonProved(person: string, object: KubeObject, all: Kept[], proofs: Proofs): boolean {
  if (person.startsWith(FIELD_MANAGER) || createdAt(object) < proofs.log) return false;
  if (object.metadata.annotations?.[CHANGED_BY]?.startsWith(`${person}\t`))
    return createdAt(object) >= proofs.template;
  const parent = all.find((each) => each.object.metadata.uid === controllerOf(object)?.uid);
  if (!parent) return false;
  return parent.kind.isLongLived
    ? actionsOf(parent.object).some(({ by, at }) => by === person && isLogged(parent.object, at, proofs))
    : createdAt(parent.object) >= proofs.author;
}

function steeringOf({ object }: Kept, { request, outcome }: Entry, proofs: Proofs): Entry[] {
  return actionsOf(object).map(({ verb, by, at = '', detail, reason }) => ({
    request,
    action: verb,
    what: detail,
    reason,
    startedAt: Number.isNaN(Date.parse(at)) ? undefined : timestamp(Date.parse(at)),
    requestedBy: by,
    isVerified: by !== undefined && isLogged(object, at, proofs),
    outcome,
  }));
}

/** On an object that is older than the admission policy, a line counts by the time that it states. */
function isLogged(object: KubeObject, at: string | undefined, { log }: Proofs): boolean {
  const time = Date.parse(at ?? '');
  return createdAt(object) >= log || (time >= log && time <= lastWrittenAt(object) + CLOCK_SLACK_MS);
}

function startOfGone({ name, startedAt, outcome, memo }: Remembered, proofs: Proofs): Entry {
  const { title, change, reason, requestedBy, onBehalfOf, isVerified = false } = memo;
  const isPersonSure =
    !onBehalfOf?.startsWith(FIELD_MANAGER) && startedAt >= Math.max(proofs.log, proofs.template);
  return {
    request: name,
    action: 'start',
    what: title,
    change,
    reason,
    startedAt: timestamp(startedAt),
    requestedBy: onBehalfOf ?? requestedBy,
    isVerified: isVerified && (onBehalfOf === undefined || isPersonSure),
    outcome,
  };
}

function createdAt({ metadata }: KubeObject): number {
  return Date.parse(metadata.creationTimestamp);
}
