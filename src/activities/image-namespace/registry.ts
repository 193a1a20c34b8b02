import { createHash } from 'node:crypto';
import type { ApiResource } from '../../api/core/meta.js';
import {
  type ImageNamespace,
  PROJECT,
  type RegistryNamespace,
  registryNamespaces,
} from '../../api/image-namespace/wire.js';
import type { Settings } from '../../api/settings.js';
import { isMatch, isOurs } from '../../domain/image-namespace/lifecycle.js';
import type { KubeClient } from '../../kube/client.js';
import { servedResources } from '../../kube/discovery.js';
import { ignoring } from '../../kube/errors.js';

/** The registry's namespaces, on TKEStack's server or on our CRD. */
export class Registry {
  private constructor(
    private readonly kube: KubeClient,
    readonly resource: ApiResource<RegistryNamespace>,
  ) {}

  /** Asked each time, since the API may be installed or replaced while a workflow lives. */
  static async open(kube: KubeClient): Promise<Registry> {
    const served = await servedResources(kube, registryNamespaces.apiVersion);
    const plurals = served
      .filter(({ kind, name }) => kind === registryNamespaces.kind && !name.includes('/'))
      .map(({ name }) => name);
    const plural = plurals.includes(registryNamespaces.plural) ? undefined : plurals[0];
    return new Registry(kube, { ...registryNamespaces, plural: plural ?? registryNamespaces.plural });
  }

  /** Those of the object's tenant and name, whoever they are for. */
  async matches(object: ImageNamespace): Promise<RegistryNamespace[]> {
    // To select from a CRD, the API server may read every object, which for each of a thousand adds up.
    const isCrd = this.resource.plural === registryNamespaces.plural;
    const named = isCrd && (await this.kube.find(this.resource, { name: nameFor(object) }));
    return named && isMatch(named, object) && isOurs(named, object) ? [named] : this.#select(object, false);
  }

  /** A cheap look that may be a moment old. It is enough before a create, which refuses a duplicate anyway. */
  async seemsFree(object: ImageNamespace): Promise<boolean> {
    return (await this.#select(object, true)).length === 0;
  }

  /** The name makes a CRD refuse a second one. TKEStack's server discards it, and checks by itself. */
  create(object: ImageNamespace, { registryVisibility }: Settings): Promise<RegistryNamespace> {
    const { metadata, spec: { tenantID, displayName } = {} } = object;
    return this.kube.create(this.resource, {
      metadata: { name: nameFor(object), annotations: { [PROJECT]: metadata.namespace ?? '' } },
      spec: {
        name: metadata.name,
        tenantID,
        displayName,
        visibility: registryVisibility,
      },
    });
  }

  async #select(object: ImageNamespace, mayBeStale: boolean): Promise<RegistryNamespace[]> {
    const fields = { 'spec.tenantID': object.spec?.tenantID ?? '', 'spec.name': object.metadata.name };
    // Before Kubernetes 1.32, a CRD has no fields to select by.
    const selected = await ignoring(this.kube.list(this.resource, { fields, mayBeStale }), 'BadRequest');
    return (selected ?? (await this.kube.list(this.resource, { mayBeStale }))).filter((each) =>
      isMatch(each, object),
    );
  }
}

function nameFor({ metadata, spec }: ImageNamespace): string {
  const digest = createHash('sha256')
    .update(JSON.stringify([spec?.tenantID ?? '', metadata.name]))
    .digest('hex');
  return `rns-${digest.slice(0, 20)}`;
}
