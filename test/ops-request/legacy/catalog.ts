import type { ApiResource } from '../../../src/api/core/meta.js';
import type { Dialect } from '../fixture/dialect.js';
import { clusterDefinitions, clusters, clusterVersions, configConstraints, requests } from './wire.js';

const DEFINITION = 'busybox';
export const [OLD_VERSION, NEW_VERSION] = ['busybox-1.36', 'busybox-1.37'];
/** Its image cannot be pulled. */
export const MISSING_VERSION = 'busybox-missing';

export const LEGACY: Dialect = {
  name: 'legacy',
  requests,
  clusters,
  clusterField: 'clusterRef',
  clusterSpec: { clusterDefinitionRef: DEFINITION, clusterVersionRef: OLD_VERSION },
  plain: { componentDefRef: 'plain' },
};

/** Of the component `configured`. `my.cnf` of `server` is under a constraint, and every other file is free text. */
export const CONFIG_SPECS = [
  { name: 'server', volumeName: 'server', constraintRef: 'ini', keys: ['my.cnf'] },
  { name: 'extra', volumeName: 'extra' },
].map((spec) => ({ ...spec, namespace: 'default', templateRef: spec.name }));

export const FILES = { 'my.cnf': '[mysqld]\nmax_connections=100\n', 'notes.txt': 'none' };

export interface ComponentDef {
  name: string;
  [field: string]: unknown;
}

/** The versions differ in `plain` alone, so that an Upgrade has components to leave alone. */
export function imageOf(version: string | undefined, componentDef: string | undefined): string {
  if (version === MISSING_VERSION) return 'busybox:missing';
  return version === NEW_VERSION && componentDef === 'plain' ? 'busybox:1.37' : 'busybox:1.36';
}

/** A ClusterDefinition of these components, each with a container `app`, with all that goes with it. */
export function catalog(componentDefs: ComponentDef[]): object[] {
  const version = (name: string) =>
    manifest(clusterVersions, name, {
      clusterDefinitionRef: DEFINITION,
      componentVersions: componentDefs.map((each) => ({
        componentDefRef: each.name,
        versionsContext: { containers: [{ name: 'app', image: imageOf(name, each.name) }] },
      })),
    });
  return [
    ...CONFIG_SPECS.map(({ namespace, templateRef: name }) => ({
      apiVersion: 'v1',
      kind: 'ConfigMap',
      metadata: { namespace, name },
      data: FILES,
    })),
    manifest(configConstraints, 'ini', {
      formatterConfig: { format: 'ini', iniConfig: { sectionName: 'mysqld' } },
    }),
    manifest(clusterDefinitions, DEFINITION, { componentDefs }),
    version(OLD_VERSION),
    version(NEW_VERSION),
    version(MISSING_VERSION),
  ];
}

function manifest({ apiVersion, kind }: ApiResource, name: string, spec: object): object {
  return { apiVersion, kind, metadata: { name }, spec };
}
