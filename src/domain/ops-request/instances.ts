import type { ComponentSpec } from '../../api/ops-request/kubeblocks.js';
import type { InstanceTemplate } from '../../api/ops-request/wire.js';

export interface Instance {
  name: string;
  /** `undefined` for a plain instance. */
  template?: InstanceTemplate;
}

/** `member` is its component, or its shard. */
export type Placed = Instance & { member: string };

export type Shape = Pick<ComponentSpec, 'replicas' | 'instances' | 'offlineInstances'>;

export function replicasOf({ replicas = 1 }: { replicas?: number }): number {
  return replicas;
}

export function templateReplicas({ instances = [] }: Shape): number {
  return instances.reduce((total, template) => total + replicasOf(template), 0);
}

/** The pods that KubeBlocks makes for a workload named `<cluster>-<component>`. */
export function instancesOf(workload: string, shape: Shape): Instance[] {
  const offline = new Set(shape.offlineInstances);
  const take = (prefix: string, count: number, ordinals: Iterable<number>): string[] => {
    const names: string[] = [];
    for (const ordinal of ordinals) {
      if (names.length >= count) break;
      if (!offline.has(`${prefix}-${ordinal}`)) names.push(`${prefix}-${ordinal}`);
    }
    return names;
  };
  const plain = take(workload, replicasOf(shape) - templateReplicas(shape), range(0, Infinity));
  const templated = (shape.instances ?? []).flatMap((template) => {
    const names = take(`${workload}-${template.name}`, replicasOf(template), ordinalsOf(template));
    return names.map((name) => ({ name, template }));
  });
  return [...plain.map((name) => ({ name })), ...templated];
}

/** The template that an instance's name puts it in: `''` for a plain one, `undefined` if it is no such name. */
export function templateNameOf(workload: string, instance: string): string | undefined {
  if (!instance.startsWith(`${workload}-`)) return undefined;
  const match = /^(?:(.+)-)?\d+$/.exec(instance.slice(workload.length + 1));
  return match ? (match[1] ?? '') : undefined;
}

/** Those of `some` that are not among `others`. */
export function without<T extends Instance>(some: T[], others: Instance[]): T[] {
  const names = new Set(others.map(({ name }) => name));
  return some.filter(({ name }) => !names.has(name));
}

export function ordinalOf(instance: string): number {
  return Number(/(?<!\d)\d+$/.exec(instance)?.[0]);
}

function* ordinalsOf({ ordinals }: InstanceTemplate): Generator<number> {
  const spans = [
    ...(ordinals?.ranges ?? []),
    ...(ordinals?.discrete ?? []).map((start) => ({ start, end: start })),
  ];
  if (spans.length === 0) yield* range(0, Infinity);
  let next = 0;
  for (const { start, end } of spans.toSorted((a, b) => a.start - b.start)) {
    yield* range(Math.max(start, next), end);
    next = Math.max(next, end + 1);
  }
}

function* range(first: number, last: number): Generator<number> {
  for (let number = first; number <= last; number++) yield number;
}
