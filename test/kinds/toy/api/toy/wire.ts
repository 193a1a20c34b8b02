import type { ApiResource, KubeObject } from '../core/meta.js';

export interface Toy extends KubeObject {
  spec: { sound: string };
  status?: { played?: string };
}

export const toys: ApiResource<Toy> = {
  apiVersion: 'sandglass.dev/v1alpha1',
  kind: 'Toy',
  plural: 'toys',
  namespaced: true,
};

export const TOY_FINALIZER = 'sandglass.dev/toy';
