import type * as k8s from '@kubernetes/client-node';
import { type KubeObject, namespaced, type Stored } from '../../../src/api/core/meta.js';

export interface Rule {
  matches?: { headers?: object[] }[];
  backendRefs: { name: string; port: number; weight?: number }[];
}

export interface Route extends KubeObject {
  spec: { parentRefs: object[]; rules: Rule[] };
  status?: { parents: { conditions: { observedGeneration: number }[] }[] };
}

export const httpRoutes = namespaced<Route>('gateway.networking.k8s.io/v1', 'HTTPRoute');
export const endpointSlices = namespaced<Stored<k8s.V1EndpointSlice>>('discovery.k8s.io/v1', 'EndpointSlice');
