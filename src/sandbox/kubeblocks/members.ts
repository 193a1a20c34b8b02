import { randomInt } from 'node:crypto';
import type {
  Component,
  ComponentDefinition,
  ComponentSpec,
  Sharding,
} from '../../api/ops-request/kubeblocks.js';
import { type Instance, nameInstances } from './instances.js';
import { Annotation, Label } from './wire.js';
import { metadataOf, type Step } from './world.js';

const SHARD_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';

/** A component, or one shard. */
export interface Member {
  name: string;
  sharding?: string;
  spec: ComponentSpec;
  definition: ComponentDefinition;
  component: Component;
  labels: Record<string, string>;
  /** Also while it is stopped. */
  instances: Instance[];
}

/** Makes a Component and an InstanceSet for each member that the spec asks for, and takes the others away. */
export async function syncMembers(step: Step): Promise<Member[]> {
  const { cluster, stores } = step;
  const members: Member[] = [];
  for (const spec of cluster.spec.componentSpecs ?? []) members.push(await sync(step, spec.name ?? '', spec));
  for (const sharding of cluster.spec.shardings ?? []) {
    for (const name of shardNames(step, sharding)) {
      members.push(await sync(step, name, sharding.template, sharding.name));
    }
  }
  for (const component of stores.components.of(cluster)) {
    if (!members.some(({ name }) => name === nameOf(component))) await remove(step, component);
  }
  return members;
}

function nameOf({ metadata }: Component): string {
  return metadata.labels?.[Label.component] ?? '';
}

function shardNames({ cluster, stores }: Step, { name, shards }: Sharding): string[] {
  const present = stores.components
    .of(cluster)
    .filter((each) => each.metadata.labels?.[Label.sharding] === name && !stores.components.isGoing(each));
  const names = new Set(present.map(nameOf).toSorted().slice(0, shards));
  const letter = (): string => SHARD_LETTERS.charAt(randomInt(SHARD_LETTERS.length));
  while (names.size < shards) names.add(`${name}-${letter()}${letter()}${letter()}`);
  return [...names];
}

async function sync(step: Step, name: string, spec: ComponentSpec, sharding?: string): Promise<Member> {
  const { cluster, stores } = step;
  const definition = stores.definitions.find(spec.componentDef ?? '');
  if (!definition) throw new Error(`there is no ComponentDefinition "${spec.componentDef ?? ''}"`);
  const workload = `${cluster.metadata.name}-${name}`;
  const labels = { [Label.component]: name, ...(sharding && { [Label.sharding]: sharding }) };
  const annotations = { [Annotation.generation]: String(cluster.metadata.generation) };
  const { serviceVersion, replicas = 1, stop } = spec;
  const wanted = {
    compDef: definition.metadata.name,
    serviceVersion,
    replicas,
    stop,
    annotations: spec.annotations,
  };

  const [existing] = stores.components.of(cluster, name);
  const component = await (existing
    ? stores.components.edit(existing, (copy) => {
        copy.metadata.annotations = { ...copy.metadata.annotations, ...annotations };
        Object.assign(copy.spec, wanted);
      })
    : stores.components.create({
        metadata: { ...metadataOf(cluster, workload, labels), annotations },
        spec: wanted,
      }));
  if (stores.instanceSets.of(cluster, name).length === 0) {
    // A shard's has no label for its sharding.
    const metadata = metadataOf(cluster, workload, { [Label.component]: name });
    const { minReadySeconds = 0 } = definition.spec;
    const outline = { minReadySeconds, selector: { matchLabels: metadata.labels }, template: {} };
    await stores.instanceSets.create({ metadata, spec: outline });
  }
  return { name, sharding, spec, definition, component, labels, instances: nameInstances(workload, spec) };
}

async function remove({ cluster, stores }: Step, component: Component): Promise<void> {
  const name = nameOf(component);
  const pods = stores.pods.of(cluster, name);
  for (const pod of pods) await stores.pods.delete(pod);
  if (pods.length > 0) return;
  for (const claim of stores.claims.of(cluster, name)) await stores.claims.delete(claim);
  for (const workload of stores.instanceSets.of(cluster, name)) await stores.instanceSets.delete(workload);
  await stores.components.delete(component);
}
