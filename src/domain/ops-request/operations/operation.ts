import type { Change, Reader } from '../../../api/core/change.js';
import type { Service } from '../../../api/core/objects.js';
import type { Cluster } from '../../../api/ops-request/kubeblocks.js';
import type { Checkpoint } from '../../../api/ops-request/record.js';
import type {
  ComponentProgress,
  FrozenSpec,
  LastConfiguration,
  OpsRequest,
  Status,
} from '../../../api/ops-request/wire.js';
import type { Settings } from '../../../api/settings.js';
import type { ObservedState, Target } from '../observed.js';
import type { ConditionSpec, Outcome } from '../status.js';
import type { Item } from '../tracking.js';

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
  /** The field of the spec that says what to do. */
  field: keyof FrozenSpec;
  /** Whether the request may leave that field out. */
  isFieldOptional?: boolean;
  startCondition: { type: string; reason: string };
  /** `own`: a lane for this type alone. With none, it does not queue. */
  lane?: 'cluster' | 'own';
  /** The phases in which the Cluster must be. Default: any. */
  clusterPhases?: readonly string[];
  /** It may mend a failing pod, so it also starts on a Cluster that such a pod keeps Updating. */
  canRepair?: boolean;
  ignoresForce?: boolean;
  /** It fails this long after its start. */
  timeLimitMs?: number;
  /** What a timeout leaves behind, for a type whose later steps are ours and not KubeBlocks'. */
  afterTimeout?: string;

  /** For a type that creates its Cluster: whether this is the one that the request has made. */
  ownsCluster?: (request: OpsRequest, cluster: Cluster) => boolean;

  /** The components that it acts on. Every step checks that they exist. */
  components: (spec: FrozenSpec, cluster: Cluster) => Named[];
  /** Whether it aborts an earlier, unfinished request that shares one of its components. */
  supersedes?(
    earlier: { type: string; frozenSpec: FrozenSpec; hasStarted: boolean },
    own: FrozenSpec,
  ): boolean;

  /** Refuses, on arrival, what can never work. */
  check?(observed: ObservedState): Awaitable<Outcome | undefined>;
  /** Refuses, at its turn, what cannot work on the Cluster as the requests before it have left it. */
  checkAtTurn?(observed: ObservedState): Awaitable<Outcome | undefined>;
  /** The Services that KubeBlocks will make of its change, to be tried in a dry run at its turn. */
  trials?(observed: ObservedState): Awaitable<Trial[]>;
  snapshot?(observed: ObservedState): Awaitable<Snapshot>;
  /** What its start condition says besides `startCondition`. */
  describeStart?(observed: ObservedState): Awaitable<Partial<ConditionSpec>>;
  /** To put on the request as it starts. */
  annotations?(observed: ObservedState): Record<string, string | undefined>;
  /** What it must know later of the moment before its write. */
  remember?(observed: ObservedState): Promise<Checkpoint>;
  /** What is still to be written. It is asked again after a wait or a crash, so it must be safe to repeat. */
  write(observed: ObservedState): Awaitable<Writing>;
  /** The calls to a database's agent that are due. Each is made at most once. */
  calls?(observed: ObservedState): Promise<Call[]>;
  track(observed: ObservedState): Promise<Tracking>;
  /** Writes the snapshot back. `undefined`, or no such method, if it cannot be cancelled. */
  undo?(observed: ObservedState): Change[] | undefined;
  /** The snapshot as it must be once the request is cancelled. */
  snapshotToUndo?(observed: ObservedState): Promise<Snapshot>;
  /** What to clear away once it has ended, or is being deleted. Its Cluster may be gone. */
  leftovers?(request: OpsRequest, reader: Reader, settings: Settings): Promise<Change[]>;
}

export type Snapshot = NonNullable<Status['lastConfiguration']>;

interface Trial extends Pick<Service, 'spec'> {
  /** The field that asks for it. */
  path: string;
  name: string;
  annotations?: Record<string, string>;
  /** It is a change to a Service that a quota has counted already. */
  isChange?: boolean;
}

/** A write that is due while the request runs. Each is one step on the timeline. */
export interface Move {
  summary: string;
  changes: Change[];
}

