import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { isRecord } from '../../src/api/core/annotations.js';
import { skip } from './cluster.js';

export interface CrdSpec {
  group: string;
  scope: string;
  names: object;
  versions: { name: string; served: boolean; storage: boolean; subresources: object; schema: object }[];
}

/** Words for people, and how server-side apply merges. Neither decides what is accepted. */
const IGNORED = /^(description|x-kubernetes-(list-type|list-map-keys|map-type))$/;

/** Every rule of a schema as a line, such as `.spec.podName.type = "string"`. */
export function rulesOf(schema: unknown, path = ''): string[] {
  if (!isRecord(schema)) return [`${path} = ${JSON.stringify(schema)}`];
  return Object.entries(schema).flatMap(([key, value]) => {
    if (IGNORED.test(key)) return [];
    if (key === 'required') return (value as string[]).map((field) => `${path} requires ${field}`);
    return rulesOf(value, key === 'properties' ? path : `${path}.${key}`);
  });
}

/** For `before` hooks. The suite is skipped unless `UPSTREAM_CRDS` is set. */
export function upstreamCrd(context: Mocha.Context, file: string): CrdSpec {
  const folder = process.env.UPSTREAM_CRDS;
  if (!folder) skip(context, "set UPSTREAM_CRDS to compare with upstream's CRD");
  return (parse(readFileSync(join(folder, file), 'utf8')) as { spec: CrdSpec }).spec;
}
