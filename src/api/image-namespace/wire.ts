import type { z } from 'zod';
import { type ApiResource, clusterScoped, type KubeObject, namespaced } from '../core/meta.js';
import type { registrySpecSchema, registryStatusSchema, specSchema, statusSchema } from './schema.js';

export type Status = z.infer<typeof statusSchema>;

export interface ImageNamespace extends KubeObject {
  spec?: z.infer<typeof specSchema>;
  status?: Status;
}

export interface RegistryNamespace extends KubeObject {
  spec?: z.infer<typeof registrySpecSchema>;
  status?: z.infer<typeof registryStatusSchema>;
}

export const imageNamespaces = namespaced<ImageNamespace>('business.tkestack.io/v1', 'ImageNamespace');

export const REGISTRY_GROUP = 'registry.tkestack.io';

/** As our CRD has it. A cluster-scoped CRD named `namespaces` answers 404 to every request by name. */
export const registryNamespaces = clusterScoped<RegistryNamespace>(
  `${REGISTRY_GROUP}/v1`,
  'Namespace',
  'registrynamespaces',
);

export const aggregatedRegistryNamespaces: ApiResource<RegistryNamespace> = {
  ...registryNamespaces,
  plural: 'namespaces',
};

/** In `metadata.finalizers`, on our CRD. */
export const FINALIZER = 'business.tkestack.io/imagenamespace';
/** In `spec.finalizers`, where TKEStack's server puts it. */
export const SPEC_FINALIZER = 'imagenamespace';
/** On a registry namespace: the namespace of the ImageNamespace that it was made for. */
export const PROJECT = 'projectName';
