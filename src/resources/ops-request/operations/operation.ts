import type { Change } from '../../core/change.js';
import type { Cluster } from '../kubeblocks.js';
import type { Memo } from '../record.js';
import type { Scene } from '../scene.js';
import type { Ending } from '../status.js';
import type { Item } from '../tracking.js';
import type { LastConfiguration, Orders } from '../wire.js';

/** The phases of a Cluster that is up, if not well. */
export const UP = ['Running', 'Abnormal', 'Failed'];

export type Awaitable<T> = T | Promise<T>;

/** A component that a request names, and the field that does. */
export interface Named {
  name: string;
  field: string;
}

/** One type of OpsRequest. It only reads: the engine makes every write and call that it asks for. */
export interface Operation {
  /** Where its orders are in the spec. */
  field: keyof Orders;
  /** Whether the request may leave that field out. */
  isFieldOptional?: boolean;
  startCondition: { type: string; reason: string };
  /** `own`: a lane for this type alone. With none, it does not queue. */
  lane?: 'cluster' | 'own';
  /** The phases in which the Cluster must be. Default: any. */
  clusterPhases?: readonly string[];
  ignoresForce?: boolean;
  /** It fails this long after its start. */
  timeLimitMs?: number;

  /** The components that it acts on. The engine checks that they exist. */
  components(orders: Orders, cluster: Cluster): Named[];
  /** Whether it aborts an earlier, unfinished request that shares one of its components. */
  supersedes?(earlier: { type: string; orders: Orders; hasStarted: boolean }, own: Orders): boolean;

  /** Refuses, on arrival, what can never work. */
  check?(scene: Scene): Awaitable<Ending | undefined>;
  /** Refuses, at its turn, what cannot work on the Cluster as the requests before it have left it. */
  checkAtTurn?(scene: Scene): Awaitable<Ending | undefined>;
  snapshot?(scene: Scene): Record<string, LastConfiguration>;
  /** What it must know later of the moment before its write. */
  remember?(scene: Scene): Promise<Memo>;
  /** What is still to be written. It is asked again until that is nothing, so it must be safe to repeat. */
  write(scene: Scene): Awaitable<Writing>;
  /** The calls to a database's agent that are due. Each is made at most once. */
  calls?(scene: Scene): Promise<Call[]>;
  track(scene: Scene): Promise<Tracking>;
  /** Writes the snapshot back. `undefined`, or no such method, if it cannot be cancelled. */
  undo?(scene: Scene): Change[] | undefined;
}

export interface Writing {
  changes?: Change[];
  /** Something that it has created must finish before it can write the rest. */
  waitingFor?: string;
  /** For `status.components`, by name. */
  messages?: Record<string, string>;
  ending?: Ending;
}

export interface Call {
  /** The Pending item that it belongs to. Saving it as Processing is the intent that guards the call. */
  item: Item;
  requests: { host: string; port: number; body: object }[];
}

export interface Tracking {
  /** Those whose phase is reported, besides the ones that have items. */
  components?: string[];
  /** With neither these nor a `total`, `status.progress` stays as it is. */
  items?: Item[];
  /** Default: by the items. */
  total?: number;
  /** Work that is done, but has no item. */
  unseen?: number;
  /** Components that must be at rest before there is a verdict. */
  awaited?: string[];
  /** No verdict before the Cluster's status has seen the write. */
  needsFreshStatus?: boolean;
  /** A failed item decides the verdict, once no other is moving. */
  stopsAtFailure?: boolean;
  /** For an operation that is not judged by items: what it waits for, or else its verdict. */
  waitingFor?: string;
  verdict?: { failure?: string };
  messages?: Record<string, string>;
  /** Findings that are no failure, but that a person should see. */
  warnings?: { reason: string; message: string }[];
  recheckAt?: number;
}

export function namedIn(field: string, entries: { componentName?: string }[] = []): Named[] {
  return entries.flatMap(({ componentName: name }, index) =>
    name === undefined ? [] : { name, field: `spec.${field}[${index}].componentName` },
  );
}

/** The tracking of an operation that changes the pods of these components. */
export async function ofPods(
  names: string[],
  itemsOf: (name: string) => Promise<Item[]>,
  awaited = names,
): Promise<Tracking> {
  const items = (await Promise.all(names.map(itemsOf))).flat();
  return { components: names, items, awaited, needsFreshStatus: true, stopsAtFailure: true };
}

export function namesOf(entries: { componentName: string }[] = []): string[] {
  return entries.map(({ componentName }) => componentName);
}

/** The first refusal that `check` has for any of the entries. */
export async function firstRefusal<T>(
  field: string,
  entries: T[] | undefined,
  check: (entry: T, path: string) => Awaitable<Ending | undefined>,
): Promise<Ending | undefined> {
  for (const [index, entry] of (entries ?? []).entries()) {
    const refusal = await check(entry, `${field}[${index}]`);
    if (refusal) return refusal;
  }
  return undefined;
}
