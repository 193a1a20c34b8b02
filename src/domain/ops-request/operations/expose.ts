import { matchChoice } from '../../../api/core/annotations.js';
import type { Change } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { type Service, services } from '../../../api/core/objects.js';
import type { ClusterService, ServicePort } from '../../../api/ops-request/kubeblocks.js';
import type { FrozenSpec } from '../../../api/ops-request/wire.js';
import type { ObservedState } from '../observed.js';
import { type Outcome, refused } from '../status.js';
import { namedIn, type Operation, type Snapshot, snapshotOf, type Tracking } from './operation.js';
import { refusalOf, trackRefusal } from './refused-service.js';

type Entry = NonNullable<FrozenSpec['expose']>[number];

/** One service that a request turns on or off. */
interface Exposure {
  path: string;
  component?: string;
  enable: boolean;
  /** Its name in `Cluster.spec.services`. */
  name: string;
  asked: Entry['services'][number];
  type?: string;
}

const TYPES = ['ClusterIP', 'NodePort', 'LoadBalancer'];
export const TO_EXIST = 'to exist';
const SERVICE_NAME = /^[a-z]([a-z\d-]{0,23}[a-z\d])?$/;

export const expose: Operation = {
  field: 'expose',
  startCondition: { type: 'Exposing', reason: 'ExposeStarted' },
  lane: 'own',
  components: (spec) => namedIn('expose', spec.expose).filter(({ name }) => name !== ''),

  async check(observed) {
    const entries = observed.frozenSpec.expose ?? [];
    if (entries.filter(({ componentName }) => !componentName).length > 1) {
      return refused('spec.expose: at most one entry may leave out componentName');
    }
    const empty = entries.findIndex((entry) => entry.services.length === 0);
    if (empty >= 0) return refused(`spec.expose[${empty}].services is empty`);

    const exposures = exposuresOf(observed);
    for (const exposure of exposures) {
      if (exposures.some(({ name, enable }) => name === exposure.name && enable !== exposure.enable)) {
        return refused(`${exposure.path}.name: service ${exposure.name} is both enabled and disabled`);
      }
      const refusal = exposure.enable ? await checkEnable(observed, exposure) : undefined;
      if (refusal) return refusal;
    }
    return undefined;
  },

  async checkAtTurn(observed) {
    for (const exposure of exposuresOf(observed)) {
      const existing = observed.cluster.spec.services?.find(({ name }) => name === exposure.name);
      if (!existing) {
        // Such as the headless one: an Enable would take it for its own, and a Disable would wait for it for ever.
        const taken = await observed.find(services, serviceNameOf(observed, exposure));
        if (!taken || isDeleting(taken)) continue;
        return refused(
          `${exposure.path}.name: Service ${taken.metadata.name} exists, and is not one of the Cluster's spec.services`,
        );
      }
      // Leaving it as it is would report a success that gave the user nothing of what was asked for.
      const type = existing.spec?.type ?? 'ClusterIP';
      if (!isFor(existing, exposure))
        return refused(`${exposure.path}.name: service ${exposure.name} belongs to another component`);
      if (exposure.enable && type !== (exposure.type ?? type)) {
        return refused(
          `${exposure.path}.serviceType: service ${exposure.name} exists as ${type}. Disable it first`,
        );
      }
    }
    return undefined;
  },

  trials: (observed) =>
    Promise.all(
      exposuresOf(observed)
        .filter((exposure) => exposure.enable && !isListed(observed, exposure))
        .map(async (exposure) => {
          const { annotations, spec = {} } = await serviceFor(observed, exposure);
          return { path: exposure.path, name: serviceNameOf(observed, exposure), annotations, spec };
        }),
    ),

  snapshot: snapshotServices,

  async write(observed) {
    let wanted = observed.cluster.spec.services ?? [];
    for (const exposure of exposuresOf(observed)) {
      const others = wanted.filter((service) => service.name !== exposure.name || !isFor(service, exposure));
      if (!exposure.enable) wanted = others;
      else if (others.length === wanted.length) wanted = [...wanted, await serviceFor(observed, exposure)];
    }
    return { changes: setServices(observed, wanted) };
  },

  async track(observed) {
    const exposures = exposuresOf(observed);
    const waits: { exposure: Exposure; name: string; remains: string }[] = [];
    for (const exposure of exposures) {
      const name = serviceNameOf(observed, exposure);
      const remains = whatRemains(await observed.find(services, name), exposure.enable);
      if (remains) waits.push({ exposure, name, remains });
    }
    const missing = waits.filter(({ remains }) => remains === TO_EXIST);
    const kept = observed.cluster.spec.services?.filter(
      ({ name }) => !missing.some(({ exposure }) => exposure.name === name),
    );
    const names = missing.map(({ name }) => name);
    const refusal = trackRefusal(observed, refusalOf(observed, names), setServices(observed, kept ?? []));
    if (refusal) return refusal;
    const undone = waits.find(({ exposure }) => isListed(observed, exposure) !== exposure.enable)?.exposure;
    if (undone) {
      const failure = `Another writer has ${undone.enable ? 'disabled' : 'enabled'} service ${undone.name}`;
      return { result: { failure } };
    }
    const components = [...new Set(exposures.flatMap(({ component }) => component ?? []))];
    return { components, ...ofServices(exposures.length, waits) };
  },
};

