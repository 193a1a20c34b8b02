import type { Change } from '../../../api/core/change.js';
import { services } from '../../../api/core/objects.js';
import { formatDuration, MINUTE } from '../../../api/core/time.js';
import { withArticle } from '../../../api/core/words.js';
import type { ComponentSpec } from '../../../api/ops-request/kubeblocks.js';
import type { ObservedState } from '../observed.js';
import {
  expose as current,
  ofServices,
  snapshotServices,
  TO_EXIST,
  whatRemains,
} from '../operations/expose.js';
import { basicsOf, editing, type Operation, UP } from '../operations/operation.js';
import { trackRefusal } from '../operations/refused-service.js';

/** Its workload controller makes the Services, and tells only its log of one that is refused. */
const TIME_TO_APPLY_MS = 2 * MINUTE;

/** Replaces all of a component's services, so those that it leaves out go. */
export const expose: Operation = {
  ...basicsOf(current),
  lane: undefined,
  clusterPhases: UP,

  // The ports are the definition's, which the component's own Service has already passed with.
  trials: (observed) =>
    entriesOf(observed).flatMap(([component, wanted], entry) =>
      wanted.flatMap(({ name, serviceType, annotations }, index) => {
        const listed = observed.target(component).spec.services?.find((each) => each.name === name);
        if (listed && listed.serviceType === serviceType) return [];
        return {
          path: `spec.expose[${entry}].services[${index}]`,
          name: serviceNameOf(observed, component, name),
          annotations,
          spec: { type: serviceType, ports: [{ port: 1 }] },
          isChange: listed !== undefined,
        };
      }),
    ),

  snapshot: snapshotServices,

  write: editing((observed, target) => {
    for (const [component, wanted] of entriesOf(observed))
      target(component).spec.services = wanted.length > 0 ? wanted : undefined;
  }),

  async track(observed) {
    const all: { name: string; remains?: string; isApplied: boolean }[] = [];
    for (const [component, wanted] of entriesOf(observed)) {
      const former = observed.last(component)?.services ?? [];
      for (const own of new Set([...wanted, ...former].map((each) => each.name))) {
        const name = serviceNameOf(observed, component, own);
        const service = await observed.find(services, name);
        const kept = wanted.find((each) => each.name === own);
        const type = kept?.serviceType ?? 'ClusterIP';
        const isOtherType = kept && service && service.spec.type !== type;
        const remains = isOtherType ? `to be ${withArticle(type)}` : whatRemains(service, kept !== undefined);
        all.push({ name, remains, isApplied: !isOtherType && remains !== TO_EXIST });
      }
    }
    const waits = all.flatMap(({ name, remains }) => (remains ? { name, remains } : []));
    const unapplied = all.filter(({ isApplied }) => !isApplied).map(({ name }) => name);
    const dueAt = unapplied.length > 0 ? observed.startedAt + TIME_TO_APPLY_MS : undefined;
    const refusal =
      dueAt !== undefined && observed.now >= dueAt
        ? `KubeBlocks has not applied Service ${unapplied.join(', ')} in ${formatDuration(TIME_TO_APPLY_MS)}. Only its log says why`
        : undefined;
    return (
      trackRefusal(observed, refusal, takeBack(observed, unapplied)) ?? {
        components: entriesOf(observed).map(([name]) => name),
        ...ofServices(all.length, waits),
        recheckAt: dueAt,
      }
    );
  },
};

/** Puts these Services back as they were before the request. */
function takeBack(observed: ObservedState, names: string[]): Change[] {
  return observed.editCluster((target) => {
    for (const [component] of entriesOf(observed)) {
      const { spec } = target(component);
      const former = observed.last(component)?.services ?? [];
      const kept = spec.services?.flatMap((service) =>
        names.includes(serviceNameOf(observed, component, service.name))
          ? former.filter(({ name }) => name === service.name)
          : service,
      );
      spec.services = kept?.length ? kept : undefined;
    }
  });
}

function serviceNameOf({ clusterName }: ObservedState, component: string, name: string): string {
  return `${clusterName}-${component}-${name}`;
}

function entriesOf({
  frozenSpec,
}: ObservedState): [component: string, services: NonNullable<ComponentSpec['services']>][] {
  return (frozenSpec.expose ?? []).map(({ componentName = '', services: wanted }) => [componentName, wanted]);
}
