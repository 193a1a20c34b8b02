import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Sandbox } from '../sandbox.js';

export const GATEWAY_GROUP = 'gateway.networking.k8s.io';

type Fields = Record<string, object>;

const object = (properties: Fields = {}, more: object = {}): object => ({
  type: 'object',
  'x-kubernetes-preserve-unknown-fields': true,
  properties,
  ...more,
});
const list = (maxItems: number, fields: Fields, more: object = {}): object => ({
  type: 'array',
  maxItems,
  items: object(fields),
  ...more,
});
const text = (byDefault: string): object => ({ type: 'string', default: byDefault });

const EVERY_PATH = { type: 'PathPrefix', value: '/' };
const EXACT = { type: text('Exact') };
const PARENT = { group: text(GATEWAY_GROUP), kind: text('Gateway') };
const BACKEND = {
  group: text(''),
  kind: text('Service'),
  weight: { type: 'integer', default: 1, minimum: 0, maximum: 1_000_000 },
};
const HTTP_MATCH = {
  path: object({ type: text(EVERY_PATH.type), value: text(EVERY_PATH.value) }, { default: EVERY_PATH }),
  headers: list(16, EXACT),
  queryParams: list(16, EXACT),
};
const LISTENER = {
  allowedRoutes: object({}, { default: { namespaces: { from: 'Same' } } }),
};

function route(matches: object): Fields {
  return {
    spec: object({
      parentRefs: list(32, PARENT),
      rules: list(16, { matches, backendRefs: list(16, BACKEND) }),
    }),
  };
}

/** Every kind that Traefik watches, with the defaults that it relies on and the limits that a release can reach. */
const MINIMAL = [
  definition('GatewayClass', 'gatewayclasses', {}, 'Cluster'),
  definition('Gateway', 'gateways', { spec: object({ listeners: list(64, LISTENER) }) }),
  definition('HTTPRoute', 'httproutes', route(list(64, HTTP_MATCH, { default: [{ path: EVERY_PATH }] }))),
  definition('GRPCRoute', 'grpcroutes', route(list(64, { method: object(EXACT), headers: list(16, EXACT) }))),
  definition('TLSRoute', 'tlsroutes'),
  definition('BackendTLSPolicy', 'backendtlspolicies'),
  definition('ReferenceGrant', 'referencegrants', {}, 'Namespaced', 'v1beta1'),
];

/** Installs the CRDs of Gateway API that are in `folder`, or else minimal ones of our own. */
export async function installGatewayCrds(sandbox: Sandbox, folder?: string): Promise<void> {
  await Promise.all(
    (folder ? await readYaml(folder) : MINIMAL.map((crd) => [crd])).map((crd) => sandbox.apply(crd)),
  );
}

async function readYaml(folder: string): Promise<string[]> {
  const files = (await readdir(folder)).filter((file) => file.endsWith('.yaml'));
  return Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
}

function definition(
  kind: string,
  plural: string,
  fields: Fields = {},
  scope = 'Namespaced',
  name = 'v1',
): object {
  const schema = { openAPIV3Schema: object(fields) };
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${GATEWAY_GROUP}`,
      // The API server asks this of every group under k8s.io.
      annotations: { 'api-approved.kubernetes.io': 'unapproved, only for a sandbox' },
    },
    spec: {
      group: GATEWAY_GROUP,
      scope,
      names: { kind, plural },
      versions: [{ name, served: true, storage: true, subresources: { status: {} }, schema }],
    },
  };
}