export interface Writing {
  changes?: Change[];
  /** Something that it has created must finish before it can write the rest. */
  waitingFor?: string;
  /** When to ask again why that waits. */
  recheckAt?: number;
  /** For `status.components`, by name. */
  messages?: Record<string, string>;
  outcome?: Outcome;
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
  done?: number;
  /** Work that is done, but has no item. */
  unseen?: number;
  /** Components that must be at rest before there is a result. */
  awaited?: string[];
  /** Components that count as Failed, whatever their phase. */
  broken?: string[];
  /** No result before the Cluster's status has seen the write. */
  needsFreshStatus?: boolean;
  /** A failed item decides the result, once no other is moving. */
  stopsAtFailure?: boolean;
  /** For an operation that is not judged by items: what it waits for, or else its result. */
  waitingFor?: string;
  /** `Kind/name` of what that wait is for, whose Warning Events may say why. */
  awaitedObject?: string;
  result?: { failure?: string };
  /** What holds up a success, though not a failure. */
  unsettled?: string;
  move?: Move;
  /** It is between writes that belong together, so a timeout waits a little for them. */
  isMidway?: boolean;
  /** For `status.components`, by name. */
  componentStatus?: Record<string, ComponentProgress>;
  conditions?: ConditionSpec[];
  status?: Pick<Status, 'reconfiguringStatus'>;
  /** Findings that are no failure, but that a person should see. */
  warnings?: { reason: string; message: string }[];
  recheckAt?: number;
}

export function namedIn(field: string, entries: { componentName?: string }[] = []): Named[] {
  return entries.flatMap(({ componentName: name }, index) =>
    name === undefined ? [] : { name, field: `spec.${field}[${index}].componentName` },
  );
}

/** The `write` of a type whose whole change is one edit of the Cluster. */
export function editing(
  mutate: (observed: ObservedState, target: (name: string) => Target, cluster: Cluster) => void,
): Operation['write'] {
  return (observed) => ({ changes: observed.editCluster((...copy) => mutate(observed, ...copy)) });
}

/** The tracking of an operation that changes the pods of these components. */
export async function ofPods(
  observed: ObservedState,
  names: string[],
  itemsOf: (target: Target) => Promise<Item[]>,
  awaited = names,
): Promise<Tracking> {
  const items = (await Promise.all(names.map(async (name) => itemsOf(observed.target(name))))).flat();
  return { components: names, items, awaited, needsFreshStatus: true, stopsAtFailure: true };
}

/** Of the component that each entry names. */
export function snapshotOf<T extends { componentName: string }>(
  observed: ObservedState,
  entries: T[] | undefined,
  lastOf: (target: Target, entry: T) => LastConfiguration,
): Snapshot {
  const all = (entries ?? []).map(
    (entry) => [entry.componentName, lastOf(observed.target(entry.componentName), entry)] as const,
  );
  return { components: Object.fromEntries(all) };
}

/** The result of work that is over. */
export function resultOf(failures: string[]): Tracking['result'] {
  return { failure: failures.length > 0 ? failures.join('; ') : undefined };
}

export function namesOf(entries: { componentName: string }[] = []): string[] {
  return entries.map(({ componentName }) => componentName);
}

/** The first refusal that `check` has for any of the entries. */
export async function firstRefusal<T>(
  field: string,
  entries: T[] | undefined,
  check: (entry: T, path: string) => Awaitable<Outcome | undefined>,
): Promise<Outcome | undefined> {
  for (const [index, entry] of (entries ?? []).entries()) {
    const refusal = await check(entry, `${field}[${index}]`);
    if (refusal) return refusal;
  }
  return undefined;
}

type Basic =
  'field' | 'isFieldOptional' | 'startCondition' | 'lane' | 'clusterPhases' | 'canRepair' | 'components';

/** What a type has in common with its namesake in the other dialect. */
export function basicsOf(operation: Operation): Pick<Operation, Basic> {
  const { field, isFieldOptional, startCondition, lane, clusterPhases, canRepair, components } = operation;
  return { field, isFieldOptional, startCondition, lane, clusterPhases, canRepair, components };
}