export function snapshotServices(observed: ObservedState): Snapshot {
  const entries = (observed.frozenSpec.expose ?? []).flatMap(({ componentName }) =>
    componentName ? { componentName } : [],
  );
  return snapshotOf(observed, entries, ({ spec }) => ({ services: spec.services }));
}

export function ofServices(total: number, waits: { name: string; remains: string }[]): Tracking {
  const [first] = waits;
  return {
    total,
    unseen: total - waits.length,
    waitingFor: first && `Service ${first.name} ${first.remains}`,
    awaitedObject: first && `Service/${first.name}`,
    needsFreshStatus: true,
  };
}

function setServices(observed: ObservedState, wanted: ClusterService[]): Change[] {
  return observed.editCluster((_, { spec }) => {
    if (wanted.length > 0 || spec.services?.length) spec.services = wanted.length > 0 ? wanted : undefined;
  });
}

function isListed({ cluster }: ObservedState, exposure: Exposure): boolean {
  return cluster.spec.services?.some(({ name }) => name === exposure.name) ?? false;
}

function serviceNameOf({ clusterName }: ObservedState, { name }: Exposure): string {
  return `${clusterName}-${name}`;
}

function exposuresOf({ frozenSpec }: ObservedState): Exposure[] {
  return (frozenSpec.expose ?? []).flatMap((entry, entryIndex) =>
    entry.services.map((asked, index) => ({
      path: `spec.expose[${entryIndex}].services[${index}]`,
      component: entry.componentName === '' ? undefined : entry.componentName,
      enable: entry.switch === 'Enable',
      name: entry.componentName ? `${entry.componentName}-${asked.name}` : asked.name,
      asked,
      type: asked.serviceType ? matchChoice(TYPES, asked.serviceType) : undefined,
    })),
  );
}

function isFor({ componentSelector = '' }: ClusterService, { component = '' }: Exposure): boolean {
  return componentSelector === component;
}

async function checkEnable(observed: ObservedState, exposure: Exposure): Promise<Outcome | undefined> {
  const { path, name, asked, component } = exposure;
  if (!SERVICE_NAME.test(name)) {
    return refused(`${path}.name: "${name}" must be at most 25 lower-case letters, digits and dashes`);
  }
  if (asked.serviceType && !exposure.type)
    return refused(`${path}.serviceType: expected one of ${TYPES.join(', ')}`);
  if ((await portsOf(observed, exposure)).length === 0)
    return refused(`${path}.ports is needed, since there are none by default`);

  const roles = component ? ((await observed.definition(observed.target(component)))?.spec.roles ?? []) : [];
  const names = roles.map((role) => role.name.toLowerCase());
  if (roles.length > 0 && !asked.roleSelector && !asked.podSelector) {
    return refused(
      `${path}: roleSelector or podSelector is needed, since component ${component ?? ''} has roles`,
    );
  }
  return component && asked.roleSelector && !names.includes(asked.roleSelector.toLowerCase())
    ? refused(`${path}.roleSelector: component ${component} has no role ${asked.roleSelector}`)
    : undefined;
}

async function serviceFor(observed: ObservedState, exposure: Exposure): Promise<ClusterService> {
  const { name, component, type, asked } = exposure;
  const { roleSelector, annotations, podSelector, ipFamilies, ipFamilyPolicy } = asked;
  const ports = await portsOf(observed, exposure);
  const spec = { type, ports, selector: podSelector, ipFamilies, ipFamilyPolicy };
  return { name, serviceName: name, componentSelector: component, roleSelector, annotations, spec };
}

/** By default, those of the definition's services inside the cluster: one for each protocol and port. */
async function portsOf(observed: ObservedState, { asked, component }: Exposure): Promise<ServicePort[]> {
  if (asked.ports?.length || !component) return asked.ports ?? [];
  const defined = (await observed.definition(observed.target(component)))?.spec.services ?? [];
  const ports = defined.flatMap(({ spec }) =>
    spec?.type === 'NodePort' || spec?.type === 'LoadBalancer' ? [] : (spec?.ports ?? []),
  );
  const keyOf = ({ protocol = 'TCP', port }: ServicePort): string => `${protocol}/${port}`;
  const distinct = ports.filter(
    (port, index) => ports.findIndex((other) => keyOf(other) === keyOf(port)) === index,
  );
  // Two of the definition's services may give one name to different ports, which one Service cannot.
  return distinct.map((port) => {
    const isAmbiguous = distinct.some((other) => other !== port && other.name === port.name);
    return isAmbiguous ? { ...port, name: keyOf(port).toLowerCase().replace('/', '-') } : port;
  });
}

export function whatRemains(service: Service | undefined, enable: boolean): string | undefined {
  if (!enable) return service && 'to go';
  if (!service) return TO_EXIST;
  const hasIngress = service.status?.loadBalancer?.ingress?.some(({ ip, hostname }) => ip ?? hostname);
  return service.spec.type === 'LoadBalancer' && !hasIngress ? 'to get an address' : undefined;
}
