import { type KubeObject, namespaced } from './core/meta.js';

// Gateway API, as far as we read it.

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';

export interface Reference {
  group?: string;
  kind?: string;
  namespace?: string;
  name: string;
  sectionName?: string;
  port?: number;
}

export interface BackendRef extends Reference {
  weight?: number;
}

export interface RouteMatch {
  headers?: { name: string; value: string; type?: string }[];
}

export interface RouteRule {
  name?: string;
  matches?: RouteMatch[];
  backendRefs?: BackendRef[];
}

interface RouteCondition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  observedGeneration?: number;
}

export interface GatewayRoute extends KubeObject {
  spec: { parentRefs?: Reference[]; rules?: RouteRule[] };
  status?: { parents?: { parentRef: Reference; conditions?: RouteCondition[] }[] };
}

export const ROUTE_KINDS = ['HTTPRoute', 'GRPCRoute'] as const;
export type RouteKind = (typeof ROUTE_KINDS)[number];

export const gatewayRoutes = {
  HTTPRoute: namespaced<GatewayRoute>(`${GATEWAY_GROUP}/v1`, 'HTTPRoute'),
  GRPCRoute: namespaced<GatewayRoute>(`${GATEWAY_GROUP}/v1`, 'GRPCRoute'),
};

/** What its CRDs allow. */
export const ROUTE_LIMITS = {
  rules: 16,
  backends: 16,
  matchesOfRule: 64,
  matches: 128,
  headers: 16,
  weight: 1_000_000,
} as const;

export interface BackendTlsPolicy extends KubeObject {
  spec: { targetRefs?: Reference[] };
}

/** Both its versions: it is alpha up to Gateway API v1.3. */
export const backendTlsPolicies = ['v1', 'v1alpha3'].map((version) =>
  namespaced<BackendTlsPolicy>(`${GATEWAY_GROUP}/${version}`, 'BackendTLSPolicy', 'backendtlspolicies'),
);
