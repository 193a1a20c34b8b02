import type { Change } from '../../../api/core/change.js';
import { services } from '../../../api/core/objects.js';
import { formatDuration, MINUTE } from '../../../api/core/time.js';
import type { ComponentSpec } from '../../../api/ops-request/kubeblocks.js';
import { expose as current, ofServices, TO_EXIST, whatRemains } from '../operations/expose.js';
import { basicsOf, type Operation, snapshotOf, UP } from '../operations/operation.js';
import { trackRefusal } from '../operations/refused-service.js';
import type { Scene } from '../scene.js';

/** Its workload controller makes the Services, and tells only its log of one that is refused. */
const TIME_TO_APPLY_MS = 2 * MINUTE;

/** Replaces all of a component's services, so those that it leaves out go. */
export const expose: Operation = {
  ...basicsOf(current),
  lane: undefined,
  clusterPhases: UP,

  // The ports are the definition's, which the component's own Service has already passed with.
  trials: (scene) =>
    entriesOf(scene).flatMap(([component, wanted], entry) =>
      wanted.flatMap(({ name, serviceType, annotations }, index) => {
        const listed = scene.target(component).spec.services?.find((each) => each.name === name);
        if (listed && listed.serviceType === serviceType) return [];
        return {
          path: `spec.expose[${entry}].services[${index}]`,
          name: serviceNameOf(scene, component, name),
          annotations,
          spec: { type: serviceType, ports: [{ port: 1 }] },
          isChange: listed !== undefined,
        };
      }),
    ),

  snapshot: (scene) =>
    snapshotOf(entriesOf(scene).map(([name]) => [name, { services: scene.target(name).spec.services }])),

  write: (scene) => ({
    changes: scene.editCluster((target) => {
      for (const [component, wanted] of entriesOf(scene))
        target(component).spec.services = wanted.length > 0 ? wanted : undefined;
    }),
  }),

  async track(scene) {
    const all: { name: string; remains?: string; isApplied: boolean }[] = [];
    for (const [component, wanted] of entriesOf(scene)) {
      const former = scene.last(component)?.services ?? [];
      for (const own of new Set([...wanted, ...former].map((each) => each.name))) {
        const name = serviceNameOf(scene, component, own);
        const service = await scene.find(services, name);
        const kept = wanted.find((each) => each.name === own);
        const type = kept?.serviceType ?? 'ClusterIP';
        const isOtherType = kept && service && service.spec.type !== type;
        const remains = isOtherType ? `to be a ${type}` : whatRemains(service, kept !== undefined);
        all.push({ name, remains, isApplied: !isOtherType && remains !== TO_EXIST });
      }
    }
    const waits = all.flatMap(({ name, remains }) => (remains ? { name, remains } : []));
    const unapplied = all.filter(({ isApplied }) => !isApplied).map(({ name }) => name);
    const dueAt = unapplied.length > 0 ? scene.startedAt + TIME_TO_APPLY_MS : undefined;
    const refusal =
      dueAt !== undefined && scene.now >= dueAt
        ? `KubeBlocks has not applied Service ${unapplied.join(', ')} in ${formatDuration(TIME_TO_APPLY_MS)}. Only its log says why`
        : undefined;
    return (
      trackRefusal(scene, refusal, takeBack(scene, unapplied)) ?? {
        components: entriesOf(scene).map(([name]) => name),
        ...ofServices(all.length, waits),
        recheckAt: dueAt,
      }
    );
  },
};

/** Puts these Services back as they were before the request. */
function takeBack(scene: Scene, names: string[]): Change[] {
  return scene.editCluster((target) => {
    for (const [component] of entriesOf(scene)) {
      const { spec } = target(component);
      const former = scene.last(component)?.services ?? [];
      const kept = spec.services?.flatMap((service) =>
        names.includes(serviceNameOf(scene, component, service.name))
          ? former.filter(({ name }) => name === service.name)
          : service,
      );
      spec.services = kept?.length ? kept : undefined;
    }
  });
}

function serviceNameOf({ clusterName }: Scene, component: string, name: string): string {
  return `${clusterName}-${component}-${name}`;
}

function entriesOf({
  orders,
}: Scene): [component: string, services: NonNullable<ComponentSpec['services']>][] {
  return (orders.expose ?? []).map(({ componentName = '', services: wanted }) => [componentName, wanted]);
}
