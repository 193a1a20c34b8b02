import { Annotation, Label, type Orders } from '../../api/ops-request/wire.js';
import { replicasOf } from './instances.js';
import { commaList } from './lifecycle.js';
import type { Scene } from './scene.js';
import { type Ending, refused } from './status.js';

// The API can only say "one more", "all of these resources" and "from this pod", which the requests ahead in the
// queue can make wrong. These annotations say what was meant, and are worked out anew until the request starts.

/** Replaces the scene's orders, or refuses an annotation. */
export async function resolveOrders(scene: Scene): Promise<Ending | undefined> {
  if (!scene.dialect.hasQueue) return undefined;
  for (const [key, resolve] of RESOLVERS) {
    const value = scene.request.metadata.annotations?.[key];
    if (value === undefined) continue;
    const resolved = await resolve(scene, value.trim());
    if (typeof resolved === 'string') return refused(`annotation ${key} ${resolved}`);
    scene.orders = { ...scene.orders, ...resolved };
  }
  return undefined;
}

/** A string says what is wrong. */
type Resolver = (scene: Scene, value: string) => Orders | string | Promise<Orders | string>;

const RESOLVERS = new Map<string, Resolver>([
  [Annotation.replicas, toReplicas],
  [Annotation.onlyResources, onlyResources],
  [Annotation.fromRole, fromRole],
]);

export function scalingBy(componentName: string, change: number): NonNullable<Orders['horizontalScaling']> {
  return [{ componentName, [change < 0 ? 'scaleIn' : 'scaleOut']: { replicaChanges: Math.abs(change) } }];
}

function toReplicas(scene: Scene, value: string): Orders | string {
  if (!/^\d{1,5}$/.test(value)) return `must be a number of replicas, not ${JSON.stringify(value)}`;
  const entry = onlyEntry(scene, 'HorizontalScaling', scene.orders.horizontalScaling);
  const asked = Object.keys({ ...entry?.scaleIn, ...entry?.scaleOut });
  if (!entry || entry.shards !== undefined || asked.some((key) => key !== 'replicaChanges'))
    return 'needs a HorizontalScaling of one component, with only replicaChanges';
  const change = Number(value) - replicasOf(scene.target(entry.componentName).spec);
  return { horizontalScaling: scalingBy(entry.componentName, change) };
}

function onlyResources(scene: Scene, value: string): Orders | string {
  const entry = onlyEntry(scene, 'VerticalScaling', scene.orders.verticalScaling);
  if (!entry) return 'needs a VerticalScaling of one component';
  const names = commaList(value);
  if (names.length === 0 || names.some((name) => !(name in { ...entry.requests, ...entry.limits })))
    return `must list resources that the request sets, not ${JSON.stringify(value)}`;
  const [requests, limits] = (['requests', 'limits'] as const).map((kind) => ({
    ...scene.target(entry.componentName).spec.resources?.[kind],
    ...Object.fromEntries(Object.entries(entry[kind] ?? {}).filter(([name]) => names.includes(name))),
  }));
  return { verticalScaling: [{ ...entry, requests, limits }] };
}

/** While no single pod has the role, `instanceName` stands. */
async function fromRole(scene: Scene, role: string): Promise<Orders | string> {
  const entry = onlyEntry(scene, 'Switchover', scene.orders.switchover);
  if (!entry?.componentName) return 'needs a Switchover of one componentName';
  const members = await scene.pods(scene.target(entry.componentName));
  const [holder, rival] = members.filter(({ metadata }) => metadata.labels?.[Label.role] === role);
  return holder && !rival ? { switchover: [{ ...entry, instanceName: holder.metadata.name }] } : {};
}

function onlyEntry<T>({ request }: Scene, type: string, entries: T[] = []): T | undefined {
  return request.spec?.type === type && entries.length === 1 ? entries[0] : undefined;
}
