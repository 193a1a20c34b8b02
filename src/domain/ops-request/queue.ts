import { isRecord, parseJson } from '../../api/core/annotations.js';

// The queue of one Cluster, which upstream keeps in an annotation on it. Every request that touches the queue
// works out the whole of it with `settle`, so any of them repairs what a crash or a person has left.

export const QUEUE_CAPACITY = 20;

export interface Entry {
  name: string;
  type: string;
  /** It waits. An entry without this is active. */
  inQueue?: true;
  /** Its lane is that of its type, and not the Cluster's. */
  queueBySelf?: true;
}

/** What the queue needs to know of a request for this Cluster that has a lane. */
export interface Member {
  name: string;
  type: string;
  queueBySelf: boolean;
  /** `left`: it has ended in some other way than by failing, or is being deleted before its start. */
  state: 'pending' | 'started' | 'failed' | 'left';
  /** It waits for no other request. */
  forced: boolean;
  /** The unfinished requests that it depends on, directly or through others. */
  needs: string[];
  /** It has had an entry before. */
  hasJoined: boolean;
}

export interface Settlement {
  entries: Entry[];
  /** Waiters to cancel, before `entries` is written, because the head of their lane has failed. */
  doomed: { name: string; because: string }[];
}

/** `undefined` if the annotation is damaged. */
export function parseQueue(annotation: string | undefined): Entry[] | undefined {
  const entries = annotation === undefined ? [] : parseJson(annotation);
  const isEntry = (entry: unknown): entry is Entry =>
    isRecord(entry) && typeof entry.name === 'string' && typeof entry.type === 'string';
  return Array.isArray(entries) && entries.every(isEntry) ? entries : undefined;
}

/** `undefined` removes the annotation. */
export function formatQueue(entries: Entry[]): string | undefined {
  return entries.length > 0 ? JSON.stringify(entries, ['name', 'type', 'inQueue', 'queueBySelf']) : undefined;
}

export function laneOf({ type, queueBySelf }: Entry | Member): string {
  return queueBySelf ? type : 'Cluster';
}

/** The queue as it should be now, with `joining` at its end. `members` are in order of arrival. */
export function settle(stored: Entry[] | undefined, members: Member[], joining?: string): Settlement {
  const memberOf = ({ name, type }: Entry): Member | undefined =>
    members.find((member) => member.name === name && member.type === type);
  const known = (stored ?? []).filter(
    (entry, index, all) => memberOf(entry) && all.findIndex(({ name }) => name === entry.name) === index,
  );

  const doomed = known.flatMap((entry) => {
    const head = known.find((other) => laneOf(other) === laneOf(entry) && memberOf(other)?.state !== 'left');
    const follows = head && !head.inQueue && memberOf(head)?.state === 'failed';
    return follows && entry.inQueue && memberOf(entry)?.state === 'pending'
      ? [{ name: entry.name, because: head.name }]
      : [];
  });

  const stays = ({ name, state }: Member): boolean =>
    (state === 'pending' || state === 'started') && !doomed.some((each) => each.name === name);
  const listed = known.flatMap((entry) => memberOf(entry) ?? []);
  const unlisted = members.filter((member) => !listed.includes(member));
  const line = [
    ...unlisted.filter(({ state }) => state === 'started'),
    ...listed,
    ...unlisted.filter(
      ({ state, hasJoined, name }) => state === 'pending' && (hasJoined || name === joining),
    ),
  ].filter(stays);

  const hadTurn = new Set(known.filter(({ inQueue }) => !inQueue).map(({ name }) => name));
  const active = activeOf(line, members, hadTurn);
  const entries = line.map((member): Entry => ({
    name: member.name,
    type: member.type,
    ...(!active.has(member) && { inQueue: true }),
    ...(member.queueBySelf && { queueBySelf: true }),
  }));
  return { entries, doomed };
}

function activeOf(line: Member[], members: Member[], hadTurn: Set<string>): Set<Member> {
  // A request that held the lane against its own dependency would wait for ever.
  const yields = (member: Member): boolean =>
    members.some((other) => member.needs.includes(other.name) && laneOf(other) === laneOf(member));
  const active = new Set(line.filter(({ state }) => state === 'started'));
  const waiting = line.filter((member) => member.state === 'pending' && !yields(member));
  const isFree = (member: Member): boolean => ![...active].some((other) => laneOf(other) === laneOf(member));

  // A turn that has been given stands, unless a forced request has started in the lane since.
  for (const member of waiting) if (hadTurn.has(member.name) && isFree(member)) active.add(member);
  for (const member of waiting) if (member.forced || isFree(member)) active.add(member);
  return active;
}

/** The request that a waiting one is directly behind. */
export function aheadOf(entries: Entry[], name: string): Entry | undefined {
  const index = entries.findIndex((entry) => entry.name === name);
  const own = entries[index];
  const lane = entries.filter((entry) => own && entry !== own && laneOf(entry) === laneOf(own));
  return lane.findLast((entry) => entries.indexOf(entry) < index) ?? lane.find(({ inQueue }) => !inQueue);
}
