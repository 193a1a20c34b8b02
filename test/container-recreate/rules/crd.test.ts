import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { containerRecreateCrd } from '../../../src/resources/container-recreate/schema.js';
import { isRecord } from '../../../src/resources/core/annotations.js';
import { skip } from '../../support/cluster.js';
import { onTheWire } from './objects.js';

interface CrdSpec {
  group: string;
  scope: string;
  names: object;
  versions: { name: string; served: boolean; storage: boolean; subresources: object; schema: object }[];
}

/** Words for people, and how server-side apply merges. Neither decides what is accepted. */
const IGNORED = /^(description|x-kubernetes-(list-type|list-map-keys|map-type))$/;

/** Every rule of a schema as a line, such as `.spec.podName.type = "string"`. */
function rulesOf(schema: unknown, path = ''): string[] {
  if (!isRecord(schema)) return [`${path} = ${JSON.stringify(schema)}`];
  return Object.entries(schema).flatMap(([key, value]) => {
    if (IGNORED.test(key)) return [];
    if (key === 'required') return (value as string[]).map((field) => `${path} requires ${field}`);
    return rulesOf(value, key === 'properties' ? path : `${path}.${key}`);
  });
}

describe("our ContainerRecreateRequest CRD, beside upstream's", () => {
  const ours = onTheWire(containerRecreateCrd.spec) as CrdSpec;
  let theirs: CrdSpec;

  before(function () {
    const folder = process.env.UPSTREAM_CRDS;
    if (!folder) skip(this, "set UPSTREAM_CRDS to compare with upstream's CRD");
    const text = readFileSync(join(folder, 'kruise/apps.kruise.io_containerrecreaterequests.yaml'), 'utf8');
    theirs = (parse(text) as { spec: CrdSpec }).spec;
  });

  it('has the same names, versions and subresources', () => {
    const outline = ({ group, scope, names, versions }: CrdSpec) => ({
      group,
      scope,
      names,
      versions: versions.map(({ name, served, storage, subresources }) => ({
        name,
        served,
        storage,
        subresources,
      })),
    });
    assert.deepEqual(outline(ours), outline(theirs));
  });

  it('has the same fields, types, defaults and required fields, and no limit of its own', () => {
    const rules = ({ versions }: CrdSpec) => rulesOf(versions[0]?.schema).sort();
    assert.ok(rules(theirs).includes('.openAPIV3Schema.spec requires podName'));
    assert.deepEqual(rules(ours), rules(theirs));
  });
});
