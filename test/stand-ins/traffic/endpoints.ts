import { isDeleting, ownedBy } from '../../../src/api/core/meta.js';
import { type Pod, type Service, services } from '../../../src/api/core/objects.js';
import type { Fixture } from '../../support/fixture.js';
import { control } from './controller.js';
import { endpointSlices } from './wire.js';

/**
 * Gives each Service in the fixture's namespace an EndpointSlice. Kubernetes cannot for simulated pods, since it
 * refuses their loopback addresses. These are from the range for documentation, and nothing dials them.
 */
export async function startEndpoints(fixture: Fixture): Promise<void> {
  const watch = await fixture.watch(services);
  const written = new Map<string, string>();
  const addresses = new Map<string, string>();
  const addressOf = ({ metadata: { uid } }: Pod) => {
    if (!addresses.has(uid)) addresses.set(uid, `192.0.2.${(addresses.size % 254) + 1}`);
    return addresses.get(uid)!;
  };
  control(fixture, [watch, fixture.pods], async () => {
    for (const service of watch.stored()) {
      const { namespace, name, uid, labels } = service.metadata;
      const slice = {
        metadata: {
          namespace,
          name: `stand-in-${uid}`,
          labels: {
            ...labels,
            'kubernetes.io/service-name': name,
            'endpointslice.kubernetes.io/managed-by': 'stand-in.example.com',
          },
          ownerReferences: [ownedBy(services, { name, uid })],
        },
        addressType: 'IPv4',
        ports: service.spec.ports?.map(({ name, port }) => ({ name, port })),
        endpoints: fixture.pods
          .stored()
          .filter((pod) => pod.status?.podIP && selects(service, pod))
          .map((pod) => endpointOf(pod, addressOf(pod))),
      };
      if (written.get(uid) === JSON.stringify(slice)) continue;
      await fixture.kube.apply(endpointSlices, slice, 'stand-in');
      written.set(uid, JSON.stringify(slice));
    }
  });
}

export function selects({ spec }: Service, { metadata }: Pod): boolean {
  return Object.entries(spec.selector ?? {}).every(([key, value]) => metadata.labels?.[key] === value);
}

function endpointOf(pod: Pod, address: string) {
  const { namespace, name, uid } = pod.metadata;
  const serving =
    pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True') ?? false;
  const terminating = isDeleting(pod);
  return {
    addresses: [address],
    conditions: { ready: serving && !terminating, serving, terminating },
    targetRef: { kind: 'Pod', namespace, name, uid },
  };
}
