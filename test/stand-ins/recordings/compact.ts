import { controllerOf, type KubeObject } from '../../../src/api/core/meta.js';
import type { Pod } from '../../../src/api/core/objects.js';
import type { Recorded } from './recording.js';

type Fields = Record<string, unknown>;
export type Observed = KubeObject & { kind: string; revision?: number; spec?: Fields; status?: Fields };

/** Only these are kept, so that no address, path or text of upstream's is. */
const SPEC_FIELDS: Record<string, string[]> = {
  Cluster: ['componentSpecs', 'shardings'],
  Component: ['compDef', 'serviceVersion', 'replicas', 'stop'],
  ReplicatedStateMachine: ['replicas', 'serviceName'],
  Service: ['type', 'selector'],
};
const WITHOUT_STATUS = ['Pod', 'Service', 'PersistentVolumeClaim', 'InstanceSet'];
const PROSE = ['conditions', 'message', 'messages'];
const SHORT_VALUE = /^[\w.:-]{0,24}$/;

export function compact(object: Observed): Recorded {
  const { kind, metadata, revision, spec, status } = object;
  const { name, generateName, generation, labels, annotations } = metadata as Observed['metadata'] & {
    generateName?: string;
  };
  const owner = controllerOf(object);
  const kept: Recorded = {
    kind,
    name,
    generateName,
    generation,
    owner: owner && `${owner.kind}/${owner.name}`,
    labels,
    annotations:
      annotations &&
      Object.fromEntries(
        Object.entries(annotations).map(([key, value]) => [key, SHORT_VALUE.test(value) ? value : '*']),
      ),
    revision,
    spec: kind === 'Pod' ? podSpec(spec as unknown as Pod['spec']) : pick(spec, SPEC_FIELDS[kind]),
    status: WITHOUT_STATUS.includes(kind) ? undefined : status,
  };
  const text = JSON.stringify(kept, (key, value: unknown) => (PROSE.includes(key) ? undefined : value));
  return JSON.parse(text) as Recorded;
}

function pick(spec: Fields | undefined, fields: string[] | undefined): Fields | undefined {
  return fields && Object.fromEntries(fields.map((field) => [field, spec?.[field]]));
}

function podSpec({ containers }: Pod['spec']): Recorded['spec'] {
  const ports = containers.map(
    ({ name, ports = [] }) => [name, ports.map((port) => port.name ?? '')] as const,
  );
  return { image: containers[0]?.image, ports: Object.fromEntries(ports) };
}
