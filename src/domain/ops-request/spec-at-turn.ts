import { Annotation, type FrozenSpec, Label } from '../../api/ops-request/wire.js';
import { replicasOf } from './instances.js';
import { commaList } from './lifecycle.js';
import type { ObservedState } from './observed.js';
import type { Awaitable } from './operations/operation.js';
import { type Outcome, refused } from './status.js';

// The API can only say "one more", "all of these resources" and "from this pod", which the requests ahead in the
// queue can make wrong. These annotations say what was meant, and are worked out anew until the request starts.

/** Works out the spec that would be frozen now, or refuses an annotation. */
export async function resolveSpec(observed: ObservedState): Promise<Outcome | undefined> {
  if (!observed.dialect.hasQueue) return undefined;
  for (const [key, resolve] of RESOLVERS) {
    const value = observed.request.metadata.annotations?.[key];
    if (value === undefined) continue;
    const resolved = await resolve(observed, value.trim());
    if (typeof resolved === 'string') return refused(`annotation ${key} ${resolved}`);
    observed.frozenSpec = { ...observed.frozenSpec, ...resolved };
  }
  return undefined;
}

/** A string says what is wrong. */
type Resolver = (observed: ObservedState, value: string) => Awaitable<FrozenSpec | string>;

const RESOLVERS = new Map<string, Resolver>([
  [Annotation.replicas, toReplicas],
  [Annotation.onlyResources, onlyResources],
  [Annotation.fromRole, fromRole],
]);

export function scalingBy(
  componentName: string,
  change: number,
): NonNullable<FrozenSpec['horizontalScaling']> {
  return [{ componentName, [change < 0 ? 'scaleIn' : 'scaleOut']: { replicaChanges: Math.abs(change) } }];
}

function toReplicas(observed: ObservedState, value: string): FrozenSpec | string {
  if (!/^\d{1,5}$/.test(value)) return `must be a number of replicas, not ${JSON.stringify(value)}`;
  const entry = onlyEntry(observed, 'HorizontalScaling', observed.frozenSpec.horizontalScaling);
  const asked = Object.keys({ ...entry?.scaleIn, ...entry?.scaleOut });
  if (!entry || entry.shards !== undefined || asked.some((key) => key !== 'replicaChanges'))
    return 'needs a HorizontalScaling of one component, with only replicaChanges';
  const change = Number(value) - replicasOf(observed.target(entry.componentName).spec);
  return { horizontalScaling: scalingBy(entry.componentName, change) };
}

function onlyResources(observed: ObservedState, value: string): FrozenSpec | string {
  const entry = onlyEntry(observed, 'VerticalScaling', observed.frozenSpec.verticalScaling);
  if (!entry) return 'needs a VerticalScaling of one component';
  const names = commaList(value);
  if (names.length === 0 || names.some((name) => !(name in { ...entry.requests, ...entry.limits })))
    return `must list resources that the request sets, not ${JSON.stringify(value)}`;
  const [requests, limits] = (['requests', 'limits'] as const).map((kind) => ({
    ...observed.target(entry.componentName).spec.resources?.[kind],
    ...Object.fromEntries(Object.entries(entry[kind] ?? {}).filter(([name]) => names.includes(name))),
  }));
  return { verticalScaling: [{ ...entry, requests, limits }] };
}

/** While no single pod has the role, `instanceName` stands. */
async function fromRole(observed: ObservedState, role: string): Promise<FrozenSpec | string> {
  const entry = onlyEntry(observed, 'Switchover', observed.frozenSpec.switchover);
  if (!entry?.componentName) return 'needs a Switchover of one componentName';
  const members = await observed.pods(observed.target(entry.componentName));
  const [holder, another] = members.filter(({ metadata }) => metadata.labels?.[Label.role] === role);
  return holder && !another ? { switchover: [{ ...entry, instanceName: holder.metadata.name }] } : {};
}

function onlyEntry<T>({ request }: ObservedState, type: string, entries: T[] = []): T | undefined {
  return request.spec?.type === type && entries.length === 1 ? entries[0] : undefined;
}
