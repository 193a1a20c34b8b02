import type { Change } from '../../core/change.js';
import { services } from '../../core/objects.js';
import { expose as current, ofServices, TO_EXIST, whatRemains } from '../operations/expose.js';
import { basicsOf, type Operation, snapshotOf, UP } from '../operations/operation.js';
import { trackRefusal } from '../operations/refused-service.js';
import type { ComponentSpec } from '../kubeblocks.js';
import { type Scene, targetsOf } from '../scene.js';

/** Replaces all of a component's services, so those that it leaves out go. */
export const expose: Operation = {
  ...basicsOf(current),
  lane: undefined,
  clusterPhases: UP,

  // The ports are the definition's, which the component's own Service has already passed with.
  trials: (scene) =>
    entriesOf(scene)
      .flatMap(([component, wanted], entry) =>
        wanted.map(({ name, serviceType, annotations }, index) => ({
          path: `spec.expose[${entry}].services[${index}]`,
          name: serviceNameOf(scene, component, name),
          annotations,
          spec: { type: serviceType, ports: [{ port: 1 }] },
        })),
      )
      .filter(({ name }) => !isListed(scene, name)),

  snapshot: (scene) =>
    snapshotOf(entriesOf(scene).map(([name]) => [name, { services: scene.target(name).spec.services }])),

  write: (scene) => ({ changes: setServices(scene, () => true) }),

  async track(scene) {
    const all: { name: string; remains?: string }[] = [];
    for (const [component, wanted] of entriesOf(scene)) {
      const former = scene.last(component)?.services ?? [];
      for (const own of new Set([...wanted, ...former].map((each) => each.name))) {
        const name = serviceNameOf(scene, component, own);
        const service = await scene.find(services, name);
        const kept = wanted.find((each) => each.name === own);
        const type = kept?.serviceType ?? 'ClusterIP';
        const isOtherType = kept && service && service.spec.type !== type;
        all.push({
          name,
          remains: isOtherType ? `to be a ${type}` : whatRemains(service, kept !== undefined),
        });
      }
    }
    const waits = all.flatMap(({ name, remains }) => (remains ? { name, remains } : []));
    const missing = waits.filter(({ remains }) => remains === TO_EXIST).map(({ name }) => name);
    const takeBack = setServices(scene, (name) => !missing.includes(name));
    return (
      trackRefusal(scene, missing, takeBack) ?? {
        components: entriesOf(scene).map(([name]) => name),
        ...ofServices(all.length, waits),
      }
    );
  },
};

function setServices(scene: Scene, isKept: (serviceName: string) => boolean): Change[] {
  return scene.editCluster((target) => {
    for (const [component, asked] of entriesOf(scene)) {
      const wanted = asked.filter(({ name }) => isKept(serviceNameOf(scene, component, name)));
      target(component).spec.services = wanted.length > 0 ? wanted : undefined;
    }
  });
}

function isListed(scene: Scene, serviceName: string): boolean {
  return targetsOf(scene.cluster).some(({ name: component, spec }) =>
    spec.services?.some(({ name }) => serviceNameOf(scene, component, name) === serviceName),
  );
}

function serviceNameOf({ clusterName }: Scene, component: string, name: string): string {
  return `${clusterName}-${component}-${name}`;
}

function entriesOf({
  orders,
}: Scene): [component: string, services: NonNullable<ComponentSpec['services']>][] {
  return (orders.expose ?? []).map(({ componentName = '', services: wanted }) => [componentName, wanted]);
}
