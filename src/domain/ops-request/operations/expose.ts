import { matchChoice } from '../../../api/core/annotations.js';
import type { Change } from '../../../api/core/change.js';
import { isDeleting } from '../../../api/core/meta.js';
import { type Service, services } from '../../../api/core/objects.js';
import type { ClusterService, ServicePort } from '../../../api/ops-request/kubeblocks.js';
import type { LastConfiguration, Orders } from '../../../api/ops-request/wire.js';
import type { Scene } from '../scene.js';
import { type Ending, refused } from '../status.js';
import { namedIn, type Operation, snapshotOf, type Tracking } from './operation.js';
import { refusalOf, trackRefusal } from './refused-service.js';

type Entry = NonNullable<Orders['expose']>[number];

/** One service that a request turns on or off. */
interface Order {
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
  components: (orders) => namedIn('expose', orders.expose).filter(({ name }) => name !== ''),

  async check(scene) {
    const entries = scene.orders.expose ?? [];
    if (entries.filter(({ componentName }) => !componentName).length > 1) {
      return refused('spec.expose: at most one entry may leave out componentName');
    }
    const empty = entries.findIndex((entry) => entry.services.length === 0);
    if (empty >= 0) return refused(`spec.expose[${empty}].services is empty`);

    const orders = ordersOf(scene);
    for (const order of orders) {
      if (orders.some(({ name, enable }) => name === order.name && enable !== order.enable)) {
        return refused(`${order.path}.name: service ${order.name} is both enabled and disabled`);
      }
      const refusal = order.enable ? await checkEnable(scene, order) : undefined;
      if (refusal) return refusal;
    }
    return undefined;
  },

  async checkAtTurn(scene) {
    for (const order of ordersOf(scene)) {
      const existing = scene.cluster.spec.services?.find(({ name }) => name === order.name);
      if (!existing) {
        // Such as the headless one: an Enable would take it for its own, and a Disable would wait for it for ever.
        const taken = await scene.find(services, serviceNameOf(scene, order));
        if (!taken || isDeleting(taken)) continue;
        return refused(
          `${order.path}.name: Service ${taken.metadata.name} exists, and is not one of the Cluster's spec.services`,
        );
      }
      // Leaving it as it is would report a success that gave the user nothing of what was asked for.
      const type = existing.spec?.type ?? 'ClusterIP';
      if (!isFor(existing, order))
        return refused(`${order.path}.name: service ${order.name} belongs to another component`);
      if (order.enable && type !== (order.type ?? type)) {
        return refused(
          `${order.path}.serviceType: service ${order.name} exists as ${type}. Disable it first`,
        );
      }
    }
    return undefined;
  },

  trials: (scene) =>
    Promise.all(
      ordersOf(scene)
        .filter((order) => order.enable && !isListed(scene, order))
        .map(async (order) => {
          const { annotations, spec = {} } = await serviceFor(scene, order);
          return { path: order.path, name: serviceNameOf(scene, order), annotations, spec };
        }),
    ),

  snapshot: (scene) =>
    snapshotOf(
      componentsOf(scene).map((name): [string, LastConfiguration] => [
        name,
        { services: scene.target(name).spec.services },
      ]),
    ),

  async write(scene) {
    let wanted = scene.cluster.spec.services ?? [];
    for (const order of ordersOf(scene)) {
      const others = wanted.filter((service) => service.name !== order.name || !isFor(service, order));
      if (!order.enable) wanted = others;
      else if (others.length === wanted.length) wanted = [...wanted, await serviceFor(scene, order)];
    }
    return { changes: setServices(scene, wanted) };
  },

  async track(scene) {
    const orders = ordersOf(scene);
    const waits: { order: Order; name: string; remains: string }[] = [];
    for (const order of orders) {
      const name = serviceNameOf(scene, order);
      const remains = whatRemains(await scene.find(services, name), order.enable);
      if (remains) waits.push({ order, name, remains });
    }
    const missing = waits.filter(({ remains }) => remains === TO_EXIST);
    const kept = scene.cluster.spec.services?.filter(
      ({ name }) => !missing.some(({ order }) => order.name === name),
    );
    const refusal = trackRefusal(
      scene,
      refusalOf(
        scene,
        missing.map(({ name }) => name),
      ),
      setServices(scene, kept ?? []),
    );
    if (refusal) return refusal;
    const undone = waits.find(({ order }) => isListed(scene, order) !== order.enable)?.order;
    if (undone) {
      const failure = `Another writer has ${undone.enable ? 'disabled' : 'enabled'} service ${undone.name}`;
      return { verdict: { failure } };
    }
    return { components: componentsOf(scene), ...ofServices(orders.length, waits) };
  },
};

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

function setServices(scene: Scene, wanted: ClusterService[]): Change[] {
  return scene.editCluster((_, { spec }) => {
    if (wanted.length > 0 || spec.services?.length) spec.services = wanted.length > 0 ? wanted : undefined;
  });
}

function isListed({ cluster }: Scene, order: Order): boolean {
  return cluster.spec.services?.some(({ name }) => name === order.name) ?? false;
}

function serviceNameOf({ clusterName }: Scene, { name }: Order): string {
  return `${clusterName}-${name}`;
}

function ordersOf({ orders }: Scene): Order[] {
  return (orders.expose ?? []).flatMap((entry, entryIndex) =>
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

function componentsOf(scene: Scene): string[] {
  return [...new Set(ordersOf(scene).flatMap(({ component }) => component ?? []))];
}

function isFor({ componentSelector = '' }: ClusterService, { component = '' }: Order): boolean {
  return componentSelector === component;
}

async function checkEnable(scene: Scene, order: Order): Promise<Ending | undefined> {
  const { path, name, asked, component } = order;
  if (!SERVICE_NAME.test(name)) {
    return refused(`${path}.name: "${name}" must be at most 25 lower-case letters, digits and dashes`);
  }
  if (asked.serviceType && !order.type)
    return refused(`${path}.serviceType: expected one of ${TYPES.join(', ')}`);
  if ((await portsOf(scene, order)).length === 0)
    return refused(`${path}.ports is needed, since there are none by default`);

  const roles = component ? ((await scene.definition(scene.target(component)))?.spec.roles ?? []) : [];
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

async function serviceFor(scene: Scene, order: Order): Promise<ClusterService> {
  const { name, component, type, asked } = order;
  const { roleSelector, annotations, podSelector, ipFamilies, ipFamilyPolicy } = asked;
  const spec = {
    type,
    ports: await portsOf(scene, order),
    selector: podSelector,
    ipFamilies,
    ipFamilyPolicy,
  };
  return { name, serviceName: name, componentSelector: component, roleSelector, annotations, spec };
}

/** By default, those of the definition's services inside the cluster: one for each protocol and port. */
async function portsOf(scene: Scene, { asked, component }: Order): Promise<ServicePort[]> {
  if (asked.ports?.length || !component) return asked.ports ?? [];
  const defined = (await scene.definition(scene.target(component)))?.spec.services ?? [];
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
