import { isRecord } from '../../../api/core/annotations.js';
import { Label } from '../../../api/ops-request/wire.js';

// A Cluster's spec as a Backup has recorded it. It comes from an annotation, so no shape can be assumed.

type Fields = Record<string, unknown>;

/** The spec without what belongs to the original alone: its addresses, its pods' names and its certificates. */
export function specForCopy(recorded: Fields, name: string): Fields {
  const spec = structuredClone(recorded);
  if (spec.services) spec.services = recordsIn(spec.services).filter((service) => !isLoadBalancer(service));
  for (const service of recordsIn(spec.services).flatMap((each) => recordsIn(each.spec))) {
    for (const port of recordsIn(service.ports)) port.nodePort = undefined;
    for (const selector of recordsIn(service.selector)) selector[Label.cluster] = undefined;
  }

  const shards = recordsIn(spec.shardings).flatMap(({ template }) => recordsIn(template));
  for (const account of shards.flatMap(({ systemAccounts }) => recordsIn(systemAccounts)))
    account.secretRef = undefined;
  for (const component of [...recordsIn(spec.componentSpecs), ...shards]) {
    Object.assign(component, { offlineInstances: undefined, tls: undefined, issuer: undefined });
    for (const service of recordsIn(component.services))
      if (service.serviceType === 'LoadBalancer')
        Object.assign(service, { serviceType: 'ClusterIP', annotations: undefined });
  }

  for (const policy of valuesUnder('schedulingPolicy', spec)) {
    for (const selector of valuesUnder('labelSelector', policy).flatMap(recordsIn)) {
      for (const labels of recordsIn(selector.matchLabels))
        if (Label.cluster in labels) labels[Label.cluster] = name;
      for (const term of recordsIn(selector.matchExpressions))
        if (term.key === Label.cluster && term.values) term.values = [name];
    }
  }
  return spec;
}

/** A component or a sharding of it: the names of its claim templates, and how many shards it has. */
export function partOf(spec: Fields, name: string): { volumes: unknown[]; shards?: number } | undefined {
  const named = (parts: unknown): Fields | undefined => recordsIn(parts).find((part) => part.name === name);
  const sharding = named(spec.shardings);
  const [component] = recordsIn(sharding ? sharding.template : named(spec.componentSpecs));
  if (!component) return undefined;
  const volumes = recordsIn(component.volumeClaimTemplates).map((template) => template.name);
  return { volumes, shards: sharding && Number(sharding.shards) };
}

/** Every namespace that it refers to. */
export function namespacesIn(spec: Fields): string[] {
  return valuesUnder('namespace', spec).filter(
    (value): value is string => typeof value === 'string' && value !== '',
  );
}

function isLoadBalancer({ spec }: Fields): boolean {
  return isRecord(spec) && spec.type === 'LoadBalancer';
}

function recordsIn(value: unknown): Fields[] {
  return [value].flat().filter(isRecord);
}

/** At any depth. */
function valuesUnder(key: string, value: unknown): unknown[] {
  return recordsIn(value).flatMap((fields) =>
    Object.entries(fields).flatMap(([name, part]) => (name === key ? [part] : valuesUnder(key, part))),
  );
}
