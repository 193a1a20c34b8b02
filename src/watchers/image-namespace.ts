import { isDeleting } from '../api/core/meta.js';
import {
  aggregatedRegistryNamespaces,
  type ImageNamespace,
  PROJECT,
  registryNamespaces,
} from '../api/image-namespace/wire.js';
import { imageNamespace, isHeldByUs, phaseOf } from '../domain/image-namespace/lifecycle.js';
import { AT_ONCE, route, type Routes } from './routes.js';

function keyOf(tenant = '', name = ''): string {
  return JSON.stringify([tenant, name]);
}

export const imageNamespaceRoutes: Routes<ImageNamespace> = {
  kind: imageNamespace,

  // Not by generation, which TKEStack's server never sets.
  project: (object) => ({
    keys: [keyOf(object.spec?.tenantID, object.metadata.name)],
    fields: [object.spec?.displayName, isDeleting(object), isHeldByUs(object), phaseOf(object) === 'Pending'],
  }),

  // Whichever of the two is not served is waited for, as any absent kind is.
  related: [registryNamespaces, aggregatedRegistryNamespaces].map((resource) =>
    route(resource, AT_ONCE, (each) => ({
      keys: [keyOf(each.spec?.tenantID, each.spec?.name)],
      fields: [
        each.metadata.annotations?.[PROJECT],
        each.status?.locked === true,
        Boolean(each.status?.repoCount),
        isDeleting(each),
      ],
    })),
  ),
};
