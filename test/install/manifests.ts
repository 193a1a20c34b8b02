import assert from 'node:assert/strict';
import type { V1PodSpec, V1PolicyRule } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';
import { ROLES } from '../../src/kinds/access.js';
import { findProgram } from '../../src/sandbox/programs/find.js';
import { CHART, run } from './support.js';

export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string> };
  rules?: V1PolicyRule[];
  spec?: {
    selector?: object;
    template?: { metadata: { labels: Record<string, string> }; spec: V1PodSpec };
    podSelector?: object;
    ingress?: object[];
  };
}

export function manifestsIn(text: string): Manifest[] {
  return parseAllDocuments(text).flatMap((document) => {
    assert.deepEqual(document.errors, []);
    return (document.toJS() as Manifest | null) ?? [];
  });
}

export async function render(values: string[] = [], flags: string[] = []): Promise<Manifest[]> {
  const sets = ['temporal.address=temporal.invalid:7233', ...values].map((value) => `--set=${value}`);
  const args = ['template', 'sandglass', CHART, '--namespace=sandglass-system', ...sets, ...flags];
  return manifestsIn(await run(await findProgram('helm'), args));
}

export function podOf(manifests: Manifest[], component: string): V1PodSpec {
  const found = manifests.find(
    ({ metadata, spec }) => metadata.name === `sandglass-${component}` && spec?.template,
  );
  return found!.spec!.template!.spec;
}

/** As `VERB RESOURCE.GROUP`, with `:NAME` if the rule names objects. */
export function rightsIn(
  rules: Pick<V1PolicyRule, 'apiGroups' | 'resources' | 'resourceNames' | 'verbs'>[],
): string[] {
  const rights = rules.flatMap(({ apiGroups = [], resources = [], resourceNames, verbs }) => {
    const names = resourceNames?.map((name) => `:${name}`) ?? [''];
    const types = resources.flatMap((resource) =>
      apiGroups.map((group) => (group ? `${resource}.${group}` : resource)),
    );
    return verbs.flatMap((verb) => types.flatMap((type) => names.map((name) => `${verb} ${type}${name}`)));
  });
  return [...new Set(rights)].sort();
}

/** Each role is named for its component, but the operator has several. */
export function rightsOf(manifests: Manifest[], component: string): string[] {
  const own = manifests.filter(
    ({ metadata }) =>
      (['agent', 'crds', ...ROLES, 'admission-reader'].find((name) => metadata.name.endsWith(`-${name}`)) ??
        'operator') === component,
  );
  return rightsIn(own.flatMap(({ rules = [] }) => rules));
}
