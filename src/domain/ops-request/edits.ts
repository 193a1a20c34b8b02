import { canonicalJson } from '../../api/core/change.js';
import { shortHash } from '../../api/core/names.js';
import { compareQuantities } from '../../api/core/quantity.js';
import { readRecord } from '../../api/ops-request/record.js';
import {
  Annotation,
  type FrozenSpec,
  type LastConfiguration,
  type OpsRequest,
  type Resources,
} from '../../api/ops-request/wire.js';
import type { Dialect } from './dialect.js';
import { replicasOf } from './instances.js';
import { countsIn } from './legacy/counts.js';
import { checkScaling, scaledShape, type Scaling } from './operations/scaling-plan.js';

// What each type of request sets in its Cluster's spec, and how to ask for the former values again.

export interface Configuration extends LastConfiguration {
  isStopped?: boolean;
  clusterVersionRef?: string;
}

/** By component. The Cluster's own is under `''`. */
export type Configurations = ReadonlyMap<string, Configuration>;

/** By what a person calls them, such as "replicas" or "memory limit". */
export type Values = Record<string, string | undefined>;

/** What a request does to one component. */
export interface Edit {
  component: string;
  /** The values that this type sets. */
  read: (configuration: Configuration) => Values;
  after: Values;
  /** What a request must have to bring `before` back. `undefined` if the API cannot say that. */
  inverse: (before: Configuration) => FrozenSpec | undefined;
}

/** A request, which need not be stored. */
export interface Order {
  dialect: Dialect['name'];
  cluster: string;
  type: string;
  spec: FrozenSpec;
  annotations?: Record<string, string>;
}

type Editor = (order: Order, before?: Configurations) => Edit[];

const EDITORS: Record<Dialect['name'], ReadonlyMap<string, Editor>> = {
  current: new Map([
    ['HorizontalScaling', scaling],
    ['VerticalScaling', resizing],
    ['VolumeExpansion', expanding],
    ['Upgrade', upgrading],
    ['Stop', switching],
    ['Start', switching],
  ]),
  legacy: new Map([
    ['HorizontalScaling', legacyScaling],
    ['VerticalScaling', resizing],
    ['VolumeExpansion', expanding],
    ['Upgrade', legacyUpgrading],
    ['Stop', legacySwitching],
    ['Start', legacySwitching],
    ['Expose', legacyExposing],
  ]),
};

const UNNAMED = 'all components';

/** `undefined` for a type that keeps no former configuration. */
export function editsOf(order: Order, before?: Configurations): Edit[] | undefined {
  return EDITORS[order.dialect].get(order.type)?.(order, before);
}

/** `undefined` until it has started. */
export function configurationsBefore(request: OpsRequest): Configurations | undefined {
  const switched = readRecord(request)?.memo?.switched;
  if (switched) return new Map(switched.map((name) => [name, { isStopped: request.spec?.type === 'Start' }]));
  const { components, clusterVersionRef } = request.status?.lastConfiguration ?? {};
  if (components) return new Map(Object.entries(components));
  return clusterVersionRef === undefined ? undefined : new Map([['', { clusterVersionRef }]]);
}

function scaling({ cluster, spec, annotations }: Order, all?: Configurations): Edit[] {
  return (spec.horizontalScaling ?? []).map((entry): Edit => {
    const { componentName, shards } = entry;
    if (shards !== undefined)
      return {
        component: componentName,
        read: (each) => ({ shards: each.shards?.toString() }),
        after: { shards: String(shards) },
        inverse: (before) => ({ horizontalScaling: [{ componentName, shards: before.shards }] }),
      };
    const workload = { name: `${cluster}-${componentName}`, lenient: true };
    const known = all?.get(componentName);
    return {
      component: componentName,
      read: shapeValues,
      after: known
        ? shapeValues(scaledShape(entry, { ...workload, before: known }))
        : { replicas: annotations?.[Annotation.replicas] ?? changeOfReplicas(entry) },
      inverse(before) {
        const scaled = { ...workload, before: scaledShape(entry, { ...workload, before }), lenient: false };
        const back = reversed(entry, before, scaled.before);
        const isExact =
          canonicalJson(shapeValues(scaledShape(back, scaled))) === canonicalJson(shapeValues(before));
        return isExact && !checkScaling(back, scaled, '') ? { horizontalScaling: [back] } : undefined;
      },
    };
  });
}

