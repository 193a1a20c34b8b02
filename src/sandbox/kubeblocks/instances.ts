import type { ComponentSpec } from '../../api/ops-request/kubeblocks.js';

type Template = NonNullable<ComponentSpec['instances']>[number];

export interface Instance {
  name: string;
  template?: Template;
}

/** Each instance template has its replicas, and those that are left over belong to none. */
export function nameInstances(workload: string, spec: ComponentSpec): Instance[] {
  const { replicas = 1, instances: templates = [], offlineInstances: offline = [] } = spec;
  const templated = templates.flatMap((template) => {
    const prefix = `${workload}-${template.name}`;
    const names = numbered(prefix, template.replicas ?? 1, offline, listedOrdinals(template));
    return names.map((name) => ({ name, template }));
  });
  const plain = numbered(workload, Math.max(replicas - templated.length, 0), offline, []);
  return [...plain.map((name) => ({ name })), ...templated];
}

/** The lowest ordinals that are not offline: of those listed, or of all if none is. */
function numbered(prefix: string, count: number, offline: string[], listed: number[]): string[] {
  const ordinals = listed.length > 0 ? listed : span(0, count + offline.length - 1);
  const online = ordinals.map((ordinal) => `${prefix}-${ordinal}`).filter((name) => !offline.includes(name));
  // KubeBlocks, too, then leaves every pod of the component as it is.
  if (online.length < count) throw new Error(`${prefix} has too few ordinals for ${count} replicas`);
  return online.slice(0, count);
}

function listedOrdinals({ ordinals }: Template): number[] {
  const ranged = ordinals?.ranges?.flatMap(({ start, end }) => span(start, end)) ?? [];
  return [...new Set([...ranged, ...(ordinals?.discrete ?? [])])].sort((a, b) => a - b);
}

function span(first: number, last: number): number[] {
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
