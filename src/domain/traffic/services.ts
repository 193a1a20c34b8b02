import { RELEASE_UID_LABEL } from '../../api/batch-release/traffic.js';
import { type Change, edit } from '../../api/core/change.js';
import { shortHash } from '../../api/core/names.js';
import { type EndpointSlice, type Pod, type Service, services } from '../../api/core/objects.js';
import { isPodReady } from '../core/pod.js';
import { type Claimant, claimBy } from '../workloads/claim.js';
import { TEMPLATE_HASH } from '../workloads/replica-sets.js';
import { REVISION_HASH } from '../workloads/revisioned.js';

// A release has one Service for each revision, so that no Service with requests ever changes its pods.

export const SERVICE_NAME_LABEL = 'kubernetes.io/service-name';

/** The label that tells these pods from those of other revisions. `current` stands while it has a ready pod. */
export function revisionLabelOf(pods: Pod[], current?: string): string | undefined {
  const labelsOf = (some: Pod[]): string[] =>
    some.flatMap(({ metadata: { labels = {} } }) => {
      const key = [REVISION_HASH, TEMPLATE_HASH].find((each) => each in labels);
      return key === undefined ? [] : [`${key}=${labels[key] ?? ''}`];
    });
  const ready = labelsOf(pods.filter(isPodReady));
  return ready.find((label) => label === current) ?? ready[0] ?? labelsOf(pods)[0];
}

export function hasLabel({ metadata }: Pod, label: string): boolean {
  const [key = '', value] = label.split('=');
  return metadata.labels?.[key] === value;
}

export function serviceName(service: string, release: Claimant, label: string): string {
  return `${service.slice(0, 52)}-${shortHash(release.uid + label)}`;
}

/** Makes the Service for one revision, or gives it the ports that the user's has now. */
export function keepService(users: Service, own: Service[], release: Claimant, label: string): Change[] {
  const { metadata, spec } = users;
  const name = serviceName(metadata.name, release, label);
  const ports = spec.ports?.map((port) => ({ ...port, nodePort: undefined }));
  const existing = own.find((each) => each.metadata.name === name);
  if (existing) return edit(services, existing, (copy) => (copy.spec.ports = ports));

  const [key = '', value] = label.split('=');
  const { ipFamilies, ipFamilyPolicy, publishNotReadyAddresses, trafficDistribution } = spec;
  const manifest = {
    // It has no owner, since the garbage collector would not wait until no route names it.
    metadata: {
      namespace: metadata.namespace,
      name,
      labels: { [RELEASE_UID_LABEL]: release.uid },
      annotations: claimBy(release),
    },
    spec: {
      ports,
      selector: { ...spec.selector, [key]: value },
      ipFamilies,
      ipFamilyPolicy,
      publishNotReadyAddresses,
      trafficDistribution,
    },
  };
  return [{ do: 'create', resource: services, manifest }];
}

/** The addresses at which the Service takes requests: on the port of this name, if one is given. */
export function addressesOf(slices: EndpointSlice[], service: string, port?: string): string[] {
  return slices
    .filter(({ metadata }) => metadata.labels?.[SERVICE_NAME_LABEL] === service)
    .filter(({ ports }) => port === undefined || ports?.some(({ name = '' }) => name === port))
    .flatMap(readyAddresses);
}

export function readyAddresses({ endpoints }: EndpointSlice): string[] {
  return (endpoints ?? [])
    .filter(({ conditions }) => conditions?.ready !== false)
    .flatMap(({ addresses }) => addresses);
}