/** A template with no replicas counts as none, since no request can take one away. */
function shapeValues(shape: Configuration): Values {
  const { instances = [], offlineInstances = [] } = shape;
  const templates = instances
    .filter(replicasOf)
    .map((each) => [`${each.name} replicas`, String(replicasOf(each))] as const);
  return {
    replicas: String(replicasOf(shape)),
    ...Object.fromEntries(templates),
    offline: offlineInstances.toSorted().join(' ') || undefined,
  };
}

function changeOfReplicas({ scaleIn, scaleOut }: Scaling): string | undefined {
  const countOf = (direction: Scaling['scaleIn']): number =>
    direction ? (direction.replicaChanges ?? NaN) : 0;
  const change = countOf(scaleOut) - countOf(scaleIn);
  return change ? `${change > 0 ? '+' : ''}${change}` : undefined;
}

function reversed(
  { componentName, scaleIn, scaleOut }: Scaling,
  before: Configuration,
  after: Configuration,
): Scaling {
  const listed = <T>(items: T[]): T[] | undefined => (items.length > 0 ? items : undefined);
  const offlineOnlyIn = (
    { offlineInstances = [] }: Configuration,
    other: Configuration,
  ): string[] | undefined =>
    listed(offlineInstances.filter((name) => !other.offlineInstances?.includes(name)));
  const added = (scaleOut?.newInstances ?? []).map((each) => ({
    name: each.name,
    replicaChanges: replicasOf(each),
  }));
  return {
    componentName,
    scaleIn: scaleOut && {
      replicaChanges: scaleOut.replicaChanges,
      instances: listed([...(scaleOut.instances ?? []), ...added]),
      onlineInstancesToOffline: offlineOnlyIn(before, after),
    },
    scaleOut: scaleIn && {
      replicaChanges: scaleIn.replicaChanges,
      instances: scaleIn.instances,
      offlineInstancesToOnline: offlineOnlyIn(after, before),
    },
  };
}

function resizing({ dialect, spec, annotations }: Order): Edit[] {
  return (spec.verticalScaling ?? []).map((entry): Edit => {
    const { componentName, instances: templates = [] } = entry;
    // An entry with no resources leaves the component's own as they are, except in an undo.
    const setsOwn =
      dialect === 'legacy' ||
      Object.keys({ ...entry.requests, ...entry.limits }).length > 0 ||
      (entry.requests !== undefined && annotations?.[Annotation.undoes] !== undefined);
    const resourcesIn = ({ instances }: Configuration, template: string): Resources | undefined =>
      instances?.find(({ name }) => name === template)?.resources;
    const read = (each: Configuration): Values => {
      if (each.classDefRef?.class) return { class: each.classDefRef.class };
      const ofTemplates = templates.flatMap(({ name }) =>
        resourceValues(resourcesIn(each, name), `${name} `),
      );
      return Object.fromEntries([...(setsOwn ? resourceValues(each) : []), ...ofTemplates]);
    };
    return {
      component: componentName,
      read,
      after: read({ ...entry, instances: templates.map((each) => ({ name: each.name, resources: each })) }),
      inverse(before) {
        const { requests = {}, limits, classDefRef } = before;
        const instances = templates.map(({ name }) => {
          const former = resourcesIn(before, name);
          return { name, requests: former?.requests, limits: former?.limits };
        });
        const own = classDefRef?.class ? { classDefRef } : setsOwn && { requests, limits };
        return { verticalScaling: [{ componentName, ...own, ...(instances.length > 0 && { instances }) }] };
      },
    };
  });
}

/** Legacy KubeBlocks writes a 0 for what is not set. */
function resourceValues({ requests, limits }: Resources = {}, prefix = ''): [string, string][] {
  return Object.entries({ request: requests, limit: limits }).flatMap(([kind, quantities = {}]) =>
    Object.entries(quantities)
      .filter(([, quantity]) => compareQuantities(quantity, 0) !== 0)
      .map(([name, quantity]): [string, string] => [`${prefix}${name} ${kind}`, String(quantity)]),
  );
}

