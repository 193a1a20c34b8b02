import type { ApiResource, KubeObject } from '../../../src/api/core/meta.js';
import type { Sandbox } from '../../../src/sandbox/sandbox.js';
import type { Served } from './recording.js';

interface Schema {
  properties?: Record<string, Schema>;
  enum?: string[];
}

interface Definition extends KubeObject {
  spec: {
    group: string;
    scope: string;
    names: { kind: string; plural: string };
    versions: { name: string; served: boolean; schema: { openAPIV3Schema: Schema } }[];
  };
}

const definitions: ApiResource<Definition> = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
};

/** The custom resources of the groups under this domain. */
export async function servedUnder({ kube }: Sandbox, domain: string): Promise<Served[]> {
  const specs = (await kube.list(definitions)).map(({ spec }) => spec);
  return specs
    .filter(({ group }) => group.endsWith(domain))
    .flatMap(({ group, scope, names: { kind, plural }, versions }) =>
      versions
        .filter(({ served }) => served)
        .map(({ name, schema }) => {
          const phases = schema.openAPIV3Schema.properties?.status?.properties?.phase?.enum;
          const resource = {
            apiVersion: `${group}/${name}`,
            kind,
            plural,
            namespaced: scope === 'Namespaced',
          };
          return { ...resource, ...(phases && { phases }) };
        }),
    );
}