function expanding({ spec }: Order): Edit[] {
  return (spec.volumeExpansion ?? []).map((entry): Edit => {
    const { componentName } = entry;
    const named = ({ volumeClaimTemplates = [] }: Configuration): typeof volumeClaimTemplates =>
      volumeClaimTemplates.filter(({ name }) =>
        entry.volumeClaimTemplates.some((each) => each.name === name),
      );
    const read = (each: Configuration): Values =>
      Object.fromEntries(named(each).map(({ name, storage }) => [`${name} volume`, String(storage)]));
    return {
      component: componentName,
      read,
      after: read(entry),
      inverse: (before) => ({ volumeExpansion: [{ componentName, volumeClaimTemplates: named(before) }] }),
    };
  });
}

function upgrading({ spec }: Order): Edit[] {
  return (spec.upgrade?.components ?? []).map((entry): Edit => {
    // An empty value lets KubeBlocks choose, and one that is left out stays.
    const former = (
      each: Configuration,
      field: 'componentDefinitionName' | 'serviceVersion',
    ): string | undefined => (entry[field] === undefined ? undefined : (each[field] ?? ''));
    const read = (each: Configuration): Values => ({
      definition: former(each, 'componentDefinitionName'),
      version: former(each, 'serviceVersion'),
    });
    return {
      component: entry.componentName,
      read,
      after: read(entry),
      inverse(before) {
        const { definition: componentDefinitionName, version: serviceVersion } = read(before);
        const { componentName } = entry;
        return { upgrade: { components: [{ componentName, componentDefinitionName, serviceVersion }] } };
      },
    };
  });
}

function switching({ type, spec }: Order, before?: Configurations): Edit[] {
  const [field, opposite] = type === 'Stop' ? (['stop', 'start'] as const) : (['start', 'stop'] as const);
  const named = (spec[field] ?? []).map(({ componentName }) => componentName);
  const known = before && componentsIn(before).filter((name) => named.length === 0 || named.includes(name));
  const read = ({ isStopped }: Configuration): Values => ({ '': isStopped ? 'stopped' : 'running' });
  return (known ?? (named.length > 0 ? named : [UNNAMED])).map((componentName) => ({
    component: componentName,
    read,
    after: read({ isStopped: type === 'Stop' }),
    inverse: () => ({ [opposite]: [{ componentName }] }),
  }));
}

function legacyScaling({ spec }: Order): Edit[] {
  return (spec.horizontalScaling ?? []).map(({ componentName, replicas }) => ({
    component: componentName,
    read: replicaValues,
    after: { replicas: replicas?.toString() },
    inverse: (before) => ({ horizontalScaling: [{ componentName, replicas: replicasOf(before) }] }),
  }));
}

function legacySwitching(order: Order, before?: Configurations): Edit[] {
  if (!before) return switching(order);
  const counts = new Map(Object.entries(countsIn(order.annotations) ?? {}));
  return componentsIn(before).map((component) => ({
    component,
    read: replicaValues,
    after: replicaValues({ replicas: order.type === 'Stop' ? 0 : (counts.get(component) ?? 0) }),
    inverse: () => ({}),
  }));
}

function legacyUpgrading({ spec }: Order): Edit[] {
  const read = ({ clusterVersionRef }: Configuration): Values => ({ version: clusterVersionRef });
  const inverse = ({ clusterVersionRef }: Configuration): FrozenSpec => ({ upgrade: { clusterVersionRef } });
  return [{ component: '', read, after: read({ ...spec.upgrade }), inverse }];
}

function legacyExposing({ spec }: Order): Edit[] {
  const read = ({ services = [] }: Configuration): Values =>
    Object.fromEntries(
      services.flatMap(({ name, serviceType = 'ClusterIP', annotations }) => [
        [`service ${name}`, serviceType],
        [`service ${name} annotations`, annotations && shortHash(canonicalJson(annotations))],
      ]),
    );
  return (spec.expose ?? []).map(({ componentName = '', services }) => ({
    component: componentName,
    read,
    after: read({ services }),
    inverse: (before) => ({ expose: [{ componentName, services: before.services ?? [] }] }),
  }));
}

function replicaValues(configuration: Configuration): Values {
  return { replicas: String(replicasOf(configuration)) };
}

function componentsIn(configurations: Configurations): string[] {
  return [...configurations.keys()].filter(Boolean);
}
